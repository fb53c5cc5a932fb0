import { posix } from "node:path";
import { bool, oneOf, string, stringList, stringSet } from "../../schema/attributes.ts";
import { changedArguments } from "../../schema/compare.ts";
import type { State } from "../../schema/definition.ts";
import { blaming } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import { isKnown, UNKNOWN } from "../../schema/value.ts";
import { type Client, isA, moRef } from "../../vsphere/index.ts";
import { type Context, resource } from "../define.ts";
import { each } from "../gate/gate.ts";
import { checkLabels } from "../inventory/tags-and-attributes.ts";
import { createOnce } from "../shared/creation.ts";
import { lookUp, namesOf } from "../shared/lookup.ts";
import { dropped, markDeclared, markImported, stillThere, without } from "../shared/members.ts";
import { storedName } from "../shared/placement.ts";
import { refuseIfHolding } from "../shared/removal.ts";
import { DATASTORE } from "./datastore-lookup.ts";
import { planDatastore } from "./datastore-plan.ts";
import {
  arrangeDatastore,
  containerFor,
  DATASTORE_PROPERTIES,
  datastoreEffects,
  datastoreFields,
  datastoreOn,
  datastoreSystemOf,
  observeDatastore,
  removeDatastore,
} from "./datastores.ts";

const namesAHost = (hosts: string[]): string | undefined => (hosts.length > 0 ? undefined : "must name a host");

const spellHosts = (hosts: string[]): string => String(hosts.map((host) => String(host).toLowerCase()).sort());

const fields = {
  ...datastoreFields,
  host_system_ids: stringSet({
    doc: "The hosts that mount it. Mounts that others add are left alone.",
    required: true,
    check: namesAHost,
  }),
  type: oneOf(["NFS", "NFS41"], { doc: "NFS version 3 or 4.1.", default: "NFS", change: "replace" }),
  remote_hosts: stringList({
    doc: "The addresses of the NFS server. Only `NFS41` takes more than one.",
    required: true,
    change: "replace",
    check: namesAHost,
    same: (a, b) => spellHosts(a) === spellHosts(b),
  }),
  remote_path: string({
    doc: "The exported path.",
    required: true,
    change: "replace",
    same: (a, b) => posix.normalize(`/${a}/`) === posix.normalize(`/${b}/`),
  }),
  access_mode: oneOf(["readWrite", "readOnly"], {
    doc: "How hosts mount it.",
    default: "readWrite",
    change: "replace",
  }),
  security_type: oneOf(["AUTH_SYS", "SEC_KRB5", "SEC_KRB5I"], {
    doc: "How hosts authenticate to an `NFS41` server.",
    inherited: true,
    change: "replace",
  }),
  protocol_endpoint: bool({ doc: "Whether it is a protocol endpoint of virtual volumes.", computed: true }),
};

export const nasDatastore = resource({
  type: "vsphere_nas_datastore",
  doc: "An NFS export, mounted on hosts as a datastore. Destroying it unmounts it and leaves its files.",
  privileges: ["Host.Config.Storage"],
  privilegesIf: { "it is renamed": ["Datastore.Rename"] },
  fields,
  async plan(plan, context) {
    const { planned, prior } = plan;
    if (planned.type === "NFS" && isKnown(planned.remote_hosts) && planned.remote_hosts.length > 1) {
      const detail = 'NFS version 3 takes one address. Keep one, or set type = "NFS41".';
      context.report.error("Invalid remote_hosts", detail, ["remote_hosts"]);
    }
    if (prior && changedArguments(fields, planned, prior).includes("host_system_ids")) {
      planned.multiple_host_access = UNKNOWN;
    }
    await checkLabels(planned, context);
    const hosts = isKnown(planned.host_system_ids) ? planned.host_system_ids : [];
    const ids = hosts.filter((host) => isKnown(host) && !prior?.host_system_ids.includes(host));
    await planDatastore(plan, { argument: "host_system_ids", ids }, context);
  },
  async read(it, { vc }) {
    const live = await vc.read("Datastore", it.id, DATASTORE_PROPERTIES);
    if (!live) return undefined;
    const nas = isA(live.info, "NasDatastoreInfo") ? live.info.nas : undefined;
    if (!nas) throw new Error(`${it.id} is not an NFS datastore.`);
    // An import has no list of hosts yet, and takes them all.
    const mounts = (live.host ?? []).filter(({ key }) => it.host_system_ids?.includes(key.value) ?? true);
    return {
      ...(await observeDatastore(vc, it, live)),
      host_system_ids: mounts.map(({ key }) => key.value),
      access_mode: mounts[0]?.mountInfo.accessMode,
      type: nas.type,
      remote_hosts: nas.remoteHostNames?.length ? nas.remoteHostNames : [nas.remoteHost],
      remote_path: nas.remotePath,
      security_type: nas.securityType,
      protocol_endpoint: nas.protocolEndpoint ?? false,
    };
  },
  async create(it, context) {
    const { vc } = context;
    const [first = "", ...others] = it.host_system_ids;
    const find = (): Promise<string | undefined> => blaming("host_system_ids", datastoreOn(vc, first, it.name));
    const create = async (): Promise<string> => {
      await containerFor(vc, it, moRef("HostSystem", first));
      return mount(vc, it, first);
    };
    const id = await createOnce({ find, create, importId: (id) => id });
    context.checkpoint({ id });
    context.gate.made(id);
    await mountOn(others, { ...it, id }, context);
    await arrangeDatastore({ ...it, id }, null, context);
    return id;
  },
  async update(it, prior, context) {
    // So that a failure halfway still records every mount that is ours.
    context.checkpoint({ id: it.id, host_system_ids: [...new Set([...prior.host_system_ids, ...it.host_system_ids])] });
    await arrangeDatastore(it, prior, context);
    const mounted = await mountsOf(context.vc, it.id);
    // Mounting comes first, because the datastore goes with its last mount.
    await mountOn(
      it.host_system_ids.filter((host) => !mounted.includes(host)),
      it,
      context,
    );
    const leaving = dropped("mounts", stillThere(prior.host_system_ids, mounted), it.host_system_ids, context);
    for (const host of leaving) await blaming("host_system_ids", removeDatastore(it.id, host, context));
    context.checkpoint({ id: it.id, host_system_ids: it.host_system_ids });
    markDeclared(context);
  },
  effects(change) {
    const { prior, planned } = change;
    // The call that unmounts it from one host is the one that removes it.
    const unmounts = prior && planned && without(prior.host_system_ids, planned.host_system_ids).length > 0;
    return [...datastoreEffects(change), ...each("delete", unmounts ? [prior.id] : [])];
  },
  async delete(it, context) {
    const mounted = await mountsOf(context.vc, it.id);
    const ours = mounted.filter((host) => it.host_system_ids.includes(host));
    if (ours.length === mounted.length) {
      const live = await context.vc.read("Datastore", it.id, ["vm"]);
      refuseIfHolding(await namesOf(context.vc, live?.vm), "would become inaccessible");
    } else {
      context.report.warn(`The datastore "${it.name}" remains`, "Hosts outside host_system_ids still mount it.");
    }
    for (const host of ours) await removeDatastore(it.id, host, context);
  },
  import: {
    syntax: "datastore-12",
    async find(name, context) {
      markImported(context);
      return (await lookUp(context.vc, DATASTORE, { name })).value;
    },
  },
});

async function mountsOf(vc: Client, id: string): Promise<string[]> {
  return (await vc.read("Datastore", id, ["host"]))?.host?.map(({ key }) => key.value) ?? [];
}

async function mount(vc: Client, it: Values<typeof fields>, hostId: string): Promise<string> {
  const spec = {
    localPath: storedName(it.name),
    type: it.type,
    remoteHost: it.remote_hosts[0] ?? "",
    remoteHostNames: it.remote_hosts,
    remotePath: it.remote_path,
    accessMode: it.access_mode,
    securityType: it.security_type ?? undefined,
  };
  return (await vc.call("CreateNasDatastore", await datastoreSystemOf(vc, hostId), { spec })).value;
}

async function mountOn(hostIds: string[], it: State<typeof fields>, context: Context): Promise<void> {
  for (const hostId of hostIds) {
    const id = await blaming("host_system_ids", mount(context.vc, it, hostId));
    if (id === it.id) continue;
    context.gate.made(id);
    await removeDatastore(id, hostId, context);
    throw new Error(`The host ${hostId} saw the export as another datastore. All hosts must be in one datacenter.`);
  }
}
