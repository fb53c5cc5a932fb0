import type { Card } from "../../../../vsphere/vm/cards.ts";
import { adapterTypeOf, addressOfCard, sameMac } from "../../../../vsphere/vm/cards.ts";
import type { Network } from "../../../../vsphere/vm/networks.ts";
import { connectsTo } from "../../../../vsphere/vm/networks.ts";
import type { Intent } from "../../edit/edit.ts";
import { partnersOf, pick } from "../../edit/pairing.ts";
import type { Nic, NicView } from "./fields.ts";
import { pairNics } from "./fields.ts";

/** Finds each stored card on the server. A restore changes MAC addresses, and keys are reused. */
export function findCards(stored: Nic[], cards: Card[]): (Card | undefined)[] {
  return partnersOf(
    stored,
    cards,
    (nic, card) => nic.key === card.key && sameMac(nic.mac_address, card.macAddress),
    (nic, card) => sameMac(nic.mac_address, card.macAddress),
    (nic, card) => nic.key === card.key,
    (nic, card) => nic.device_address === addressOfCard(card),
  );
}

export interface BoundNic {
  wanted: Nic;
  prior: Nic | undefined;
  card: Card | undefined;
}

/** Each card as planned, as stored and as the server has it, and the cards to remove. */
export function bindNics(
  { wanted: { network_interface: nics }, prior, origin, releases, foreign }: Intent<NicView>,
  cards: Card[],
  networks: ReadonlyMap<string, Network>,
): { bound: BoundNic[]; dropped: Card[] } {
  if (!prior) {
    const isBrought = (card: Card): boolean => !foreign?.has(card.key);
    const partners = partnersOf(
      nics,
      cards,
      // The import has put the card that ovf_mapping names on this block's network.
      (nic, card) => nic.ovf_mapping && connectsTo(card, networks.get(nic.network_id)),
      (nic, card) => isBrought(card) && (nic.adapter_type === "sriov") === (adapterTypeOf(card) === "sriov"),
      (nic, card) => adapterTypeOf(card) === nic.adapter_type && connectsTo(card, networks.get(nic.network_id)),
    );
    const bound = nics.map((wanted, index) => ({ wanted, prior: undefined, card: partners[index] }));
    const spare = cards.filter((card) => isBrought(card) && !partners.includes(card));
    return { bound, dropped: nics.length === 0 && origin === "appliance" ? [] : spare };
  }
  const before = prior.network_interface;
  const stored = pick(before, pairNics(nics, before));
  const found = findCards(before, cards);
  const kept = stored.map((nic) => nic && found[before.indexOf(nic)]);
  // An apply that was cut short, or the user, may already have added the card that a new block describes.
  const made = partnersOf(
    nics,
    cards.filter((card) => !found.includes(card)),
    (nic, card, index) =>
      !kept[index] &&
      adapterTypeOf(card) === nic.adapter_type &&
      connectsTo(card, networks.get(nic.network_id)) &&
      (!nic.use_static_mac || sameMac(nic.mac_address, card.macAddress)),
  );
  const bound = nics.map((wanted, index) => ({
    wanted,
    prior: kept[index] && stored[index],
    card: kept[index] ?? made[index],
  }));
  const dropped = releases.nics ? [] : found.filter((card): card is Card => card !== undefined && !kept.includes(card));
  return { bound, dropped };
}
