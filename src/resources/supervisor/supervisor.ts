import { changedArguments } from "../../schema/compare.ts";
import type { State } from "../../schema/definition.ts";
import type { Observed, Values } from "../../schema/fields.ts";
import { toApi } from "../../schema/mapping.ts";
import { isKnown, isWhollyKnown } from "../../schema/value.ts";
import { type Context, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { requireSwitch } from "../network/distributed/switches.ts";
import { createOnce, finishCreation } from "../shared/creation.ts";
import { isImported, markDeclared, markImported, stillThere, without } from "../shared/members.ts";
import { anObject, checkNeeds } from "../shared/needs.ts";
import { requireRelease } from "../shared/requirements.ts";
import {
  type Cidr,
  CLUSTERS,
  type ClusterInfo,
  disable,
  findCluster,
  type NamespaceSummary,
  refuseIfHoldingNamespaces,
  SUPERVISOR_MINUTES,
} from "./clusters.ts";
import {
  deleteNamespace,
  findNamespace,
  NAMESPACES,
  namespaceReady,
  offersOf,
  ownVmService,
  requireOffers,
  updateNamespace,
  vmServiceSpec,
  vmServiceUpdate,
} from "./namespaces.ts";
import { at, fetchObject, REPEATABLE, requirePolicy, untilGone, untilRunning, type Wait } from "./service.ts";
import { fields, fixedFields, rangeFields, settingFields } from "./supervisor-fields.ts";

type Supervisor = State<typeof fields>;
type Namespaces = Supervisor["namespace"];

const RANGES = Object.keys(rangeFields) as (keyof typeof rangeFields)[];
const REBUILD = "To rebuild the Supervisor, and lose its workloads, run `terraform taint` on it first.";

export const supervisor = resource({
  type: "vsphere_supervisor",
  doc: "Enables a Supervisor on a cluster with NSX networking. One that holds namespaces of others cannot be destroyed.",
  privileges: ["Namespaces.Manage"],
  privilegesIf: { "the plan is to check the storage policies": ["StorageProfile.View"] },
  fields,
  validate({ namespace }, report) {
    const names = (isKnown(namespace) ? namespace : []).map(({ name }) => name).filter(isKnown);
    const repeated = names.find((name, index) => names.indexOf(name) !== index);
    if (repeated) report.error("Repeated namespace", `Two blocks name ${repeated}. Merge them.`, ["namespace"]);
  },
  async plan(plan, context) {
    const { planned, prior } = plan;
    await requireRelease("A Supervisor", "7.0", context);
    await checkNeeds("Supervisor", plan, context, {
      cluster: anObject("ClusterComputeResource"),
      dvs_uuid: (uuid, vc) => requireSwitch(vc, uuid),
      storage_policy: requirePolicy,
      content_library: (id, vc) => requireOffers({ content_libraries: [id] }, vc),
      namespace: requireOffers,
    });
    if (!prior) return;
    const refuse = (name: string, why: string): void => context.report.error(why, REBUILD, [name]);
    // An unknown value is judged during apply, when Terraform plans again.
    for (const name of changedArguments(fixedFields, planned, prior).filter((it) => isWhollyKnown(planned[it]))) {
      refuse(name, `vSphere cannot change a Supervisor's ${name}`);
    }
    for (const name of RANGES.filter((it) => isWhollyKnown(planned[it]))) {
      const [lost] = without(prior[name].map(textOf), (planned[name] as Cidr[]).map(textOf));
      if (lost) refuse(name, `vSphere cannot take ${lost} out of a Supervisor's ${name}`);
    }
  },
  effects({ prior, planned }) {
    const ofNamespaces = (prior?.namespace ?? []).flatMap((stored) => {
      const kept = planned?.namespace.find(named(stored.name));
      return kept ? each("detach", without(offersOf(stored), offersOf(kept))) : each("delete", [stored.name]);
    });
    return [...ofNamespaces, ...each("delete", planned ? [] : [prior?.id])];
  },
  async read(it, { vc }) {
    const info = await findCluster(vc, it.id);
    if (!info) return undefined;
    const namespaces = it.namespace.map(async (stored) => {
      const live = await findNamespace(vc, stored.name);
      return live ? [{ name: stored.name, ...ownVmService(stored, live) }] : [];
    });
    // A setting that a release no longer reports keeps its stored value.
    const settings = Object.entries(settingFields).map(([name, { api }]) => [name, api?.read(info as never)]);
    const ranges = RANGES.map((name) => {
      const kept = stillThere(it[name].map(textOf), liveRanges(info, name).map(textOf));
      return [name, it[name].filter((cidr) => kept.includes(textOf(cidr)))];
    });
    return { ...Object.fromEntries([...settings, ...ranges]), namespace: (await Promise.all(namespaces)).flat() };
  },
  async create(it, context) {
    const { vc, checkpoint } = context;
    const id = await createOnce({
      find: async () => (await findCluster(vc, it.cluster)) && it.cluster,
      create: () => vc.rest.post(`${at(CLUSTERS, it.cluster)}?action=enable`, enableSpec(it)).then(() => it.cluster),
      importId: () => it.cluster,
    });
    checkpoint({ id, namespace: [] });
    await finishCreation(id, context, () => untilRunning(waitFor(id, context), context));
    try {
      context.signal.throwIfAborted();
      await writeNamespaces(id, it.namespace, [], context);
    } catch (error) {
      // An error would taint the Supervisor, and the next apply would spend an hour rebuilding it.
      context.report.warn(`Not every namespace of ${id} was made`, `${error}\n\nThe next apply tries again.`);
    }
    return id;
  },
  async update(it, prior, context) {
    const { vc } = context;
    const spec = updateSpec(it, prior, await findCluster(vc, it.id));
    if (Object.keys(spec).length > 0) {
      await vc.rest.patch(at(CLUSTERS, it.id), spec, REPEATABLE);
      await untilRunning(waitFor(it.id, context), context);
    }
    await writeNamespaces(it.id, it.namespace, prior.namespace, context);
    markDeclared(context);
  },
  async delete({ id, namespace }, context) {
    const info = await findCluster(context.vc, id);
    if (info && info.config_status !== "REMOVING") {
      const all = (await fetchObject<NamespaceSummary[]>(context.vc, NAMESPACES)) ?? [];
      const others = all.filter((it) => it.cluster === id && !namespace.some(named(it.namespace)));
      await refuseIfHoldingNamespaces(context.vc, id, others);
      for (const { name } of namespace) await deleteNamespace(name, context);
      await disable(id, context);
    }
    await untilGone(waitFor(id, context), context);
  },
  import: {
    syntax: "domain-c8",
    async find(id, context) {
      const info = await findCluster(context.vc, id);
      if (!info) throw new Error("No cluster with this id has a Supervisor. An import id looks like domain-c8");
      markImported(context);
      return { id, cluster: id, ...networksOf(info) };
    },
  },
});

function textOf({ address, prefix }: Cidr): string {
  return `${address}/${prefix}`;
}

function named(name: string): (block: { name: string }) => boolean {
  return (block) => block.name === name;
}

function liveRanges(info: ClusterInfo | undefined, name: keyof typeof rangeFields): Cidr[] {
  return info?.ncp_cluster_network_info?.[`${name}s`] ?? [];
}

function waitFor(id: string, { vc }: Context): Wait {
  return { subject: `The Supervisor on ${id}`, minutes: SUPERVISOR_MINUTES, look: () => findCluster(vc, id) };
}

function networksOf(info: ClusterInfo): Observed<typeof fields> {
  const { ncp_cluster_network_info: nsx, master_management_network: management } = info;
  if (!nsx || !management?.address_range) {
    throw new Error("It does not use NSX with a static management range. Import it as a vsphere_supervisor_v2.");
  }
  return {
    dvs_uuid: nsx.cluster_distributed_switch,
    edge_cluster: nsx.nsx_edge_cluster,
    service_cidr: [info.service_cidr],
    management_network: [{ network: management.network, ...management.address_range }],
    ...Object.fromEntries(RANGES.map((name) => [name, liveRanges(info, name)])),
  };
}

function storageSpec(policy: string): object {
  return { ephemeral_storage_policy: policy, image_storage: { storage_policy: policy } };
}

function enableSpec(it: Values<typeof fields>): object {
  const [management] = it.management_network.map(({ network, ...address_range }) => ({ network, address_range }));
  return {
    ...toApi<object>(settingFields, it),
    ...storageSpec(it.storage_policy),
    network_provider: "NSXT_CONTAINER_PLUGIN",
    service_cidr: it.service_cidr[0],
    master_management_network: { mode: "STATICRANGE", ...management },
    ncp_cluster_network_spec: {
      cluster_distributed_switch: it.dvs_uuid,
      nsx_edge_cluster: it.edge_cluster,
      ...Object.fromEntries(RANGES.map((name) => [`${name}s`, it[name]])),
    },
  };
}

function updateSpec(it: Supervisor, prior: Supervisor, info: ClusterInfo | undefined): object {
  const grown = RANGES.flatMap((name) => {
    const live = liveRanges(info, name);
    const added = it[name].filter((cidr) => !live.map(textOf).includes(textOf(cidr)));
    return added.length > 0 ? [[`${name}s`, [...live, ...added]]] : [];
  });
  return {
    ...toApi<object>(settingFields, it, prior),
    ...(it.storage_policy !== prior.storage_policy && storageSpec(it.storage_policy)),
    ...(grown.length > 0 && { ncp_cluster_network_spec: Object.fromEntries(grown) }),
  };
}

async function writeNamespaces(
  cluster: string,
  wanted: Namespaces,
  prior: Namespaces,
  context: Context & { checkpoint(values: { id: string; namespace: Namespaces }): void },
): Promise<void> {
  const { vc } = context;
  let owned = prior;
  const record = (name: string, block: Namespaces): void => {
    owned = [...owned.filter((other) => other.name !== name), ...block];
    context.checkpoint({ id: cluster, namespace: owned });
  };
  for (const block of wanted) {
    const { name } = block;
    const [stored, live] = [prior.find(named(name)), await findNamespace(vc, name)];
    // An import lists no namespaces, so the first apply after it takes over those that are declared.
    if (live && (stored || (isImported(context) && live.cluster === cluster))) {
      const services = { wanted: block, prior: stored, live: live.vm_service_spec };
      await updateNamespace(name, { vm_service_spec: vmServiceUpdate(name, services, context) }, live, context);
      record(name, [block]);
      continue;
    }
    if (live) throw new Error(`A namespace named ${name} already exists. Import it as a vsphere_namespace instead.`);
    const spec = { namespace: name, cluster, vm_service_spec: vmServiceSpec(block) };
    await createOnce({
      find: async () => (await findNamespace(vc, name)) && name,
      create: () => vc.rest.post(NAMESPACES, spec).then(() => name),
      importId: () => name,
    });
    record(name, [block]);
    await namespaceReady(name, context);
  }
  for (const { name } of prior.filter((stored) => !wanted.some(named(stored.name)))) {
    await deleteNamespace(name, context);
    record(name, []);
  }
}
