import { changedArguments } from "../../schema/compare.ts";
import { Fault, isFault, type MoRef } from "../../vsphere/index.ts";
import { ChangedSincePlanError } from "../gate/gate.ts";
import { resumeBirth } from "./birth/devices.ts";
import { bindDisks } from "./disks/bind.ts";
import { liveDisks } from "./disks/live.ts";
import { assertMappings } from "./disks/raw.ts";
import { withSharedKept } from "./disks/shared.ts";
import { refuseChangesSincePlan } from "./effects/changed.ts";
import { type ObservedVm, type VmState, vmFields } from "./fields.ts";
import { prepareJob, type WriteContext } from "./job.ts";
import { stowAgain } from "./lifecycle/template.ts";
import { locate } from "./locate.ts";
import { clearMark, markOf } from "./mark.ts";
import { notesOf } from "./notes.ts";
import { powerOn, ShutdownPendingError } from "./power.ts";
import { converge, findNamed } from "./run.ts";

export async function updateVm(wanted: VmState, stored: VmState, context: WriteContext): Promise<void> {
  const notes = notesOf(context);
  const machine = await locate(stored, context);
  if (!machine) throw new Error("The VM no longer exists. Plan again.");
  const prior = notes.unfinished === "birth" ? null : stored;
  const job = await prepareJob(wanted, prior, notes.origin ?? "template", context);
  if (!prior) job.foreign = resumeBirth(machine, notes);
  const named = await findNamed(job, context);
  // Whatever would stop the disks' changes must do so before the VM is shut down.
  const { bound, dropped } = bindDisks(job, liveDisks(machine.config));
  assertMappings(bound, job.targets.luns);
  if (prior) refuseChangesSincePlan(job, prior, machine);
  const leaving = dropped.map((disk) => disk.prior);
  job.prior &&= await withSharedKept(job.prior, leaving, machine, context);

  try {
    await converge(job, named, machine, context);
  } catch (error) {
    if (error instanceof ShutdownPendingError && notes.unfinished === "start") {
      const detail = "Its guest was asked to. If it does, the VM is off until the next apply starts it.";
      context.report.warn(`VM ${JSON.stringify(wanted.name)} may still shut down`, detail);
    } else if (machine.power === "on" && notes.unfinished === "start") await startAgain(machine.ref, wanted, context);
    if (machine.config.template && wanted.template !== false) await stowAgain(machine.ref, wanted.name, context);
    if (error instanceof Fault && prior?.power_state === "off" && machine.power !== "off")
      throw new ChangedSincePlanError(`${error.message.replace(/\.$/, "")}. The VM was started since the plan`);
    if (!isFault(error, "InvalidPowerState") || wanted.reboot_required) throw error;
    const changed = changedArguments(vmFields, wanted, stored).join(", ");
    const message = `The server cannot change ${changed} while the VM runs, and the plan showed no restart. Plan again, or power the VM off first.`;
    throw new Error(`${message} ${(error as Error).message}`, { cause: error });
  } finally {
    // The mark stays while the VM still waits to be started.
    const marked = markOf(machine) || wanted.reboot_required || named.customization;
    if (marked && !notes.unfinished && !wanted.template) context.lastly(() => finish(machine.ref, context));
  }
}

/** A failed or interrupted update must not leave a VM off. If this fails too, the next plan starts it. */
async function startAgain(vm: MoRef, wanted: VmState, context: WriteContext): Promise<void> {
  try {
    await powerOn(vm, wanted, context);
    notesOf(context).unfinished = undefined;
  } catch (error) {
    context.report.warn(
      `VM ${JSON.stringify(wanted.name)} is off`,
      `It could not be started again; the next apply does so. ${error}`,
    );
  }
}

/** The read that follows a write still sees the mark, so the note is dropped only with it. */
async function finish(vm: MoRef, context: WriteContext): Promise<ObservedVm> {
  const outputs = await clearMark(context, vm);
  Object.assign(notesOf(context), { unfinished: undefined, staged: undefined });
  return outputs;
}
