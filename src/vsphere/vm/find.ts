import type { Client } from "../client.ts";
import { pathOf } from "../reads/ancestry.ts";
import type { MoRef } from "../values.ts";
import type { LiveVm } from "./live-vm.ts";
import { readLiveVm } from "./live-vm.ts";

export async function allWithUuid(vc: Client, uuid: string, instanceUuid: boolean): Promise<LiveVm[]> {
  const index = (await vc.about()).content.searchIndex as MoRef;
  const refs = (await vc.call("FindAllByUuid", index, { uuid, vmSearch: true, instanceUuid })) ?? [];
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
