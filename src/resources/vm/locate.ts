import type { Client, MoRef } from "../../vsphere/index.ts";
import { pathOf, unescapeName } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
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

  const namesakes = await allWithUuid(vc, stored.id, false);
  const found = namesakes.find(isSame) ?? (await onlyOne(vc, stored.id, namesakes));
  if (found) return found;
  if (instanceUuid) return findByInstanceUuid(vc, instanceUuid);
  return atMoid && unescapeName(atMoid.config.name) === stored.name ? atMoid : undefined;
}
