import type { Client } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { splitDatastorePath } from "../../../vsphere/vm/disks.ts";
import { allWithUuid, findByInstanceUuid, onlyOne } from "../../../vsphere/vm/find.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { relativeFolderPath, sameFolderPath } from "../../shared/folders.ts";
import { sameName } from "../../shared/placement.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmState } from "../fields.ts";

/**
 * Finds a stored VM by any of its ids. Registering it again changes the managed object id, a restore the instance
 * UUID, and "I copied it" the BIOS UUID.
 */
export async function locate(
  stored: VmState,
  context: Context,
  underWay?: Promise<LiveVm | undefined>,
): Promise<LiveVm | undefined> {
  const { vc } = context;
  const { instanceUuid } = notesOf(context);
  const isSame = ({ config }: LiveVm): boolean => instanceUuid !== undefined && config.instanceUuid === instanceUuid;
  const atMoid = stored.moid ? await (underWay ?? readLiveVm(vc, stored.moid)) : undefined;
  if (atMoid && (atMoid.config.uuid === stored.id || isSame(atMoid))) return atMoid;

  const twins = await allWithUuid(vc, stored.id, false);
  const proven = twins.find(isSame) ?? (instanceUuid ? await findByInstanceUuid(vc, instanceUuid) : undefined);
  if (proven) return proven;
  // The oldest state versions keep nothing but the UUID.
  if (!stored.moid) return onlyOne(vc, stored.id, twins);
  const inPlace = await Promise.all(twins.map((twin) => isInPlace(vc, twin, stored)));
  const found = await onlyOne(
    vc,
    stored.id,
    twins.filter((_, index) => inPlace[index]),
  );
  if (found && instanceUuid) {
    const detail = `${await pathOf(vc, found.ref)} (${found.ref.value}) has its BIOS UUID and its place, and another instance UUID. It is managed from now on. If it is not the same VM, remove it from state.`;
    context.report.warn(`VM ${JSON.stringify(stored.name)} seems to have been restored`, detail);
  }
  if (found) return found;
  if (!instanceUuid && atMoid && sameName(atMoid.config.name, stored.name)) return atMoid;
  await passOver(twins, stored, context);
  return undefined;
}

/** A replica shares the BIOS UUID. Only the VM itself, or its restored self, also has its file or its place. */
async function isInPlace(vc: Client, { config, home, pool, folder }: LiveVm, stored: VmState): Promise<boolean> {
  const onDatastore = home.ref.value === stored.datastore_id;
  if (onDatastore && splitDatastorePath(config.files.vmPathName ?? "").path === stored.vmx_path) return true;
  if (!sameName(config.name, stored.name) || !(onDatastore || pool?.value === stored.resource_pool_id)) return false;
  return sameFolderPath(folder ? await relativeFolderPath(vc, folder, stored.folder) : "", stored.folder ?? "");
}

/** With no instance UUID to go by, a namesake elsewhere may be the VM as well as its replica. */
async function passOver(twins: LiveVm[], { id, name }: VmState, context: Context): Promise<void> {
  for (const { ref, config } of twins) {
    const twin = `${await pathOf(context.vc, ref)} (${ref.value})`;
    if (!notesOf(context).instanceUuid && sameName(config.name, name)) {
      throw new Error(
        `It is no longer where it was, and ${twin} has its name and its UUID ${id}. That may be a replica. Remove the VM from state, and import ${ref.value} if it is the same VM.`,
      );
    }
    const detail = `${twin} has its BIOS UUID and none of its other ids, so it is taken for a copy, and left alone.`;
    context.report.warn(`VM ${JSON.stringify(name)} is gone`, detail);
  }
}
