import type { Client, MoRef } from "../../vsphere/index.ts";
import { pathOf } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { relativeFolderPath, sameFolderPath } from "../inventory/folders.ts";
import { sameName } from "../shared/placement.ts";
import { splitDatastorePath } from "./disks/live.ts";
import type { VmState } from "./fields.ts";
import { type Machine, readMachine } from "./machine.ts";
import { notesOf } from "./notes.ts";

async function allWithUuid(vc: Client, uuid: string, instanceUuid: boolean): Promise<Machine[]> {
  const index = (await vc.about()).content.searchIndex as MoRef;
  const refs = (await vc.call("FindAllByUuid", index, { uuid, vmSearch: true, instanceUuid })) ?? [];
  const machines = await Promise.all(refs.map(({ value }) => readMachine(vc, value)));
  return machines.filter((machine) => machine !== undefined);
}

async function onlyOne(vc: Client, uuid: string, machines: Machine[]): Promise<Machine | undefined> {
  if (machines.length < 2) return machines[0];
  const names = await Promise.all(machines.map(async ({ ref }) => `${await pathOf(vc, ref)} (${ref.value})`));
  throw new Error(
    `Several VMs have the UUID ${uuid}: ${names.join(", ")}. Give each its own, or import the right one by its managed object id.`,
  );
}

/** By BIOS UUID, which is not unique; it never guesses between duplicates. */
export async function findByUuid(vc: Client, uuid: string): Promise<Machine | undefined> {
  return onlyOne(vc, uuid, await allWithUuid(vc, uuid.toLowerCase(), false));
}

export async function findByInstanceUuid(vc: Client, uuid: string): Promise<Machine | undefined> {
  return onlyOne(vc, uuid, await allWithUuid(vc, uuid.toLowerCase(), true));
}

/**
 * Finds a stored VM by any of its ids. Registering it again changes the managed object id, a restore the instance
 * UUID, and "I copied it" the BIOS UUID.
 */
export async function locate(
  stored: VmState,
  context: Context,
  underWay?: Promise<Machine | undefined>,
): Promise<Machine | undefined> {
  const { vc } = context;
  const { instanceUuid } = notesOf(context);
  const isSame = ({ config }: Machine): boolean => instanceUuid !== undefined && config.instanceUuid === instanceUuid;
  const atMoid = stored.moid ? await (underWay ?? readMachine(vc, stored.moid)) : undefined;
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
  if (found) return found;
  if (!instanceUuid && atMoid && sameName(atMoid.config.name, stored.name)) return atMoid;
  await passOver(twins, stored, context);
  return undefined;
}

/** A replica shares the BIOS UUID. Only the VM itself, or its restored self, also has its file or its place. */
async function isInPlace(vc: Client, { config, home, pool, folder }: Machine, stored: VmState): Promise<boolean> {
  const onDatastore = home.ref.value === stored.datastore_id;
  if (onDatastore && splitDatastorePath(config.files.vmPathName ?? "").path === stored.vmx_path) return true;
  if (!sameName(config.name, stored.name) || !(onDatastore || pool?.value === stored.resource_pool_id)) return false;
  return sameFolderPath(folder ? await relativeFolderPath(vc, folder) : "", stored.folder ?? "");
}

/** With no instance UUID to go by, a namesake elsewhere may be the VM as well as its replica. */
async function passOver(twins: Machine[], { id, name }: VmState, context: Context): Promise<void> {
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
