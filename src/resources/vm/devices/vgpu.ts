import { stringList } from "../../../schema/attributes.ts";
import { changedArguments } from "../../../schema/compare.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import { isEmpty, isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, isA } from "../../../vsphere/index.ts";
import type { Vm } from "../fields.ts";
import type { Job } from "../job.ts";
import { partnersOf } from "../pairing.ts";
import { computeResourceOf } from "../placement/lookups.ts";
import type { Targets } from "../placement/targets.ts";
import type { Planning } from "../planning.ts";
import type { DeviceEdits } from "./edits.ts";

export const vgpuFields = {
  vgpu_profiles: stringList({
    doc: "The profile of each vGPU, such as `grid_t4-4q`. The VM's memory must be fully reserved.",
    requires: "VirtualPCIPassthroughVmiopBackingInfo",
    change: "restart",
    same: (a, b) => a.toSorted().join() === b.toSorted().join(),
  }),
};

export function planVgpus({ planned, prior, restarts, report }: Planning): void {
  if (prior) restarts.addChanged(vgpuFields, planned, prior);
  const { vgpu_profiles: profiles, memory, memory_reservation: reserved } = planned;
  if (!isKnown(profiles) || isEmpty(profiles) || planned.memory_reservation_locked_to_max || !isKnown(reserved)) return;
  // The server takes a smaller reservation, and then cannot start the VM.
  if (reserved && (!isKnown(memory) || reserved >= (memory ?? 0))) return;
  const detail = "The VM starts only with all of its memory reserved. Set memory_reservation_locked_to_max = true.";
  report.error("A vGPU needs reserved memory", detail, ["vgpu_profiles"]);
}

/** Refuses a new profile that the VM's host, or its cluster, does not offer. */
export async function checkVgpus(vc: Client, wanted: Vm, prior: Vm | null, { pool, host }: Targets): Promise<void> {
  const added = (wanted.vgpu_profiles ?? []).filter((profile) => !prior?.vgpu_profiles?.includes(profile));
  const browser = pool && added.length > 0 ? (await computeResourceOf(vc, pool)).browser : undefined;
  if (!browser) return;
  const target = await vc.call("QueryConfigTarget", browser, { host });
  const offered = new Set([
    ...(target?.vgpuProfileInfo ?? []).map(({ profileName }) => profileName),
    ...(target?.sharedGpuPassthroughTypes ?? []).map(({ vgpu }) => vgpu),
  ]);
  const missing = added.filter((profile) => !offered.has(profile));
  if (missing.length === 0) return;
  const place = host ? `host ${host.value}` : "the pool's cluster";
  const choices = quoteAll(offered) || "none";
  throw new ArgumentError("vgpu_profiles", `${place} does not offer ${quoteAll(missing)}. It offers: ${choices}.`);
}

/** A device for each profile. Several may have the same. */
function devicesOf<D extends vim.VirtualDevice>(profiles: string[], devices: readonly D[]): (D | undefined)[] {
  return partnersOf(
    profiles,
    devices,
    (profile, { backing }) =>
      backing && isA(backing, "VirtualPCIPassthroughVmiopBackingInfo") && backing.vgpu === profile,
  );
}

export function observeVgpus(devices: readonly vim.VirtualDevice[], stored: string[] | null): string[] | undefined {
  const found = devicesOf(stored ?? [], devices);
  return stored?.filter((_, index) => found[index]);
}

export function editVgpus(edits: DeviceEdits, { wanted, prior }: Job): void {
  if (changedArguments(vgpuFields, wanted, prior).length === 0) return;
  const profiles = wanted.vgpu_profiles ?? [];
  const kept = devicesOf(profiles, edits.devices);
  for (const device of devicesOf(prior?.vgpu_profiles ?? [], edits.devices))
    if (device && !kept.includes(device)) edits.remove(device);
  for (const vgpu of profiles.filter((_, index) => !kept[index]))
    edits.add({ _type: "VirtualPCIPassthrough", backing: { _type: "VirtualPCIPassthroughVmiopBackingInfo", vgpu } });
}
