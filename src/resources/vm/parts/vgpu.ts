import { stringList } from "../../../schema/attributes.ts";
import { changedArguments } from "../../../schema/compare.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import { isEmpty, isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { computeResourceOf } from "../../../vsphere/vm/placement.ts";
import { partnersOf } from "../edit/pairing.ts";
import { only, part } from "../part.ts";
import { allocationFields } from "./settings/allocation.ts";
import { memoryFields } from "./settings/memory.ts";

const vgpuFields = {
  vgpu_profiles: stringList({
    doc: "The profile of each vGPU, such as `grid_t4-4q`. The VM's memory must be fully reserved.",
    requires: "VirtualPCIPassthroughVmiopBackingInfo",
    change: "restart",
    same: (a, b) => a.toSorted().join() === b.toSorted().join(),
  }),
};

/** A device for each profile. Several may have the same. */
function devicesOf<D extends vim.VirtualDevice>(profiles: string[], devices: readonly D[]): (D | undefined)[] {
  return partnersOf(
    profiles,
    devices,
    (profile, { backing }) =>
      backing && isA(backing, "VirtualPCIPassthroughVmiopBackingInfo") && backing.vgpu === profile,
  );
}

export const vgpus = part({
  fields: vgpuFields,
  reads: {
    ...only(memoryFields, "memory", "memory_reservation_locked_to_max"),
    ...only(allocationFields, "memory_reservation"),
  },
  plan({ planned, report }) {
    const { vgpu_profiles: profiles, memory, memory_reservation: reserved } = planned;
    if (!isKnown(profiles) || isEmpty(profiles) || planned.memory_reservation_locked_to_max || !isKnown(reserved))
      return;
    // The server takes a smaller reservation, and then cannot start the VM.
    if (reserved && (!isKnown(memory) || reserved >= (memory ?? 0))) return;
    const detail = "The VM starts only with all of its memory reserved. Set memory_reservation_locked_to_max = true.";
    report.error("A vGPU needs reserved memory", detail, ["vgpu_profiles"]);
  },
  async check({ wanted, planning: { prior }, found: { pool, host }, context: { vc } }) {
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
  },
  observe({ devices }, { vgpu_profiles: stored }) {
    const found = devicesOf(stored ?? [], devices);
    return { vgpu_profiles: stored?.filter((_, index) => found[index]) };
  },
  write({ wanted, prior }, { devices: edits }) {
    if (changedArguments(vgpuFields, wanted, prior).length === 0) return;
    const profiles = wanted.vgpu_profiles ?? [];
    const kept = devicesOf(profiles, edits.devices);
    for (const device of devicesOf(prior?.vgpu_profiles ?? [], edits.devices))
      if (device && !kept.includes(device)) edits.remove(device);
    for (const vgpu of profiles.filter((_, index) => !kept[index]))
      edits.add({ _type: "VirtualPCIPassthrough", backing: { _type: "VirtualPCIPassthroughVmiopBackingInfo", vgpu } });
  },
});
