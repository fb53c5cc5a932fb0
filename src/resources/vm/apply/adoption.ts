/** Makes a VM once: never a second beside the one of a killed run, and never at the cost of someone else's. */
import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, faultOf, isFault, onePer } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { MINUTE_MS, repeatWrite } from "../../../vsphere/repeat.ts";
import { awaitRunningTasks } from "../../../vsphere/vm/busy.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm, rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import { storedName } from "../../shared/placement.ts";
import type { VmEdit, VmValues, WriteContext } from "../fields.ts";
import { identityOfGuest } from "../guest/customization-edits.ts";
import type { Source } from "../sources/source.ts";
import { birthMark, digestOf, marksSameVm, takeOverMark } from "./maker.ts";
import { isBirthMark, markOf } from "./mark.ts";

const ATTEMPTS = 3;
const LEASE_WAIT_MS = 30 * MINUTE_MS;

const birthsUnderWay = onePer((_: Client) => new Set<string>());
const adoptions = onePer((_: Client) => new Set<string>());

/** Of two resources with one name, the second would adopt the VM of the first. Returns the way to give the name up. */
export function claimName(vc: Client, folder: MoRef, name: string): () => void {
  const claims = birthsUnderWay(vc);
  const key = JSON.stringify([folder.value, storedName(name)]);
  if (claims.has(key)) {
    const problem = `another resource of this run is making a VM named ${JSON.stringify(name)} in that folder.`;
    throw new ArgumentError("name", `${problem} Give each its own name.`);
  }
  claims.add(key);
  return () => claims.delete(key);
}

/** Whether this run has adopted the VM and not yet been asked to destroy it. */
export function wasAdopted(vc: Client, vm: MoRef): boolean {
  return adoptions(vc).delete(vm.value);
}

export interface Born {
  machine: LiveVm;
  mark: string;
  /** An earlier run made it, and never heard back. */
  adopted: boolean;
}

export async function bringIntoBeing(
  source: Source,
  edit: VmEdit,
  folder: MoRef,
  context: WriteContext,
): Promise<Born> {
  const { vc } = context;
  const { wanted, found } = edit;
  const what = [folder.value, wanted.name, source.identity, wanted.replace_trigger, identityOfGuest(wanted)];
  const mark = birthMark(digestOf(what));
  const parent = found.pool?.ref.type === "VirtualApp" ? found.pool.ref : folder;
  let [marking, adopted]: [string | undefined, boolean] = [mark, false];
  const makeOrAdopt = async (): Promise<MoRef> => {
    const namesake = await findNamesake(parent, wanted, context);
    const found = namesake && markOf(namesake);
    adopted = namesake !== undefined && (adopted || !found?.startsWith(mark));
    try {
      if (!namesake) return await source.create(edit, folder, marking);
      if (found?.startsWith(mark)) return namesake.ref;
      if (!isBirthMark(found) || !marksSameVm(found, mark)) throw await takenError(vc, namesake);
      if (!(await takeOverMark(namesake, mark, context))) throw await contestedError(vc, namesake);
      return namesake.ref;
    } catch (error) {
      if (isUnmarkable(error) && namesake) throw await takenError(vc, namesake);
      if (isUnmarkable(error)) marking = undefined;
      throw error;
    }
  };
  const when = (error: unknown): boolean => isFault(error, "DuplicateName") || isUnmarkable(error);
  const machine = await rereadLiveVm(vc, await repeatWrite(makeOrAdopt, { attempts: ATTEMPTS, when }));
  const now = markOf(machine);
  if (isBirthMark(now) && marksSameVm(now, mark) && !now.startsWith(mark)) throw await contestedError(vc, machine);
  if (adopted) adoptions(vc).add(machine.ref.value);
  return { machine, mark, adopted };
}

/** `privilegeId` is deprecated from 8.0, and names only one of the privileges that are missing. */
function isUnmarkable(error: unknown): boolean {
  const { privilegeId, missingPrivileges = [] } = faultOf(error, "NoPermission") ?? {};
  const missing = [privilegeId, ...missingPrivileges.flatMap(({ privilegeIds }) => privilegeIds)];
  return missing.includes("VirtualMachine.Config.AdvancedConfig");
}

async function takenError(vc: Client, { ref }: LiveVm): Promise<Error> {
  return new ArgumentError(
    "name",
    `${await pathOf(vc, ref)} already exists. Choose another name. With create_before_destroy, a successor needs a name that differs from that of the VM it replaces. If no state holds that VM yet, you can manage it by adding:\n\n  import {\n    to = vsphere_virtual_machine.<name>\n    id = ${JSON.stringify(ref.value)}\n  }`,
  );
}

async function contestedError(vc: Client, { ref }: LiveVm): Promise<Error> {
  const problem = `${await pathOf(vc, ref)} already exists, and another run is making it.`;
  return new ArgumentError("name", `${problem} Choose another name, or see which workspace also declares it.`);
}

/** The VM of that name, once whatever makes it has ended. */
async function findNamesake(parent: MoRef, wanted: VmValues, context: WriteContext): Promise<LiveVm | undefined> {
  const { vc, signal } = context;
  const index = (await vc.about()).content.searchIndex as MoRef;
  const ref = await vc.call("FindChild", index, { entity: parent, name: storedName(wanted.name) });
  if (ref?.type !== "VirtualMachine") return undefined;
  try {
    // A VM that is still being copied has no configuration yet.
    const timeoutMs = (wanted.clone[0]?.timeout ?? 5) * MINUTE_MS;
    await vc.watch("VirtualMachine", ref.value, ["config.uuid"], (vm) => vm["config.uuid"], { signal, timeoutMs });
  } catch (error) {
    if (!isFault(error, "ManagedObjectNotFound")) throw error;
  }
  await awaitRunningTasks(vc, ref);
  const machine = await readLiveVm(vc, ref.value);
  if (!machine || !isBirthMark(markOf(machine)) || machine.power !== "off") return machine;
  return (await survivesImport(ref, wanted, context)) ? readLiveVm(vc, ref.value) : undefined;
}

/** An import's lease locks its VM. When the uploader has died, the lease runs out and the server removes the VM. */
async function survivesImport(ref: MoRef, { name }: VmValues, { vc, signal }: WriteContext): Promise<boolean> {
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
