import { oneOf, string } from "../../../schema/attributes.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import type { Attribute, Values } from "../../../schema/fields.ts";
import type { StorageDrsVmConfigInfo, StorageDrsVmConfigSpec } from "../../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import { type Context, resource } from "../../define.ts";
import { jsonImport } from "../../shared/import-id.ts";
import { lookUp } from "../../shared/lookup.ts";
import { unlessGone } from "../../shared/removal.ts";
import { requireVCenter } from "../../shared/requirements.ts";
import { inTurn } from "../../shared/turns.ts";
import { findNotedVm, requireNotedVm, sameUuid, uuidOfVm } from "../../shared/vm/ids.ts";
import { Needs, named } from "../needs.ts";
import { DATASTORE_CLUSTER } from "./lookup.ts";
import { liesIn, needVm } from "./members.ts";
import { AUTOMATION_LEVELS, configureStorageDrs, storageDrsOf } from "./storage-drs.ts";

function parseSwitch(text: string | null): boolean | undefined {
  if (/^(true|t|1)$/i.test(text ?? "")) return true;
  return /^(false|f|0)$/i.test(text ?? "") ? false : undefined;
}

/** A boolean held as text, so that it can be left to the datastore cluster. */
function optionalSwitch(doc: string): Attribute<string | null> {
  return string({
    doc,
    check: (text) =>
      parseSwitch(text) === undefined ? `must be true or false, not ${JSON.stringify(text)}` : undefined,
    same: (a, b) => parseSwitch(a) === parseSwitch(b),
  });
}

const fields = {
  datastore_cluster_id: string({ doc: "The datastore cluster.", required: true, change: "replace" }),
  virtual_machine_id: string({ doc: "The VM's UUID or moid.", required: true, change: "replace", same: sameUuid }),
  sdrs_enabled: optionalSwitch("`false` keeps Storage DRS away from the VM."),
  sdrs_automation_level: oneOf(AUTOMATION_LEVELS, { doc: "Whether its moves are only recommended, or also made." }),
  sdrs_intra_vm_affinity: optionalSwitch("`true` keeps its disks on one datastore, and `false` lets them part."),
};

export const storageDrsOverride = resource({
  type: "vsphere_storage_drs_vm_override",
  doc: "Storage DRS settings for one VM. What is left out follows the datastore cluster.",
  privileges: ["StoragePod.Config"],
  fields,
  async plan({ planned, prior, predecessor, offline }, context) {
    await requireVCenter("Storage DRS", context);
    if (prior || offline) return;
    const needs = new Needs(
      `the Storage DRS override of the VM${named(planned.virtual_machine_id)}`,
      predecessor !== null,
      context,
    );
    await needs.object("datastore_cluster_id", "StoragePod", planned.datastore_cluster_id);
    await needs.find("virtual_machine_id", () =>
      needVm(context.vc, planned.datastore_cluster_id, planned.virtual_machine_id),
    );
  },
  async read(it, context) {
    const [podId = "", uuid = ""] = it.id.split(":");
    const entry = await findEntry(podId, uuid, context);
    if (!entry) return undefined;
    return {
      datastore_cluster_id: podId,
      virtual_machine_id: uuid,
      // To the server, unset means enabled.
      sdrs_enabled: entry.enabled && !it.sdrs_enabled ? "" : String(entry.enabled ?? ""),
      sdrs_automation_level: entry.behavior ?? "",
      sdrs_intra_vm_affinity: String(entry.intraVmAffinity ?? ""),
    };
  },
  async create(it, context) {
    await inTurn(context.vc, it.datastore_cluster_id, () => override(it, context));
    return `${it.datastore_cluster_id}:${it.virtual_machine_id}`;
  },
  update: (it, _, context) => inTurn(context.vc, it.datastore_cluster_id, () => override(it, context)),
  async effects({ prior, planned }, context) {
    return prior && !planned
      ? [
          {
            harm: "delete",
            target: (await findEntry(prior.datastore_cluster_id, prior.virtual_machine_id, context))?.vm?.value,
          },
        ]
      : [];
  },
  delete: ({ datastore_cluster_id: podId, virtual_machine_id: uuid }, context) =>
    inTurn(context.vc, podId, async () => {
      const entry = await findEntry(podId, uuid, context);
      if (!entry) return;
      const { vm, intraVmAntiAffinity, virtualDiskRules } = entry;
      // The VM's disk rules share the entry, and are not ours.
      const change: StorageDrsVmConfigSpec =
        intraVmAntiAffinity || virtualDiskRules?.length
          ? { operation: "add", info: { vm, intraVmAntiAffinity, virtualDiskRules } }
          : { operation: "remove", removeKey: vm };
      await unlessGone(configureStorageDrs(podId, { vmConfigSpec: [change] }, context));
    }),
  import: jsonImport(
    { datastore_cluster_path: "/dc1/datastore/gold", virtual_machine_path: "/dc1/vm/db" },
    async (keys, { vc, notes }: Context) => {
      const pod = await lookUp(vc, DATASTORE_CLUSTER, { name: keys.datastore_cluster_path });
      const vm = await lookUp(
        vc,
        { what: "VM", types: ["VirtualMachine"], root: "vm" },
        { name: keys.virtual_machine_path },
      );
      notes.moid = vm.value;
      return `${pod.value}:${await uuidOfVm(vc, vm)}`;
    },
  ),
});

async function entryOf(vc: Client, podId: string, vm: MoRef | undefined): Promise<StorageDrsVmConfigInfo | undefined> {
  return vm && (await storageDrsOf(vc, podId))?.vmConfig?.find((entry) => entry.vm?.value === vm.value);
}

async function findEntry(podId: string, id: string, context: Context): Promise<StorageDrsVmConfigInfo | undefined> {
  const { vc } = context;
  const hasEntry = async (vm: MoRef): Promise<boolean> => (await entryOf(vc, podId, vm)) !== undefined;
  return entryOf(vc, podId, await findNotedVm(id, context, liesIn(vc, podId), hasEntry));
}

async function override(it: Values<typeof fields>, context: Context): Promise<void> {
  const isEligible = liesIn(context.vc, it.datastore_cluster_id);
  const vm = await blaming("virtual_machine_id", requireNotedVm(it.virtual_machine_id, context, isEligible));
  const info = {
    ...(await entryOf(context.vc, it.datastore_cluster_id, vm)),
    vm,
    enabled: parseSwitch(it.sdrs_enabled),
    behavior: it.sdrs_automation_level ?? undefined,
    intraVmAffinity: parseSwitch(it.sdrs_intra_vm_affinity),
  };
  // "add" replaces an existing entry, whereas "edit" could not unset anything.
  await configureStorageDrs(it.datastore_cluster_id, { vmConfigSpec: [{ operation: "add", info }] }, context);
}
