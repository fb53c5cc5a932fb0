import { stringList } from "../../../schema/attributes.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type { Values } from "../../../schema/fields.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { liveCards } from "../../../vsphere/vm/cards.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Edit } from "../edit/edit.ts";
import type { View } from "../part.ts";
import { part } from "../part.ts";
import { diskBlock } from "./disks/fields.ts";
import { findDisks } from "./disks/live.ts";
import { nicBlock } from "./nics/fields.ts";
import { findCards } from "./nics/live.ts";

const TYPES = {
  disk: "VirtualMachineBootOptionsBootableDiskDevice",
  cdrom: "VirtualMachineBootOptionsBootableCdromDevice",
  network: "VirtualMachineBootOptionsBootableEthernetDevice",
  floppy: "VirtualMachineBootOptionsBootableFloppyDevice",
} as const;
type Kind = keyof typeof TYPES;
type Entry = NonNullable<vim.VirtualMachineBootOptions["bootOrder"]>[number];

const fields = {
  boot_order: stringList({
    doc: "What to boot from, in order: `disk` (the one on the lowest bus and unit), `cdrom`, `network` (the first adapter) or `floppy`. It acts at the next boot.",
    check: (kinds) => {
      const bad = kinds.find((kind, index) => !Object.hasOwn(TYPES, kind) || kinds.indexOf(kind) < index);
      if (bad === undefined) return undefined;
      return `must hold each of ${quoteAll(Object.keys(TYPES))} at most once, and cannot take ${JSON.stringify(bad)}`;
    },
  }),
};

const reads = { disk: diskBlock, network_interface: nicBlock };
type BootView = View<typeof fields, typeof reads>;

function observeBootOrder(config: vim.VirtualMachineConfigInfo, stored: string[] | null): string[] | undefined {
  if (!stored?.length) return undefined;
  const entries = config.bootOptions?.bootOrder ?? [];
  return entries.flatMap((entry) => Object.entries(TYPES).find(([, type]) => type === entry._type)?.[0] ?? []);
}

/** The keys of the managed devices of a kind, the one to boot from first. A new VM's inherited ones are not listed yet. */
function candidateKeys(kind: "disk" | "network", wanted: Values<BootView>, { config, devices }: LiveVm): number[] {
  if (kind === "network") {
    const cards = liveCards(devices);
    const managed = wanted.network_interface.length > 0 ? findCards(wanted.network_interface, cards) : cards;
    return managed.flatMap((card) => card?.key ?? []);
  }
  const disks = liveDisks(config);
  const managed = wanted.disk.length > 0 ? findDisks(wanted.disk, disks) : disks;
  return managed
    .filter((disk) => disk !== undefined)
    .sort((a, b) => a.slot.bus - b.slot.bus || a.slot.unit - b.slot.unit)
    .map(({ device }) => device.key);
}

/** While the order lists a kind, its device stays: a disk that is added later never takes the boot disk's place. */
function entryOf(kind: Kind, { wanted, prior }: Edit<BootView>, machine: LiveVm): Entry {
  if (kind === "cdrom" || kind === "floppy") return { _type: TYPES[kind] };
  const keys = candidateKeys(kind, wanted, machine);
  const isNamed = (key: number): boolean | undefined =>
    machine.config.bootOptions?.bootOrder?.some((entry) => "deviceKey" in entry && entry.deviceKey === key);
  const deviceKey = (prior?.boot_order?.includes(kind) ? keys.find(isNamed) : undefined) ?? keys[0];
  if (deviceKey === undefined) throw new ArgumentError("boot_order", `the VM has no ${kind}. Add one, or remove it.`);
  return { _type: TYPES[kind], deviceKey };
}

/** The order names devices by key, so it is set once they exist, and again when one of them is gone. */
function bootOrderChange(edit: Edit<BootView>, machine: LiveVm): vim.VirtualMachineConfigSpec {
  const { wanted, prior } = edit;
  if (!wanted.boot_order?.length && !prior?.boot_order?.length) return {};
  const bootOrder = (wanted.boot_order ?? []).map((kind) => entryOf(kind as Kind, edit, machine));
  const summary = (entries: Entry[]): string =>
    entries.map((entry) => `${entry._type}:${"deviceKey" in entry ? entry.deviceKey : ""}`).join();
  if (summary(bootOrder) === summary(machine.config.bootOptions?.bootOrder ?? [])) return {};
  // An empty list would mean "unchanged". One entry of the base type clears the order, which is how govc does it.
  return { bootOptions: { bootOrder: bootOrder.length > 0 ? bootOrder : [{}] } };
}

export const bootOrder = part({
  topic: "Boot",
  fields,
  reads,
  plan({ planned, report, name }) {
    if (!isKnown(planned.boot_order)) return;
    for (const [kind, block] of [
      ["disk", "disk"],
      ["network", "network_interface"],
    ] as const) {
      const devices = planned[block];
      if (!planned.boot_order?.includes(kind) || !isKnown(devices) || devices.length > 0) continue;
      report.error(`${name} has no ${kind} to boot from`, `Add a ${block} block, or edit boot_order.`, ["boot_order"]);
    }
  },
  observe: ({ config }, like) => ({ boot_order: observeBootOrder(config, like.boot_order) }),
  after: (edit, request) => request.set(bootOrderChange(edit, request.vm)),
});
