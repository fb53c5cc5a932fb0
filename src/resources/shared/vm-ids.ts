/** Configurations name a VM by its BIOS UUID, and the API by its managed object id. */
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { NotFoundError, pathOf } from "../../vsphere/inventory.ts";

/** Undefined if no VM has the UUID. BIOS UUIDs are not unique, and it never guesses between duplicates. */
export async function findVmByUuid(vc: Client, uuid: string): Promise<MoRef | undefined> {
  const index = (await vc.about()).content.searchIndex ?? moRef("SearchIndex", "SearchIndex");
  const refs = (await vc.call("FindAllByUuid", index, { uuid: uuid.toLowerCase(), vmSearch: true })) ?? [];
  if (refs.length < 2) return refs[0];
  const paths = await Promise.all(refs.map((ref) => pathOf(vc, ref)));
  throw new Error(`Several VMs have the UUID ${uuid}: ${paths.join(", ")}. Give each its own.`);
}

export async function vmByUuid(vc: Client, uuid: string): Promise<MoRef> {
  const found = await findVmByUuid(vc, uuid);
  if (!found) throw new NotFoundError(`No VM has the UUID ${JSON.stringify(uuid)}.`);
  return found;
}

/** Undefined if the VM is gone, or so inaccessible that the server has no configuration for it. */
export async function uuidOfVm(vc: Client, ref: MoRef): Promise<string | undefined> {
  return (await vc.read("VirtualMachine", ref.value, ["config.uuid"]))?.["config.uuid"];
}
