import type { Observed } from "../../../../schema/fields.ts";
import type { Client } from "../../../../vsphere/index.ts";
import { addressesOfCard } from "../../../../vsphere/vm/addresses.ts";
import type { Card } from "../../../../vsphere/vm/cards.ts";
import {
  adapterTypeOf,
  addressOfCard,
  hasStaticMac,
  liveCards,
  physicalFunctionOf,
} from "../../../../vsphere/vm/cards.ts";
import type { LiveVm } from "../../../../vsphere/vm/live-vm.ts";
import { networkIdOf } from "../../../../vsphere/vm/networks.ts";
import { observedCount } from "../../../shared/shares.ts";
import { observeConnection } from "./connection.ts";
import type { Nic, nicFields } from "./fields.ts";
import { findCards } from "./live.ts";

type ObservedNic = Observed<typeof nicFields>;

/** The stored cards that still exist. Cards that someone else added never enter state. */
export function observeNics(vc: Client, machine: LiveVm, stored: Nic[]): Promise<ObservedNic[]> {
  const cards = findCards(stored, liveCards(machine.devices));
  return Promise.all(cards.flatMap((card, index) => (card ? [describeCard(vc, machine, card, stored[index])] : [])));
}

export function takeOverNics(vc: Client, machine: LiveVm): Promise<ObservedNic[]> {
  return Promise.all(liveCards(machine.devices).map((card) => describeCard(vc, machine, card)));
}

async function describeCard(vc: Client, machine: LiveVm, card: Card, stored?: Nic): Promise<ObservedNic> {
  // An SR-IOV card bypasses the host's bandwidth controls.
  const allocation = adapterTypeOf(card) === "sriov" ? undefined : card.resourceAllocation;
  return {
    ...stored,
    network_id: await networkIdOf(vc, card, stored?.network_id, machine.networks),
    adapter_type: adapterTypeOf(card),
    // Unpinning an address that someone else pinned would change it.
    use_static_mac: hasStaticMac(card) && Boolean(card.macAddress) && stored?.use_static_mac !== false,
    mac_address: card.macAddress ?? "",
    physical_function: physicalFunctionOf(card),
    bandwidth_limit: allocation?.limit ?? -1,
    bandwidth_reservation: allocation?.reservation ?? 0,
    bandwidth_share_level: allocation?.share.level ?? "normal",
    bandwidth_share_count: observedCount(allocation?.share, stored?.bandwidth_share_count),
    external_port_id: card.externalId ?? "",
    ...observeConnection(card, machine, stored),
    ip_addresses: addressesOfCard(machine.guest, card.key),
    key: card.key,
    device_address: addressOfCard(card),
  };
}
