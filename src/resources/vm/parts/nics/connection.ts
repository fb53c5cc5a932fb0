import { isKnown, UNKNOWN } from "../../../../schema/value.ts";
import type { Card } from "../../../../vsphere/vm/cards.ts";
import { liveCards } from "../../../../vsphere/vm/cards.ts";
import type { LiveVm } from "../../../../vsphere/vm/live-vm.ts";
import type { Nic, NicEdit, NicPlanning } from "./fields.ts";
import { findCards } from "./live.ts";

export function connectsAtStart(nic: Nic): boolean | null {
  return nic.start_connected ?? nic.connected;
}

/** A card that is to be disconnected is never on its network meanwhile. Connecting one waits until the VM runs. */
export function withConnection(card: Card, wanted: Nic): Card {
  const startConnected = connectsAtStart(wanted);
  if (startConnected === null || !card.connectable) return card;
  const isNew = card.key === 0;
  const connected = isNew
    ? (wanted.connected ?? startConnected)
    : card.connectable.connected && wanted.connected !== false;
  return { ...card, connectable: { ...card.connectable, startConnected, connected } };
}

/** A running VM's cards that lack the connection which their blocks ask for, with it. */
export function reconnectedCards({ wanted }: NicEdit, { devices, power }: LiveVm): Card[] {
  if (power !== "on") return [];
  return findCards(wanted.network_interface, liveCards(devices)).flatMap((card, index) => {
    const connected = wanted.network_interface[index]?.connected ?? null;
    if (!card?.connectable || connected === null || connected === card.connectable.connected) return [];
    return [{ ...card, connectable: { ...card.connectable, connected } }];
  });
}

/** Only the flags that are set are read. A VM that does not run has no connection to report. */
export function observeConnection({ connectable }: Card, { power }: LiveVm, stored: Nic | undefined): Partial<Nic> {
  if (!stored || !connectable) return {};
  return {
    ...(stored.start_connected !== null && { start_connected: connectable.startConnected }),
    ...(stored.connected !== null && power === "on" && { connected: connectable.connected }),
  };
}

export function planConnections({ planned, prior, releases, readdress }: NicPlanning): void {
  if (!prior) return;
  const nics = planned.network_interface;
  const networks = isKnown(nics) ? nics.map((nic) => nic.network_id) : [UNKNOWN];
  if (prior.network_interface.some((nic, index) => nic.network_id !== networks[index]) && !releases.nics) readdress();
  else if (networks.length > prior.network_interface.length) planned.guest_ip_addresses = UNKNOWN;
  // Compared strictly, since false is a request and null is none.
  const changes = (flag: "connected" | "start_connected"): boolean =>
    !isKnown(nics) ||
    nics.some((nic, index) => nic[flag] !== null && nic[flag] !== prior.network_interface[index]?.[flag]);
  if (changes("connected") || changes("start_connected")) readdress();
}
