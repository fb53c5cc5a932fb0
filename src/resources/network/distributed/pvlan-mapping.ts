/** Private VLAN mappings, as blocks of a switch and as resources of their own. */

import { int, oneOf } from "../../../schema/attributes.ts";
import { blaming, type Path, type Report } from "../../../schema/diagnostics.ts";
import type { Draft, Values } from "../../../schema/fields.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { resource } from "../../define.ts";
import type { Effect } from "../../gate/gate.ts";
import { createOnce } from "../../shared/creation.ts";
import { checkNeeds, free } from "../../shared/needs.ts";
import { requireVCenter } from "../../shared/requirements.ts";
import type { SwitchConfig } from "./switch-config.ts";
import { configOf, findSwitch, reconfigureSwitch, requireSwitch, switchIdField } from "./switches.ts";

export const pvlanFields = {
  primary_vlan_id: int({ doc: "The primary VLAN.", required: true, min: 1, max: 4094 }),
  secondary_vlan_id: int({
    doc: "The secondary VLAN, which equals the primary one in a promiscuous mapping.",
    required: true,
    min: 1,
    max: 4094,
  }),
  pvlan_type: oneOf(["promiscuous", "isolated", "community"], {
    doc: "Whom its ports may reach. A primary VLAN needs its promiscuous mapping before any other.",
    required: true,
  }),
};

export type Pvlan = Values<typeof pvlanFields>;

export function validatePvlan(mapping: Draft<typeof pvlanFields>, report: Report, path: Path): void {
  const { primary_vlan_id: primary, secondary_vlan_id: secondary, pvlan_type: type } = mapping;
  if (![primary, secondary, type].every(isKnown) || (primary === secondary) === (type === "promiscuous")) return;
  const detail = `A mapping is "promiscuous" exactly when its two VLANs are equal, but ${String(primary)} to ${String(secondary)} is "${String(type)}".`;
  report.error("Invalid private VLAN mapping", detail, path);
}

export function pvlansOf(live: SwitchConfig | undefined): Pvlan[] {
  return (live?.pvlanConfig ?? []).map((entry) => ({
    primary_vlan_id: entry.primaryVlanId,
    secondary_vlan_id: entry.secondaryVlanId,
    pvlan_type: entry.pvlanType as Pvlan["pvlan_type"],
  }));
}

function keyOf({ primary_vlan_id, secondary_vlan_id, pvlan_type }: Pvlan): string {
  return `${primary_vlan_id}-${secondary_vlan_id}-${pvlan_type}`;
}

export function isAmong(mapping: Pvlan, mappings: Pvlan[]): boolean {
  return mappings.some((other) => keyOf(other) === keyOf(mapping));
}

export function pvlanEffects(prior: Pvlan[], planned: Pvlan[]): Effect[] {
  const dropped = prior.filter((mapping) => !isAmong(mapping, planned));
  return dropped.map((mapping) => ({ harm: "delete", target: String(mapping.secondary_vlan_id) }));
}

/** The part of an operation that is still to do. Primary mappings are added first and removed last. */
export function pvlanChanges(
  operation: "add" | "remove",
  mappings: Pvlan[],
  live?: SwitchConfig,
): vim.VMwareDVSPvlanConfigSpec[] {
  const isAdding = operation === "add";
  const rank = ({ pvlan_type }: Pvlan): number => Number((pvlan_type === "promiscuous") !== isAdding);
  return mappings
    .filter((mapping) => isAmong(mapping, pvlansOf(live)) !== isAdding)
    .sort((a, b) => rank(a) - rank(b))
    .map(({ primary_vlan_id: primaryVlanId, secondary_vlan_id: secondaryVlanId, pvlan_type: pvlanType }) => ({
      operation,
      pvlanEntry: { primaryVlanId, secondaryVlanId, pvlanType },
    }));
}

const ID_SYNTAX = "dvswitch-<switch UUID>-mapping-500-501-isolated";

function idOf(uuid: string, mapping: Pvlan): string {
  return `dvswitch-${uuid}-mapping-${keyOf(mapping)}`;
}

export const pvlanMapping = resource({
  type: "vsphere_distributed_virtual_switch_pvlan_mapping",
  doc: "One private VLAN mapping of a distributed switch. If Terraform manages the switch too, set its `ignore_other_pvlan_mappings`.",
  privileges: ["DVSwitch.Modify"],
  fields: {
    distributed_virtual_switch_id: switchIdField("The UUID of the switch."),
    primary_vlan_id: { ...pvlanFields.primary_vlan_id, change: "replace" },
    secondary_vlan_id: { ...pvlanFields.secondary_vlan_id, change: "replace" },
    pvlan_type: { ...pvlanFields.pvlan_type, change: "replace" },
  },
  validate: (config, report) => validatePvlan(config, report, ["pvlan_type"]),
  async plan(plan, context) {
    await requireVCenter("A private VLAN mapping", context);
    await checkNeeds("mapping", plan, context, {
      distributed_virtual_switch_id: (uuid, vc) => requireSwitch(vc, uuid),
      pvlan_type: free(async (_, vc, it) => {
        const live = await configOf(vc, await requireSwitch(vc, it.distributed_virtual_switch_id));
        const taken = pvlansOf(live).find((other) => other.secondary_vlan_id === it.secondary_vlan_id);
        return taken && idOf(it.distributed_virtual_switch_id, taken);
      }),
    });
  },
  effects: ({ prior, planned }) => (prior && !planned ? pvlanEffects([prior], []) : []),
  async read(it, { vc }) {
    const ref = await findSwitch(vc, it.distributed_virtual_switch_id);
    return ref && isAmong(it, pvlansOf(await configOf(vc, ref))) ? {} : undefined;
  },
  async create(it, context) {
    const { vc } = context;
    const ref = await blaming("distributed_virtual_switch_id", requireSwitch(vc, it.distributed_virtual_switch_id));
    const id = idOf(it.distributed_virtual_switch_id, it);
    return createOnce({
      find: async () => (isAmong(it, pvlansOf(await configOf(vc, ref))) ? id : undefined),
      async create() {
        await reconfigureSwitch(ref, (live) => ({ pvlanConfigSpec: pvlanChanges("add", [it], live) }), context);
        return id;
      },
      importId: () => id,
    });
  },
  async delete(it, context) {
    const ref = await findSwitch(context.vc, it.distributed_virtual_switch_id);
    if (ref) await reconfigureSwitch(ref, (live) => ({ pvlanConfigSpec: pvlanChanges("remove", [it], live) }), context);
  },
  import: {
    syntax: ID_SYNTAX,
    async find(id) {
      const [, uuid, primary, secondary, pvlan_type] = /^dvswitch-(.+)-mapping-(\d+)-(\d+)-(\w+)$/.exec(id) ?? [];
      if (!uuid) throw new Error(`An import id looks like ${ID_SYNTAX}`);
      const vlans = { primary_vlan_id: Number(primary), secondary_vlan_id: Number(secondary) };
      return { id, distributed_virtual_switch_id: uuid, ...vlans, pvlan_type };
    },
  },
});
