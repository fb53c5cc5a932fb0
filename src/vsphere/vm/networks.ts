import type * as vim from "../generated/vim.ts";
import { type Client, isA, type MoRef } from "../index.ts";
import { unescapeName } from "../inventory.ts";

/** A network, and the backing that connects a card to it. */
export interface Network {
  ref: MoRef;
  backing:
    | vim.VirtualEthernetCardNetworkBackingInfo
    | vim.VirtualEthernetCardDistributedVirtualPortBackingInfo
    | vim.VirtualEthernetCardOpaqueNetworkBackingInfo;
}

type Reader = (vc: Client, id: string) => Promise<Network | undefined>;

const readStandard: Reader = async (vc, id) => {
  const network = await vc.read("Network", id, ["name"]);
  if (!network) return undefined;
  const ref = { type: "Network", value: id };
  const deviceName = unescapeName(network.name ?? "");
  return { ref, backing: { _type: "VirtualEthernetCardNetworkBackingInfo", deviceName, network: ref } };
};

const readDistributed: Reader = async (vc, id) => {
  const group = await vc.read("DistributedVirtualPortgroup", id, ["key", "config.distributedVirtualSwitch"]);
  const switchRef = group?.["config.distributedVirtualSwitch"];
  if (!switchRef) return undefined;
  const switchUuid =
    (await vc.read(switchRef.type as "DistributedVirtualSwitch", switchRef.value, ["uuid"]))?.uuid ?? "";
  const port = { switchUuid, portgroupKey: group.key };
  return {
    ref: { type: "DistributedVirtualPortgroup", value: id },
    backing: { _type: "VirtualEthernetCardDistributedVirtualPortBackingInfo", port },
  };
};

const readOpaque: Reader = async (vc, id) => {
  const summary = (await vc.read("OpaqueNetwork", id, ["summary"]))?.summary;
  if (!summary || !isA(summary, "OpaqueNetworkSummary")) return undefined;
  const { opaqueNetworkId, opaqueNetworkType } = summary;
  return {
    ref: { type: "OpaqueNetwork", value: id },
    backing: { _type: "VirtualEthernetCardOpaqueNetworkBackingInfo", opaqueNetworkId, opaqueNetworkType },
  };
};

/** The id of a `vsphere_host_port_group` names the standard network that the group makes. */
const readHostPortGroup: Reader = async (vc, id) => {
  const [, hostId = "", name] = /^tf-HostPortGroup:([^:]+):(.*)$/s.exec(id) ?? [];
  const host = await vc.read("HostSystem", hostId, ["network"]);
  const standard = (host?.network ?? []).filter(({ type }) => type === "Network");
  const networks = await Promise.all(standard.map(({ value }) => readStandard(vc, value)));
  return networks.find((network) => identityOf(network?.backing) === `standard:${name}`);
};

/** An id does not state its type, though its form nearly always tells. */
function readersFor(id: string): Reader[] {
  if (id.startsWith("tf-HostPortGroup:")) return [readHostPortGroup];
  if (/^(network-\d|HaNetwork-)/.test(id)) return [readStandard, readOpaque];
  // The base type comes last, because a server answers for it with any kind of network.
  return id.startsWith("network-o") ? [readOpaque] : [readDistributed, readOpaque, readStandard];
}

export function networkById(vc: Client, id: string): Promise<Network | undefined> {
  return vc.layout(`network:${id}`, async () => {
    for (const read of readersFor(id)) {
      const network = await read(vc, id);
      if (network) return network;
    }
    return undefined;
  });
}

function identityOf(backing: vim.VirtualDeviceBackingInfo | undefined): string | undefined {
  if (!backing) return undefined;
  if (isA(backing, "VirtualEthernetCardNetworkBackingInfo")) return `standard:${backing.deviceName}`;
  if (isA(backing, "VirtualEthernetCardOpaqueNetworkBackingInfo")) return `opaque:${backing.opaqueNetworkId}`;
  if (!isA(backing, "VirtualEthernetCardDistributedVirtualPortBackingInfo")) return undefined;
  return `distributed:${backing.port.switchUuid}:${backing.port.portgroupKey}`;
}

export function connectsTo(card: vim.VirtualEthernetCard, network: Network | undefined): boolean {
  return network !== undefined && identityOf(card.backing) === identityOf(network.backing);
}

/** The id of a card's network, or `""` when that network was deleted. `vmNetworks` are those that the VM lists. */
export async function networkIdOf(
  vc: Client,
  card: vim.VirtualEthernetCard,
  storedId: string | undefined,
  vmNetworks: MoRef[],
): Promise<string> {
  const { network, port } = (card.backing ?? {}) as { network?: MoRef; port?: { portgroupKey?: string } };
  // A port group's key is its id, unless the switch was restored or imported.
  const likely = network?.value ?? port?.portgroupKey;
  const listed = network !== undefined || vmNetworks.some(({ value }) => value === likely);
  if (likely && listed && (storedId ?? likely) === likely) return likely;
  const candidates = new Set([storedId, likely, ...vmNetworks.map(({ value }) => value)]);
  for (const id of candidates) if (id && connectsTo(card, await networkById(vc, id))) return id;
  return network?.value ?? "";
}
