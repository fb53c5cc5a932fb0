import { stringList } from "../../../schema/attributes.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { liveDisks } from "../disks/live.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { liveCards } from "../nics/live.ts";
import type { Planning } from "../planning.ts";
import { compareSlots } from "./slots.ts";

const TYPES = {
  disk: "VirtualMachineBootOptionsBootableDiskDevice",
  cdrom: "VirtualMachineBootOptionsBootableCdromDevice",
  network: "VirtualMachineBootOptionsBootableEthernetDevice",
  floppy: "VirtualMachineBootOptionsBootableFloppyDevice",
} as const;
type Kind = keyof typeof TYPES;
type Entry = NonNullable<vim.VirtualMachineBootOptions["bootOrder"]>[number];

export const bootOrderFields = {
  boot_order: stringList({
    doc: "What to boot from, in order: `disk` (the first disk), `cdrom`, `network` (the first card) or `floppy`. It acts at the next boot.",
    check: (kinds) => {
      const bad = kinds.find((kind, index) => !Object.hasOwn(TYPES, kind) || kinds.indexOf(kind) < index);
      if (bad === undefined) return undefined;
      return `must hold each of ${quoteAll(Object.keys(TYPES))} at most once, and cannot take ${JSON.stringify(bad)}`;
    },
  }),
};

export function planBootOrder({ planned, report, name }: Planning): void {
  if (!isKnown(planned.boot_order)) return;
  for (const [kind, block] of [
    ["disk", "disk"],
    ["network", "network_interface"],
  ] as const) {
    const devices = planned[block];
    if (!planned.boot_order?.includes(kind) || !isKnown(devices) || devices.length > 0) continue;
    report.error(`${name} has no ${kind} to boot from`, `Add a ${block} block, or edit boot_order.`, ["boot_order"]);
  }
}

export function observeBootOrder(config: vim.VirtualMachineConfigInfo, stored: string[] | null): string[] | undefined {
  if (!stored?.length) return undefined;
  const entries = config.bootOptions?.bootOrder ?? [];
  return entries.flatMap((entry) => Object.entries(TYPES).find(([, type]) => type === entry._type)?.[0] ?? []);
}

function entryOf(kind: Kind, { config, devices }: Machine): Entry {
  if (kind === "cdrom" || kind === "floppy") return { _type: TYPES[kind] };
  const disks = liveDisks(config).toSorted((a, b) => compareSlots(a.slot, b.slot));
  const deviceKey = kind === "disk" ? disks[0]?.device.key : liveCards(devices)[0]?.key;
  if (deviceKey === undefined) throw new ArgumentError("boot_order", `the VM has no ${kind}. Add one, or remove it.`);
  return { _type: TYPES[kind], deviceKey };
}

/** The order names devices by key, so it is set once they exist, and again when the first of a kind is another. */
export function bootOrderChange({ wanted, prior }: Job, machine: Machine): vim.VirtualMachineConfigSpec {
  if (!wanted.boot_order?.length && !prior?.boot_order?.length) return {};
  const bootOrder = (wanted.boot_order ?? []).map((kind) => entryOf(kind as Kind, machine));
  const summary = (entries: Entry[]): string =>
    entries.map((entry) => `${entry._type}:${"deviceKey" in entry ? entry.deviceKey : ""}`).join();
  if (summary(bootOrder) === summary(machine.config.bootOptions?.bootOrder ?? [])) return {};
  // An empty list would mean "unchanged". One entry of the base type clears the order, which is how govc does it.
  return { bootOptions: { bootOrder: bootOrder.length > 0 ? bootOrder : [{}] } };
}
