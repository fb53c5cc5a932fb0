/** A port's VLAN, which is one of three kinds. */
import { block, int } from "../../../schema/attributes.ts";
import type { Report } from "../../../schema/diagnostics.ts";
import type { Draft, Observed, Values } from "../../../schema/fields.ts";
import { isEmpty, isKnown, UNKNOWN } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";

export const vlanFields = {
  vlan_id: int({
    doc: "The VLAN of the ports, or 0 for none.",
    vital: true,
    inherited: true,
    min: 0,
    max: 4094,
    conflicts: ["vlan_range", "port_private_secondary_vlan_id"],
  }),
  vlan_range: block({
    doc: "A range of VLANs that the ports carry as a trunk.",
    nesting: "set",
    inherited: true,
    conflicts: ["port_private_secondary_vlan_id"],
    fields: {
      min_vlan: int({ doc: "The first VLAN of the range.", required: true, min: 0, max: 4094 }),
      max_vlan: int({ doc: "The last VLAN of the range.", required: true, min: 0, max: 4094 }),
    },
  }),
  port_private_secondary_vlan_id: int({
    doc: "The secondary private VLAN of the ports, which the switch must map.",
    vital: true,
    inherited: true,
    min: 1,
    max: 4094,
  }),
};

type Fields = typeof vlanFields;
type Vlan = Values<Fields>;
type VlanSpec = vim.SomeVmwareDistributedVirtualSwitchVlanSpec;

export function validateVlan({ vlan_range }: Draft<Fields>, report: Report): void {
  for (const { min_vlan, max_vlan } of isKnown(vlan_range) ? vlan_range : []) {
    if (isKnown(min_vlan) && isKnown(max_vlan) && min_vlan > max_vlan) {
      report.error("Invalid vlan_range", `min_vlan ${min_vlan} is above max_vlan ${max_vlan}.`, ["vlan_range"]);
    }
  }
}

/** Configuring one kind ends the others. */
export function planVlan(config: Draft<Fields>, planned: Draft<Fields>): void {
  const kinds = ["vlan_range", "port_private_secondary_vlan_id", "vlan_id"] as const;
  const omitted = kinds.filter((kind) => config[kind] !== 0 && isKnown(config[kind]) && isEmpty(config[kind]));
  if (omitted.length === kinds.length) return;
  // An unknown value may yet turn out to be null.
  const isSettled = kinds.every((kind) => isKnown(config[kind]));
  for (const kind of omitted.filter((other) => !isKnown(planned[other]) || !isEmpty(planned[other]))) {
    if (kind === "vlan_range") planned[kind] = isSettled ? [] : UNKNOWN;
    else planned[kind] = isSettled ? null : UNKNOWN;
  }
}

export function readVlan(live: VlanSpec | undefined, stored?: Vlan): Observed<Fields> {
  const none = { vlan_id: null, vlan_range: [], port_private_secondary_vlan_id: null };
  if (isA(live, "VmwareDistributedVirtualSwitchVlanIdSpec")) return { ...none, vlan_id: live.vlanId };
  if (isA(live, "VmwareDistributedVirtualSwitchPvlanSpec")) {
    return { ...none, port_private_secondary_vlan_id: live.pvlanId };
  }
  if (!isA(live, "VmwareDistributedVirtualSwitchTrunkVlanSpec")) return none;
  if (stored && meaningOf(specOf(stored)) === meaningOf(live)) return { ...none, vlan_range: stored.vlan_range };
  return { ...none, vlan_range: (live.vlanId ?? []).map(({ start, end }) => ({ min_vlan: start, max_vlan: end })) };
}

/** The configured VLAN, unless the ports have it already. */
export function vlanChange(config: Vlan, live: VlanSpec | undefined): VlanSpec | undefined {
  const wanted = specOf(config);
  return meaningOf(wanted) === meaningOf(live) ? undefined : wanted;
}

function specOf({ vlan_id, vlan_range, port_private_secondary_vlan_id: pvlanId }: Vlan): VlanSpec | undefined {
  if (vlan_range.length > 0) {
    const vlanId = vlan_range.map(({ min_vlan, max_vlan }) => ({ start: min_vlan, end: max_vlan }));
    return { _type: "VmwareDistributedVirtualSwitchTrunkVlanSpec", inherited: false, vlanId };
  }
  if (pvlanId) return { _type: "VmwareDistributedVirtualSwitchPvlanSpec", inherited: false, pvlanId };
  if (vlan_id === null) return undefined;
  return { _type: "VmwareDistributedVirtualSwitchVlanIdSpec", inherited: false, vlanId: vlan_id };
}

/** Equal for trunks that carry the same VLANs, however they are split into ranges. */
function meaningOf(spec: VlanSpec | undefined): string {
  if (isA(spec, "VmwareDistributedVirtualSwitchVlanIdSpec")) return `vlan ${spec.vlanId}`;
  if (isA(spec, "VmwareDistributedVirtualSwitchPvlanSpec")) return `private ${spec.pvlanId}`;
  if (!isA(spec, "VmwareDistributedVirtualSwitchTrunkVlanSpec")) return "";
  const mask = (spec.vlanId ?? []).reduce(
    (bits, { start, end }) => bits | ((2n << BigInt(end)) - (1n << BigInt(start))),
    0n,
  );
  return `trunk ${mask.toString(16)}`;
}
