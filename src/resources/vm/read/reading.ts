import { messageOf } from "../../../vsphere/errors.ts";
import { type Client, moRef } from "../../../vsphere/index.ts";
import { isPolicyOutage, type VmPolicies } from "../../../vsphere/policies.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { usesTags, visibleTags } from "../../inventory/tags-and-attributes.ts";
import { notesOf } from "../edit/notes.ts";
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

export function hasPolicy({ storage_policy_id: home, disk }: VmValues): boolean {
  return Boolean(home) || disk.some((it) => it.storage_policy_id);
}

/** A VM with no policy is not asked about one again, except when it or one of its disks is read for the first time. */
function usesPolicies(stored: VmValues): boolean {
  return !stored.vmx_path || hasPolicy(stored) || stored.disk.some((it) => !it.key);
}

/** Undefined keeps the stored policies. After an outage the VM is asked about until there is an answer. */
export async function observePolicies(
  vm: LiveVm,
  stored: VmValues,
  reading: Reading | undefined,
  context: Context,
): Promise<VmPolicies | undefined> {
  const notes = notesOf(context);
  if (!usesPolicies(stored) && !notes.policiesUnread) return undefined;
  try {
    const policies = await (reading?.policies ?? policiesOfVm(context.vc, vm));
    notes.policiesUnread = undefined;
    return policies;
  } catch (error) {
    if (!isPolicyOutage(error)) throw error;
    notes.policiesUnread = true;
    const summary = `The storage policies of ${JSON.stringify(vm.config.name)} cannot be read`;
    const detail = `${messageOf(error)}\n\nState keeps what it had, and the next refresh asks again. Check vCenter's storage policy service (vmware-sps).`;
    if (hasPolicy(stored) || (stored.imported && !stored.vmx_path)) context.report.warn(summary, detail);
    else context.log("warn", `${summary}. ${detail}`);
    return undefined;
  }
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
