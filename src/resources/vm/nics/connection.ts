import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import type { Planning } from "../planning.ts";
import type { Nic } from "./fields.ts";
import { type Card, findCards, liveCards } from "./live.ts";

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

/** The edits that give a running VM's cards the connection that their blocks ask for. */
export function connectionChanges({ wanted }: Job, { devices, power }: Machine): vim.VirtualDeviceConfigSpec[] {
  if (power !== "on") return [];
  return findCards(wanted.network_interface, liveCards(devices)).flatMap((card, index) => {
    const connected = wanted.network_interface[index]?.connected ?? null;
    if (!card?.connectable || connected === null || connected === card.connectable.connected) return [];
    return [{ operation: "edit", device: { ...card, connectable: { ...card.connectable, connected } } }];
  });
}

/** Only the flags that are set are read. A VM that does not run has no connection to report. */
export function observeConnection({ connectable }: Card, { power }: Machine, stored: Nic | undefined): Partial<Nic> {
  if (!stored || !connectable) return {};
  return {
    ...(stored.start_connected !== null && { start_connected: connectable.startConnected }),
    ...(stored.connected !== null && power === "on" && { connected: connectable.connected }),
  };
}

export function planConnections({ planned: { network_interface: nics }, prior, readdress }: Planning): void {
  if (!prior) return;
  // Compared strictly, since false is a request and null is none.
  const changes = (flag: "connected" | "start_connected"): boolean =>
    !isKnown(nics) ||
    nics.some((nic, index) => nic[flag] !== null && nic[flag] !== prior.network_interface[index]?.[flag]);
  if (changes("connected") || changes("start_connected")) readdress();
}

/** Each card's addresses are unknown whenever the guest's are. */
export function planCardAddresses({ config, planned }: Planning): void {
  const { network_interface: nics } = planned;
  if (isKnown(planned.guest_ip_addresses) || !isKnown(nics) || !isKnown(config.network_interface)) return;
  if (config.network_interface.length > 0)
    planned.network_interface = nics.map((nic) => ({ ...nic, ip_addresses: UNKNOWN }));
}
