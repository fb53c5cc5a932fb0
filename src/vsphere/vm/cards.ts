import type * as vim from "../generated/vim.ts";
import { isA } from "../types.ts";

export const ADAPTER_TYPES = {
  e1000: "VirtualE1000",
  e1000e: "VirtualE1000e",
  sriov: "VirtualSriovEthernetCard",
  vmxnet3: "VirtualVmxnet3",
  vmxnet3vrdma: "VirtualVmxnet3Vrdma",
  pcnet32: "VirtualPCNet32",
  vmxnet2: "VirtualVmxnet2",
} as const;

export function sameMac(a: unknown, b: unknown): boolean {
  return typeof a === "string" && typeof b === "string" && a !== "" && a.toLowerCase() === b.toLowerCase();
}

export type Card = vim.VirtualEthernetCard;

/** In the order of `ethernet0`, `ethernet1`, …, with SR-IOV cards, whose units count down, last. */
export function liveCards(devices: readonly vim.VirtualDevice[]): Card[] {
  const cards = devices.filter((device) => isA(device, "VirtualEthernetCard")) as Card[];
  const rank = (card: Card): number => (adapterTypeOf(card) === "sriov" ? 1000 - unitOf(card) : unitOf(card));
  return cards.sort((a, b) => rank(a) - rank(b) || a.key - b.key);
}

function unitOf(card: Card): number {
  return card.unitNumber ?? 0;
}

export function adapterTypeOf(card: Card): string {
  return Object.entries(ADAPTER_TYPES).find(([, type]) => type === card._type)?.[0] ?? "unknown";
}

export function physicalFunctionOf(card: Card): string {
  return (card as vim.VirtualSriovEthernetCard).sriovBacking?.physicalFunctionBacking?.id ?? "";
}

export function addressOfCard(card: Card): string {
  return `pci:0:${unitOf(card)}`;
}

export function hasStaticMac({ addressType }: Card): boolean {
  return addressType?.toLowerCase() === "manual";
}
