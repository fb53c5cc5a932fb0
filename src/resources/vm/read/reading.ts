import { type Client, moRef } from "../../../vsphere/index.ts";
import type { VmPolicies } from "../../../vsphere/policies.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { usesTags, visibleTags } from "../../inventory/tags-and-attributes.ts";
import { readPolicies } from "../edit/storage-policy.ts";
import type { VmValues } from "../fields.ts";
import { ReadAhead } from "./read-ahead.ts";

/** The three questions about one VM, under way together. Tags and policies are asked about only where they are used. */
export interface Reading {
  moid: string;
  machine: Promise<LiveVm | undefined>;
  tags: Promise<string[] | undefined> | undefined;
  policies: Promise<VmPolicies | undefined> | undefined;
}

/** A VM with no policy is not asked about one again, except when it or one of its disks is read for the first time. */
export function usesPolicies({ storage_policy_id: home, disk, vmx_path: path }: VmValues): boolean {
  return !path || Boolean(home) || disk.some((it) => it.storage_policy_id || !it.key);
}

export function policiesOfVm(vc: Client, { ref, config }: LiveVm): Promise<VmPolicies | undefined> {
  return readPolicies(
    vc,
    ref.value,
    liveDisks(config).map(({ device }) => device.key),
  );
}

function startReading(vc: Client, moid: string, like: VmValues): Reading {
  const machine = readLiveVm(vc, moid);
  const tags = usesTags(like) ? visibleTags(vc, moRef("VirtualMachine", moid)) : undefined;
  const policies = usesPolicies(like) ? machine.then((found) => found && policiesOfVm(vc, found)) : undefined;
  // A failure concerns only whoever awaits that answer.
  for (const answer of [machine, tags, policies]) answer?.catch(() => undefined);
  return { moid, machine, tags, policies };
}

/** Only a refresh may be served from what was read ahead, and any write of ours discards that. */
export async function readingOf(stored: VmValues, { vc, refreshing }: Context): Promise<Reading | undefined> {
  const { moid } = stored;
  if (!moid) return undefined;
  if (!refreshing) return startReading(vc, moid, stored);
  const ahead = await vc.shared("VMs read ahead", async () => new ReadAhead<Reading>(vc));
  const reading = ahead.take(moid, (id) => startReading(vc, id, stored));
  reading.machine.then(
    (machine) => ahead.notice(machine?.folder),
    () => undefined,
  );
  return reading;
}
