/** What the four kinds of rule share. */

import { bool, string } from "../../schema/attributes.ts";
import type { Report } from "../../schema/diagnostics.ts";
import type { Draft, Fields, Observed, Values } from "../../schema/fields.ts";
import type { ClusterConfigInfoEx, ClusterRuleInfo, SomeClusterRuleInfo } from "../../vsphere/generated/vim.ts";
import { isA, type MoRef } from "../../vsphere/index.ts";
import { type Context, type Domain, resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { jsonImport } from "../shared/import-id.ts";
import { hasName, pickNamed } from "../shared/lookup.ts";
import { checkNeeds, free, type Need } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { requireVCenter } from "../shared/requirements.ts";
import { forgetVmsBesides } from "../shared/vm/members.ts";
import {
  aCluster,
  clusterAt,
  clusterIdField,
  configurationOf,
  namedImportId,
  reconfigure,
  requireConfiguration,
  splitId,
} from "./configuration.ts";
import { admitMembers, memberEffects, VMS } from "./members.ts";

const commonFields = {
  compute_cluster_id: clusterIdField,
  name: string({ doc: "The rule's name, unique in the cluster.", required: true, check: notBlank }),
  enabled: bool({ doc: "Whether the rule is in force.", default: true }),
  mandatory: bool({ doc: "Whether vSphere refuses operations that would break the rule, instead of avoiding them." }),
};

type Common = Values<typeof commonFields>;

export interface RuleKind<F extends Fields, Info> {
  type: string;
  doc: string;
  apiType: NonNullable<ClusterRuleInfo["_type"]>;
  fields: F;
  needs: Record<keyof F, Need<Common>>;
  validate?(config: Draft<F>, report: Report): void;
  read(info: Info, stored: string[], context: Context): Observed<F> | Promise<Observed<F>>;
  write(it: Values<F> & Common, context: Context): Info | Promise<Info>;
}

interface Rule {
  id: string;
  name: string;
  info: ClusterRuleInfo;
}

function vmsIn(info: ClusterRuleInfo): MoRef[] {
  return (info as { vm?: MoRef[] }).vm ?? [];
}

function listedVms(it: object): string[] {
  return (it as { virtual_machine_ids?: string[] }).virtual_machine_ids ?? [];
}

export function ruleResource<F extends Fields, Info extends ClusterRuleInfo>(
  kind: RuleKind<F, Info>,
): Domain["resources"][number] {
  function rulesIn(cluster: string, configuration: ClusterConfigInfoEx | undefined): Rule[] {
    const rules: ClusterRuleInfo[] = (configuration?.rule ?? []).filter((info) => isA(info, kind.apiType));
    return rules.map((info) => ({ id: `${cluster}:${info.key}`, name: info.name ?? "", info }));
  }

  /** A rule that an update had to make again has its old name and a new key. Any other namesake is someone else's. */
  async function find(
    { id, name }: { id: string; name: string | null },
    { vc, notes }: Context,
  ): Promise<Rule | undefined> {
    const [cluster] = splitId(id);
    const rules = rulesIn(cluster, await configurationOf(vc, cluster));
    return rules.find((rule) => rule.id === id) ?? (name && notes.remade ? rules.find(hasName(name)) : undefined);
  }

  async function save(
    it: Common,
    existing: ClusterRuleInfo | undefined,
    context: Context,
    stored: string[] = [],
  ): Promise<void> {
    const info = {
      ...(await kind.write(it as Values<F> & Common, context)),
      _type: kind.apiType,
      key: existing?.key,
      ruleUuid: existing?.ruleUuid,
      name: it.name,
      enabled: it.enabled,
      mandatory: it.mandatory ?? false,
      userCreated: true,
    } as SomeClusterRuleInfo;
    await admitMembers(context, VMS, existing && vmsIn(existing), vmsIn(info), stored);
    await reconfigure(it.compute_cluster_id, { rulesSpec: [{ operation: existing ? "edit" : "add", info }] }, context);
    forgetVmsBesides(listedVms(it), context);
  }

  function create(it: Common, context: Context): Promise<string> {
    const { compute_cluster_id: cluster, name } = it;
    const named = async (): Promise<Rule[]> => rulesIn(cluster, await requireConfiguration(context.vc, cluster));
    return createOnce({
      find: async () => (await named()).find(hasName(name))?.id,
      create: () => save(it, undefined, context).then(async () => pickNamed("rule", name, await named()).id),
      importId: () => namedImportId(context.vc, cluster, name),
    });
  }

  return resource<typeof commonFields>({
    type: kind.type,
    doc: kind.doc,
    privileges: ["Host.Inventory.EditCluster"],
    fields: { ...commonFields, ...kind.fields },
    validate: (config, report) => kind.validate?.(config as Draft<F>, report),
    async plan(plan, context) {
      await requireVCenter("A cluster rule", context);
      await checkNeeds("rule", plan, context, {
        compute_cluster_id: aCluster,
        ...kind.needs,
        name: free(
          async (name, vc, { compute_cluster_id: id }) =>
            rulesIn(id, await configurationOf(vc, id)).find(hasName(name))?.id,
        ),
      });
    },
    effects({ prior, planned }) {
      if (!planned) return [{ harm: "delete", target: prior && splitId(prior.id)[1] }];
      return memberEffects(prior && listedVms(prior), listedVms(planned));
    },
    async read(it, context) {
      const { notes, refreshing } = context;
      const rule = await find(it, context);
      if (refreshing) delete notes.remade;
      if (!rule) return undefined;
      const { id, name, info } = rule;
      const common = {
        compute_cluster_id: splitId(id)[0],
        enabled: info.enabled ?? false,
        mandatory: info.mandatory ?? false,
      };
      return { id, name, ...common, ...(await kind.read(info as Info, listedVms(it), context)) };
    },
    create,
    async update(it, prior, context) {
      const rule = await find(prior, context);
      // Replacing a rule's VMs earlier in the same apply can take the rule with them.
      await (rule ? save(it, rule.info, context, listedVms(prior)) : create(it, context));
      if (!rule) context.notes.remade = true;
    },
    async delete(it, context) {
      const rule = await find(it, context);
      if (!rule) return;
      const rulesSpec = [{ operation: "remove", removeKey: rule.info.key } as const];
      await unlessGone(reconfigure(it.compute_cluster_id, { rulesSpec }, context));
    },
    import: jsonImport({ compute_cluster_path: "/dc1/host/prod", name: "databases" }, async (keys, { vc }) => {
      const cluster = await clusterAt(vc, keys.compute_cluster_path);
      return pickNamed("rule of this kind", keys.name, rulesIn(cluster, await configurationOf(vc, cluster))).id;
    }),
  });
}
