import { block, int, objects, string, stringList } from "../../schema/attributes.ts";
import { ArgumentError } from "../../schema/diagnostics.ts";
import { isKnown } from "../../schema/value.ts";
import type { Client } from "../../vsphere/index.ts";
import { dataSource, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce, finishCreation } from "../shared/creation.ts";
import { dropped, markDeclared, markImported, merged, sameMembers, stillThere, without } from "../shared/members.ts";
import { checkNeeds, free } from "../shared/needs.ts";
import { requireRelease } from "../shared/requirements.ts";
import { dnsLabel } from "./checks.ts";
import {
  deleteNamespace,
  NAMESPACES,
  type Namespace,
  namespaceReady,
  offersOf,
  ownVmService,
  policiesOf,
  requireOffers,
  updateNamespace,
  vmServiceFields,
  vmServiceSpec,
  vmServiceUpdate,
} from "./namespaces.ts";
import { at, fetchObject, requirePolicy } from "./service.ts";
import { summaryOf } from "./supervisor-v2.ts";

const FEATURE = "A namespace that names its Supervisor";

const fields = {
  name: string({ doc: "The namespace's name.", required: true, change: "replace", check: dnsLabel }),
  supervisor: string({ doc: "The id of its Supervisor.", required: true, change: "replace", check: notBlank }),
  storage_policies: stringList({
    doc: "The ids of storage policies that its volumes may use.",
    privilegesIf: { "the plan is to check the storage policies": ["StorageProfile.View"] },
    same: sameMembers,
  }),
  vm_service: block({ doc: "What its VMs may be made of. At most one.", fields: vmServiceFields }),
};

export const namespace = resource({
  type: "vsphere_namespace",
  doc: "A vSphere Namespace. Policies, classes and libraries that others add are left alone. One that uses memory or storage cannot be destroyed.",
  privileges: ["Namespaces.Configure"],
  fields,
  validate({ vm_service }, report) {
    if (isKnown(vm_service) && vm_service.length > 1) {
      report.error("Too many vm_service blocks", "A namespace has one VM service. Merge the blocks.", [
        "vm_service",
        1,
      ]);
    }
  },
  async plan(plan, context) {
    await requireRelease(FEATURE, "8.0", context);
    await checkNeeds("namespace", plan, context, {
      async supervisor(id, vc) {
        if (!(await summaryOf(vc, id))) throw new Error(`No Supervisor has the id ${JSON.stringify(id)}.`);
      },
      name: free(async (name, vc) => (await find(vc, name)) && name),
      storage_policies: requirePolicy,
      vm_service: requireOffers,
    });
  },
  effects({ prior, planned }) {
    if (!planned) return each("delete", [prior?.id]);
    return each("detach", [
      ...without(prior?.storage_policies, planned.storage_policies),
      ...without(offersOf(prior?.vm_service[0]), offersOf(planned.vm_service[0])),
    ]);
  },
  async read({ id, storage_policies, vm_service }, { vc }) {
    const live = await find(vc, id);
    if (!live) return undefined;
    return {
      supervisor: live.supervisor,
      storage_policies: stillThere(storage_policies, policiesOf(live)),
      vm_service: vm_service.map((stored) => ownVmService(stored, live)),
    };
  },
  async create({ name, supervisor, storage_policies, vm_service: [service] }, context) {
    const spec = {
      namespace: name,
      supervisor,
      storage_specs: storage_policies?.map((policy) => ({ policy })),
      vm_service_spec: service && vmServiceSpec(service),
    };
    const id = await createOnce({
      find: async () => (await find(context.vc, name)) && name,
      create: () => context.vc.rest.post(`${NAMESPACES}/v2`, spec).then(() => name),
      importId: () => name,
    });
    return finishCreation(id, context, () => namespaceReady(id, context));
  },
  async update({ id, storage_policies, vm_service }, prior, context) {
    const live = await requireNamespace(context.vc, id);
    const removed = dropped(
      `storage_policies of the namespace ${id}`,
      prior.storage_policies,
      storage_policies,
      context,
    );
    const policies = merged(policiesOf(live), storage_policies, removed);
    // A policy that stays keeps the limit that someone gave it.
    const storage = policies.map((policy) => live.storage_specs?.find((it) => it.policy === policy) ?? { policy });
    const services = { wanted: vm_service[0], prior: prior.vm_service[0], live: live.vm_service_spec };
    const spec = {
      storage_specs: sameMembers(policies, policiesOf(live)) ? undefined : storage,
      vm_service_spec: vmServiceUpdate(id, services, context),
    };
    await updateNamespace(id, spec, live, context);
    markDeclared(context);
  },
  delete: ({ id }, context) => deleteNamespace(id, context),
  import: {
    syntax: "payments",
    async find(name, context) {
      const live = await requireNamespace(context.vc, name);
      const service = vmServiceSpec(live.vm_service_spec ?? {});
      markImported(context);
      const vm_service = service.content_libraries?.length || service.vm_classes?.length ? [service] : [];
      return { id: name, name, storage_policies: policiesOf(live), vm_service };
    },
  },
});

export const namespaceLookup = dataSource({
  type: "vsphere_namespace",
  doc: "Finds a vSphere Namespace by name.",
  fields: {
    name: fields.name,
    supervisor: string({ doc: "The id of its Supervisor.", computed: true }),
    config_status: string({ doc: "`CONFIGURING`, `RUNNING`, `ERROR` or `REMOVING`.", computed: true }),
    cpu_usage: int({ doc: "CPU in use, in MHz.", computed: true }),
    memory_usage: int({ doc: "Memory in use, in MiB.", computed: true }),
    storage_usage: int({ doc: "Storage in use, in MiB.", computed: true }),
    storage_policies: stringList({ doc: "The ids of its storage policies.", computed: true }),
    vm_service: objects("list", { doc: "What its VMs may be made of.", fields: vmServiceFields }),
  },
  async read({ name }, context) {
    await requireRelease(FEATURE, "8.0", context);
    const live = await requireNamespace(context.vc, name);
    return {
      id: name,
      supervisor: live.supervisor,
      config_status: live.config_status,
      cpu_usage: live.stats?.cpu_used,
      memory_usage: live.stats?.memory_used,
      storage_usage: live.stats?.storage_used,
      storage_policies: policiesOf(live),
      vm_service: [vmServiceSpec(live.vm_service_spec ?? {})],
    };
  },
});

function find(vc: Client, name: string): Promise<Namespace | undefined> {
  return fetchObject(vc, at(`${NAMESPACES}/v2`, name));
}

async function requireNamespace(vc: Client, name: string): Promise<Namespace> {
  const live = await find(vc, name);
  if (!live) throw new ArgumentError("name", `No namespace is named ${JSON.stringify(name)}.`);
  return live;
}
