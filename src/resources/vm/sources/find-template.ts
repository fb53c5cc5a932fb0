/** Finds a template or VM by a BIOS UUID, which replicas and its registrations in other datacenters share. */
import type { Client } from "../../../vsphere/index.ts";
import { datacenterOf, pathOf } from "../../../vsphere/inventory.ts";
import { allWithUuid, findByInstanceUuid } from "../../../vsphere/vm/find.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm } from "../../../vsphere/vm/live-vm.ts";
import { poolById } from "../../../vsphere/vm/placement.ts";
import { narrowed, sameUuid } from "../../shared/vm/ids.ts";

export class AmbiguousSourceError extends Error {}

export async function findTemplate(vc: Client, id: string, poolId: string | null): Promise<LiveVm | undefined> {
  // Only where the template is lasts beyond a write. What it holds is read afresh.
  const { value: moid } = await vc.layout(
    `template:${id} for ${poolId}`,
    async () => (await search(vc, id, poolId))?.ref ?? { value: "" },
  );
  const known = moid ? await readLiveVm(vc, moid) : undefined;
  const ids = [known?.config.uuid, known?.config.instanceUuid];
  return ids.includes(id.toLowerCase()) ? known : search(vc, id, poolId);
}

async function search(vc: Client, id: string, poolId: string | null): Promise<LiveVm | undefined> {
  const isNear = async ({ ref }: LiveVm): Promise<boolean> =>
    poolId !== null && (await datacenterOf(vc, ref)).ref.value === (await poolById(vc, poolId))?.datacenter.value;
  const twins = await narrowed(await allWithUuid(vc, id.toLowerCase(), false), [isNear]);
  if (twins.length < 2) return twins[0] ?? findByInstanceUuid(vc, id);
  const choices = twins.map(async ({ ref, config }) => `${config.instanceUuid} for ${await pathOf(vc, ref)}`);
  throw new AmbiguousSourceError(
    `several VMs or templates have the UUID ${id}. Give the instance UUID of one, which replaces no VM: ${(await Promise.all(choices)).join(", ")}.`,
  );
}

/** Whether one id is the BIOS UUID and the other the instance UUID of the same template. */
export async function nameOneTemplate(vc: Client, a: string, b: string): Promise<boolean> {
  const pairs = [
    [a, b],
    [b, a],
  ] as const;
  const verdicts = pairs.map(async ([instance, bios]) =>
    (await allWithUuid(vc, instance.toLowerCase(), true)).some(({ config }) => sameUuid(config.uuid, bios)),
  );
  return (await Promise.all(verdicts)).includes(true);
}
