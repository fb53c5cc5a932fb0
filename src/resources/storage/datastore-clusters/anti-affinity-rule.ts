import { bool, string, stringSet } from "../../../schema/attributes.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import type { Values } from "../../../schema/fields.ts";
import { fieldsOf, fromApi } from "../../../schema/mapping.ts";
import { isKnown } from "../../../schema/value.ts";
import type {
  ClusterAntiAffinityRuleSpec,
  ClusterRuleSpec,
  SomeClusterRuleInfo,
} from "../../../vsphere/generated/vim.ts";
import { type Client, isA, moRef } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { type Context, resource } from "../../define.ts";
import { notBlank } from "../../shared/checks.ts";
import { createOnce } from "../../shared/creation.ts";
import { jsonImport } from "../../shared/import-id.ts";
import { hasName, lookUp, pickNamed } from "../../shared/lookup.ts";
import { unlessGone } from "../../shared/removal.ts";
import { requireVCenter } from "../../shared/requirements.ts";
import { inTurn } from "../../shared/turns.ts";
import { forgetVmsBesides, idsOfVms, refsOfVms } from "../../shared/vm/members.ts";
import { Needs, named } from "../needs.ts";
import { DATASTORE_CLUSTER } from "./lookup.ts";
import { liesIn, needVm } from "./members.ts";
import { configureStorageDrs, storageDrsOf } from "./storage-drs.ts";

type Rule = ClusterAntiAffinityRuleSpec;
const field = fieldsOf<Rule>();

const fields = {
  datastore_cluster_id: string({ doc: "The datastore cluster.", required: true, change: "replace" }),
  name: string({ doc: "The rule's name.", required: true, check: notBlank, api: field("name") }),
  virtual_machine_ids: stringSet({
    doc: "The UUIDs or moids of the VMs to keep apart.",
    required: true,
    check: (ids) => (ids.length < 2 ? "must name at least two VMs" : undefined),
  }),
  enabled: bool({ doc: "Whether the rule is in force.", default: true, api: field("enabled") }),
  mandatory: bool({ doc: "Forbids operations that would break the rule.", api: field("mandatory") }),
};

export const datastoreAntiAffinityRule = resource({
  type: "vsphere_datastore_cluster_vm_anti_affinity_rule",
  doc: "Keeps VMs on different datastores of a datastore cluster.",
  privileges: ["StoragePod.Config"],
  fields,
  async plan({ planned, prior, predecessor, replace, offline }, context) {
    await requireVCenter("Storage DRS", context);
    if (offline || replace.length > 0) return;
    const { name, datastore_cluster_id: podId, virtual_machine_ids: uuids } = planned;
    const needs = new Needs(`the rule${named(name)}`, predecessor !== null, context);
    const added = (isKnown(uuids) ? uuids : []).filter(
      (uuid) => isKnown(uuid) && !prior?.virtual_machine_ids.includes(uuid),
    );
    await Promise.all(added.map((uuid) => needs.find("virtual_machine_ids", () => needVm(context.vc, podId, uuid))));
    if (prior || !(await needs.object("datastore_cluster_id", "StoragePod", podId)) || !isKnown(name)) return;
    const namesake = (await rulesOf(context.vc, String(podId))).find(hasName(name));
    if (namesake && namesake.id !== predecessor?.id)
      needs.lack("name", "The datastore cluster has such a rule already.");
  },
  async read({ id, virtual_machine_ids: listed }, context) {
    const rule = await ruleWithId(context.vc, id);
    if (!rule) return undefined;
    const uuids = await idsOfVms(rule.vm ?? [], listed ?? [], context);
    const virtual_machine_ids = uuids.filter((uuid) => uuid !== undefined);
    return { ...fromApi(fields, rule), datastore_cluster_id: id.split(":")[0], virtual_machine_ids };
  },
  create(it, context) {
    const { vc } = context;
    const podId = it.datastore_cluster_id;
    const find = async (): Promise<string | undefined> => (await rulesOf(vc, podId)).find(hasName(it.name))?.id;
    return inTurn(vc, podId, () =>
      createOnce({
        find,
        async create() {
          await send(
            podId,
            { operation: "add", info: { ...(await ruleFor(it, context)), userCreated: true } },
            context,
          );
          return pickNamed("rule", it.name, await rulesOf(vc, podId)).id;
        },
        importId: async () =>
          JSON.stringify({ datastore_cluster_path: await pathOf(vc, moRef("StoragePod", podId)), name: it.name }),
      }),
    );
  },
  update: (it, _, context) =>
    inTurn(context.vc, it.datastore_cluster_id, async () => {
      const live = await ruleWithId(context.vc, it.id);
      if (!live) throw new Error("It no longer exists. Plan again.");
      const info = { ...live, ...(await ruleFor(it, context)) };
      await send(it.datastore_cluster_id, { operation: "edit", info }, context);
      forgetVmsBesides(it.virtual_machine_ids, context);
    }),
  effects: ({ prior, planned }) => (planned ? [] : [{ harm: "delete", target: prior?.id.split(":")[1] }]),
  delete: (it, context) =>
    inTurn(context.vc, it.datastore_cluster_id, async () => {
      const live = await ruleWithId(context.vc, it.id);
      if (live) await unlessGone(send(it.datastore_cluster_id, { operation: "remove", removeKey: live.key }, context));
    }),
  import: jsonImport(
    { datastore_cluster_path: "/dc1/datastore/gold", name: "replicas-apart" },
    async (keys, { vc }: Context) => {
      const pod = await lookUp(vc, DATASTORE_CLUSTER, { name: keys.datastore_cluster_path });
      return pickNamed("rule", keys.name, await rulesOf(vc, pod.value)).id;
    },
  ),
});

async function rulesOf(vc: Client, podId: string): Promise<{ id: string; name: string; rule: SomeClusterRuleInfo }[]> {
  const rules = (await storageDrsOf(vc, podId))?.podConfig.rule ?? [];
  return rules.map((rule) => ({ id: `${podId}:${rule.key}`, name: rule.name ?? "", rule }));
}

async function ruleWithId(vc: Client, id: string): Promise<Rule | undefined> {
  const rule = (await rulesOf(vc, id.split(":")[0] ?? "")).find((candidate) => candidate.id === id)?.rule;
  return isA(rule, "ClusterAntiAffinityRuleSpec") ? rule : undefined;
}

async function ruleFor(
  it: Values<typeof fields>,
  context: Context,
): Promise<Rule & { _type: "ClusterAntiAffinityRuleSpec" }> {
  const isEligible = liesIn(context.vc, it.datastore_cluster_id);
  const vm = await blaming("virtual_machine_ids", refsOfVms(it.virtual_machine_ids, context, isEligible));
  return {
    _type: "ClusterAntiAffinityRuleSpec",
    name: it.name,
    enabled: it.enabled,
    mandatory: it.mandatory ?? false,
    vm,
  };
}

function send(podId: string, rule: ClusterRuleSpec, context: Context): Promise<void> {
  return configureStorageDrs(podId, { podConfigSpec: { rule: [rule] } }, context);
}
