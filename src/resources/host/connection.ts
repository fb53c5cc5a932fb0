/** Adding a host to vCenter, and reconnecting it. vCenter, not the provider, talks to the host. */
import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import { type Client, faultOf, isFault, type MoRef, moRef } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { createOnce } from "../shared/creation.ts";
import { propertiesOf } from "../shared/lookup.ts";
import type { Host } from "./host-fields.ts";

export function addHost(it: Host, context: Context): Promise<string> {
  return createOnce({
    find: () => findHost(context.vc, it.hostname),
    create: () => add(it, context).catch(explain),
    importId: (id) => id,
  });
}

export async function reconnect(host: MoRef, it: Host, { vc, signal }: Context): Promise<void> {
  await vc.task("ReconnectHost_Task", host, { cnxSpec: specOf(it) }, { signal }).catch(explain);
}

async function add(it: Host, { vc, signal }: Context): Promise<string> {
  const [spec, license] = [specOf(it), it.license ?? undefined];
  if (it.cluster) {
    await blaming("cluster", propertiesOf(vc, "ClusterComputeResource", it.cluster, ["name"]));
    const cluster = moRef("ClusterComputeResource", it.cluster);
    return (await vc.task("AddHost_Task", cluster, { spec, asConnected: it.connected, license }, { signal })).value;
  }
  const datacenter = await blaming("datacenter", propertiesOf(vc, "Datacenter", it.datacenter ?? "", ["hostFolder"]));
  const request = { spec, addConnected: it.connected, license };
  const added = await vc.task("AddStandaloneHost_Task", datacenter.hostFolder as MoRef, request, { signal });
  if (added.type === "HostSystem") return added.value;
  const [host] = (await propertiesOf(vc, "ComputeResource", added.value, ["host"])).host ?? [];
  if (!host) throw new Error(`vCenter made ${added.value}, but it holds no host.`);
  return host.value;
}

export async function findHost(vc: Client, hostname: string): Promise<string | undefined> {
  const hosts = await vc.list((await vc.about()).content.rootFolder, "HostSystem", ["name"], {
    tolerateForbidden: true,
  });
  return hosts.find(({ name }) => name?.toLowerCase() === hostname.toLowerCase())?.ref.value;
}

function specOf({ hostname, username, password, thumbprint, force }: Host): vim.HostConnectSpec {
  return {
    hostName: hostname,
    userName: username,
    password,
    sslThumbprint: thumbprint?.toUpperCase() || undefined,
    force,
  };
}

function explain(cause: unknown): never {
  const untrusted = faultOf(cause, "SSLVerifyFault");
  if (untrusted) {
    const detail = `the host's certificate has the thumbprint ${untrusted.thumbprint}. If that is the right host, set this value.`;
    throw new ArgumentError("thumbprint", detail, { cause });
  }
  if (isFault(cause, "InvalidLogin"))
    throw new ArgumentError("password", "the host refused this user and password.", { cause });
  const taken = faultOf(cause, "AlreadyBeingManaged");
  if (!taken) throw cause;
  throw new ArgumentError(
    "force",
    `the vCenter at ${taken.ipAddress} manages the host. Set force = true to take it over.`,
    { cause },
  );
}
