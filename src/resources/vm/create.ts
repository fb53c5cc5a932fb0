import { ArgumentError } from "../../schema/diagnostics.ts";
import { messageOf } from "../../vsphere/errors.ts";
import { Fault, type MoRef } from "../../vsphere/index.ts";
import { identityOfDevice } from "../../vsphere/strikes.ts";
import { bringIntoBeing, claimName } from "./birth/adoption.ts";
import { noteBirth, provenDevices, resumeBirth } from "./birth/devices.ts";
import { answerForMark } from "./birth/maker.ts";
import { destroyMachine } from "./destroy.ts";
import { type LiveDisk, liveDisks, onSameSlot } from "./disks/live.ts";
import { takeOverDisks } from "./disks/observe.ts";
import type { ObservedVm, Vm } from "./fields.ts";
import { type Job, prepareJob, type WriteContext } from "./job.ts";
import { type Machine, rereadMachine } from "./machine.ts";
import { clearMark } from "./mark.ts";
import { notesOf } from "./notes.ts";
import { recordShape } from "./record.ts";
import { converge, findNamed } from "./run.ts";
import { findSource } from "./sources/index.ts";

export async function createVm(wanted: Vm, context: WriteContext): Promise<string> {
  const { vc, signal, report } = context;
  const source = await findSource(wanted, context);
  const job = await prepareJob(wanted, null, source.origin, context);
  const named = await findNamed(job, context);
  const releaseName = claimName(vc, named.folder as MoRef, wanted.name);
  const giveUp = (error: unknown): never => {
    releaseName();
    throw error;
  };
  const { machine, mark, adopted } = await bringIntoBeing(source, job, named.folder as MoRef, context).catch(giveUp);
  const diskCount = adopted ? await Promise.resolve(source.diskCount()).catch(giveUp) : 0;

  const { ref } = machine;
  const id = machine.config.uuid;
  const subject = `VM ${JSON.stringify(wanted.name)}`;
  const notes = Object.assign(notesOf(context), { origin: source.origin, born: true });
  noteBirth(machine, adopted ? provenDevices(machine, wanted, diskCount) : machine.devices, notes);
  job.foreign = resumeBirth(machine, notes);
  context.checkpoint({ id, moid: ref.value });
  const stopAnswering = answerForMark(ref, mark, context);
  const finish = async (): Promise<ObservedVm> => {
    await stopAnswering();
    // A template lost its mark as it became one.
    return wanted.template && !notes.unfinished ? {} : clearMark(context, ref);
  };
  context.lastly(() => finish().finally(releaseName));
  if (adopted) {
    const detail = `An apply that was killed made it (${ref.value}). Whatever others have added to it since is left alone.`;
    report.warn(`Adopted the ${subject}`, detail);
  }
  try {
    await converge(job, named, machine, context);
  } catch (error) {
    // An error would taint the VM, and the next apply would destroy it.
    if (signal.aborted)
      report.warn(`${subject} is unfinished`, "Its creation was interrupted. The next apply finishes it.");
    else if (adopted) await keepInUse(job, machine, error, context);
    else await abandon(wanted, ref, error, context);
  }
  return id;
}

/** A VM that runs has had its hardware, so what it lacks is an ordinary edit, whose effects a plan has to name. */
async function keepInUse(job: Job, { ref, power }: Machine, error: unknown, context: WriteContext): Promise<void> {
  const notes = notesOf(context);
  if (power !== "off" && notes.unfinished === "birth") {
    await rereadMachine(context.vc, ref)
      .then((machine) => recordShape(job, machine, context))
      .then(() => Object.assign(notes, { unfinished: undefined, birth: undefined }))
      .catch(() => undefined);
  }
  const detail = `${messageOf(error)}\n\nIt may be in use, so it is stored as it is. Apply again for the rest.`;
  context.report.warn(`VM ${JSON.stringify(job.wanted.name)} is not as planned yet`, detail);
}

/** Throws the error, which taints the VM if that is still there. */
async function abandon(wanted: Vm, vm: MoRef, error: unknown, context: WriteContext): Promise<never> {
  const notes = notesOf(context);
  const machine = await rereadMachine(context.vc, vm).catch(() => undefined);
  if (machine?.power !== "off" || !notes.unfinished) throw error;
  const id = machine.config.uuid;
  // It has never run, so the next apply must be free to replace it.
  context.checkpoint({ id, deletion_protection: null });
  notes.unprotected = wanted.deletion_protection || undefined;
  if (notes.unfinished !== "birth") throw error;

  const isOwn = (disk: LiveDisk): boolean =>
    Boolean(notes.birth?.brought.some(({ identity }) => identity === identityOfDevice(disk.device))) ||
    wanted.disk.some((block) => !block.attach && onSameSlot(block, disk));
  const own = liveDisks(machine.config).filter(isOwn);
  // The destroy of a tainted VM gets no notes, so state has to tell which disks go with it.
  const disk = takeOverDisks(own, (_, index) => `disk${index}`);
  context.checkpoint({ id, disk });
  if (error instanceof Fault || error instanceof ArgumentError)
    await rollBack(machine, { ...wanted, disk } as Vm, context);
  throw error;
}

/** The server refused the configuration. A VM of this run that has never been on loses nothing by being removed. */
async function rollBack(machine: Machine, made: Vm, context: WriteContext): Promise<void> {
  try {
    context.gate.made(machine.ref.value, ...machine.devices.map(identityOfDevice));
    await destroyMachine(machine, made, context);
  } catch (error) {
    context.report.warn(
      `VM ${JSON.stringify(made.name)} is left unfinished`,
      `It could not be removed, and stays in state. ${error}`,
    );
  }
}
