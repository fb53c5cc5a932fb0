import type { Client } from "../client.ts";
import { isFault } from "../fault.ts";
import { pathOf } from "../reads/ancestry.ts";
import type { MoRef } from "../values.ts";
import type { LiveVm } from "./live-vm.ts";
import { readLiveVm } from "./live-vm.ts";

export async function refsWithUuid(vc: Client, uuid: string, instanceUuid: boolean): Promise<MoRef[]> {
  const index = (await vc.about()).content.searchIndex as MoRef;
  const query = { uuid, vmSearch: true, instanceUuid };
  try {
    return (await vc.call("FindAllByUuid", index, query)) ?? [];
  } catch (error) {
    // The incumbent asks for one VM only, so a server that it works with need not offer more.
    if (!isFault(error, "MethodNotFound")) throw error;
    const only = await vc.call("FindByUuid", index, query);
    return only ? [only] : [];
  }
}

export async function allWithUuid(vc: Client, uuid: string, instanceUuid: boolean): Promise<LiveVm[]> {
  const refs = await refsWithUuid(vc, uuid, instanceUuid);
  const machines = await Promise.all(refs.map(({ value }) => readLiveVm(vc, value)));
  return machines.filter((machine) => machine !== undefined);
}

export async function onlyOne(vc: Client, uuid: string, machines: LiveVm[]): Promise<LiveVm | undefined> {
  if (machines.length < 2) return machines[0];
  const names = await Promise.all(machines.map(async ({ ref }) => `${await pathOf(vc, ref)} (${ref.value})`));
  throw new Error(
    `Several VMs have the UUID ${uuid}: ${names.join(", ")}. Give each its own, or import the right one by its managed object id.`,
  );
}

/** By BIOS UUID, which is not unique; it never guesses between duplicates. */
export async function findByUuid(vc: Client, uuid: string): Promise<LiveVm | undefined> {
  return onlyOne(vc, uuid, await allWithUuid(vc, uuid.toLowerCase(), false));
}

export async function findByInstanceUuid(vc: Client, uuid: string): Promise<LiveVm | undefined> {
  return onlyOne(vc, uuid, await allWithUuid(vc, uuid.toLowerCase(), true));
}
