import { ArgumentError } from "../../schema/diagnostics.ts";
import { type Client, Fault, faultOf, isFault, type MoRef, OutcomeUnknownError } from "../../vsphere/index.ts";
import { escapeName, pathOf } from "../../vsphere/inventory.ts";
import { destroyMachine } from "./destroy.ts";
import type { ObservedVm, Vm } from "./fields.ts";
import { MINUTE_MS } from "./guest/wait.ts";
import { type Job, prepareJob, type WriteContext } from "./job.ts";
import { type Machine, readMachine, rereadMachine } from "./machine.ts";
import { birthMark, claimName, markOf } from "./mark.ts";
import { notesOf } from "./notes.ts";
import { setMark } from "./perform.ts";
import { converge, findNamed } from "./run.ts";
import { awaitRunningTasks } from "./settle.ts";
import { findSource } from "./sources/index.ts";
import type { Source } from "./sources/source.ts";

const ATTEMPTS = 3;
const LEASE_WAIT_MS = 30 * MINUTE_MS;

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
  const { ref, adopted } = await bringIntoBeing(source, job, named.folder as MoRef, context).catch(giveUp);
  const machine = await rereadMachine(vc, ref).catch(giveUp);

  const id = machine.config.uuid;
  const notes = Object.assign(notesOf(context), { origin: source.origin, born: true, unfinished: "birth" });
  context.checkpoint({ id, moid: ref.value });
  // A template lost its mark as it became one.
  const finish = async (): ReturnType<typeof clearMark> =>
    wanted.template && !notes.unfinished ? {} : clearMark(vc, ref);
  context.lastly(() => finish().finally(releaseName));
  try {
    await converge(job, named, machine, context);
  } catch (error) {
    if (!signal.aborted) {
      // The error taints the VM, and the next apply must be free to replace it.
      context.checkpoint({ id, deletion_protection: null });
      // The server refused the configuration. A VM of this run has never been on, so removing it loses nothing.
      const refused = error instanceof Fault || error instanceof ArgumentError;
      if (refused && !adopted && notes.unfinished === "birth") await rollBack(ref, wanted, context);
      throw error;
    }
    // An error would taint the VM, and the next apply would make it all over again.
    report.warn(
      `VM ${JSON.stringify(wanted.name)} is unfinished`,
      "Its creation was interrupted. The next apply finishes it.",
    );
  }
  return id;
}

export async function clearMark(vc: Client, vm: MoRef): Promise<ObservedVm> {
  try {
    await setMark(vc, vm, "");
  } catch (error) {
    if (!isFault(error, "ManagedObjectNotFound")) throw error;
  }
  return {
    change_version: (await vc.read("VirtualMachine", vm.value, ["config.changeVersion"]))?.["config.changeVersion"],
  };
}

async function rollBack(vm: MoRef, wanted: Vm, context: WriteContext): Promise<void> {
  try {
    const machine = await rereadMachine(context.vc, vm);
    if (machine.power === "off") await destroyMachine(machine, wanted, context);
  } catch (error) {
    context.report.warn(
      `VM ${JSON.stringify(wanted.name)} is left unfinished`,
      `It could not be removed, and stays in state. ${error}`,
    );
  }
}

/** Returns the new VM, or the one that an earlier attempt, or run (`adopted`), made and never heard back about. */
async function bringIntoBeing(
  source: Source,
  job: Job,
  folder: MoRef,
  context: WriteContext,
): Promise<{ ref: MoRef; adopted: boolean }> {
  const mark = birthMark(folder, job.wanted.name, source.identity);
  const parent = job.targets.pool?.ref.type === "VirtualApp" ? job.targets.pool.ref : folder;
  let marking: string | undefined = mark;
  for (let attempt = 1; ; attempt++) {
    const own = await findOwnNamesake(parent, job.wanted, mark, context);
    if (own) return { ref: own.ref, adopted: attempt === 1 };
    try {
      return { ref: await source.create(job, folder, marking), adopted: false };
    } catch (error) {
      const unmarkable = faultOf(error, "NoPermission")?.privilegeId === "VirtualMachine.Config.AdvancedConfig";
      if (unmarkable) marking = undefined;
      const mayExist = error instanceof OutcomeUnknownError || isFault(error, "DuplicateName");
      if (attempt === ATTEMPTS || !(mayExist || unmarkable)) throw error;
    }
  }
}

/** Any other VM of that name is someone's, and is never adopted or deleted. */
async function findOwnNamesake(
  parent: MoRef,
  wanted: Vm,
  mark: string,
  context: WriteContext,
): Promise<Machine | undefined> {
  const { vc, signal } = context;
  const index = (await vc.about()).content.searchIndex as MoRef;
  const ref = await vc.call("FindChild", index, { entity: parent, name: escapeName(wanted.name) });
  if (ref?.type !== "VirtualMachine") return undefined;
  try {
    // A VM that is still being copied has no configuration yet.
    const timeoutMs = (wanted.clone[0]?.timeout ?? 5) * MINUTE_MS;
    await vc.watch("VirtualMachine", ref.value, ["config.uuid"], (vm) => vm["config.uuid"], { signal, timeoutMs });
  } catch (error) {
    if (!isFault(error, "ManagedObjectNotFound")) throw error;
  }
  await awaitRunningTasks(vc, ref);
  const machine = await readMachine(vc, ref.value);
  if (!machine) return undefined;
  if (markOf(machine) === mark) return (await survivesImport(machine, wanted, context)) ? machine : undefined;
  const path = await pathOf(vc, ref);
  throw new ArgumentError(
    "name",
    `${path} already exists. Choose another name, or manage that VM by adding:\n\n  import {\n    to = vsphere_virtual_machine.<name>\n    id = ${JSON.stringify(ref.value)}\n  }`,
  );
}

/** An import's lease locks its VM. When the uploader has died, the lease runs out and the server removes the VM. */
async function survivesImport({ ref, power }: Machine, { name }: Vm, { vc, signal }: WriteContext): Promise<boolean> {
  if (power !== "off") return true;
  const isFree = ({ disabledMethod }: { disabledMethod?: string[] | undefined }): true | undefined =>
    !disabledMethod?.includes("Destroy_Task") || undefined;
  try {
    if (await vc.watch("VirtualMachine", ref.value, ["disabledMethod"], isFree, { signal, timeoutMs: LEASE_WAIT_MS }))
      return true;
  } catch (error) {
    if (isFault(error, "ManagedObjectNotFound")) return false;
    throw error;
  }
  throw new Error(`An earlier run is still importing ${JSON.stringify(name)}. Apply again once that has ended.`);
}
