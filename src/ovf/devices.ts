import type { XmlElement } from "../xml/tree.ts";
import type { Descriptor } from "./descriptor.ts";
import { OvfError, quoted } from "./error.ts";
import { unitBytes, wholeNumber } from "./units.ts";
import { all, inOption, textOf, words } from "./xml.ts";

/** Resource types of CIM_ResourceAllocationSettingData. */
export const RESOURCE = {
  cpu: 3,
  memory: 4,
  ide: 5,
  scsi: 6,
  ethernet: 10,
  cdrom: 15,
  dvd: 16,
  disk: 17,
  otherStorage: 20,
  logicalDisk: 31,
} as const;

export type ScsiType = "lsilogic" | "lsilogic-sas" | "pvscsi" | "buslogic";

export interface Controller {
  readonly kind: "ide" | "scsi" | "sata" | "nvme";
  readonly bus: number;
  readonly scsiType: ScsiType | undefined;
}

export interface Disk {
  readonly label: string;
  /** Undefined when it comes from a property that has no value yet. */
  readonly capacityBytes: number | undefined;
  /** The qualified id of the property that sets the capacity. */
  readonly capacityProperty: string | undefined;
  readonly controller: Controller | undefined;
  /** The slot on the controller. */
  readonly unit: number;
  /** The href of its contents. A blank disk has none. */
  readonly file: string | undefined;
}

export interface NetworkCard {
  readonly label: string;
  /** Lower case, such as "vmxnet3" or "e1000e"; empty when the server chooses. */
  readonly adapterType: string;
  /** The name of a network of the descriptor; empty when unconnected. */
  readonly network: string;
}

/** Looks up the property behind a `${name}` capacity. */
export type PropertyLookup = (name: string) => { id: string; value: string } | undefined;

const SCSI_TYPES: ReadonlyMap<string, ScsiType> = new Map([
  ["lsilogic", "lsilogic"],
  ["lsilogicsas", "lsilogic-sas"],
  ["virtualscsi", "pvscsi"],
  ["buslogic", "buslogic"],
]);

function instanceId(item: XmlElement): string {
  return textOf(item, "InstanceID") || textOf(item, "InstanceId");
}

function labelOf(item: XmlElement): string {
  return textOf(item, "ElementName") || textOf(item, "Caption");
}

export function subtypes(item: XmlElement): string[] {
  return words(textOf(item, "ResourceSubType").toLowerCase());
}

export function ofType(items: readonly XmlElement[], ...types: number[]): XmlElement[] {
  return items.filter((item) => types.includes(Number(textOf(item, "ResourceType"))));
}

/** The items of one deployment option. Where several share an instance id, later fields override earlier ones. */
export function selectItems(section: XmlElement | undefined, option: string | undefined): XmlElement[] {
  const items = new Map<string | XmlElement, XmlElement>();
  for (const item of section?.children ?? []) {
    const isRangeLimit = item.attributes.bound === "min" || item.attributes.bound === "max";
    if (!item.name.endsWith("Item") || isRangeLimit || !inOption(item, option)) continue;
    const key = instanceId(item) ? `${textOf(item, "ResourceType")}/${instanceId(item)}` : item;
    items.set(key, { ...item, children: [...item.children, ...(items.get(key)?.children ?? [])] });
  }
  return [...items.values()];
}

function controllerKind(item: XmlElement): Controller["kind"] | undefined {
  const type = Number(textOf(item, "ResourceType"));
  if (type === RESOURCE.ide) return "ide";
  if (type === RESOURCE.scsi) return "scsi";
  if (type !== RESOURCE.otherStorage) return undefined;
  const subtype = subtypes(item).join();
  return subtype.includes("ahci") ? "sata" : subtype.includes("nvme") ? "nvme" : undefined;
}

/** Each item's stated number, or else the lowest that its group has free. */
function numbered(items: XmlElement[], field: string, groupOf: (item: XmlElement) => string): Map<XmlElement, number> {
  const taken = new Set(items.map((item) => `${groupOf(item)}/${wholeNumber(textOf(item, field))}`));
  const next = new Map<string, number>();
  const lowestFree = (group: string): number => {
    let number = next.get(group) ?? 0;
    while (taken.has(`${group}/${number}`)) number++;
    next.set(group, number + 1);
    return number;
  };
  return new Map(items.map((item) => [item, wholeNumber(textOf(item, field)) ?? lowestFree(groupOf(item))]));
}

/** Storage controllers by instance id. */
export function readControllers(items: readonly XmlElement[]): Map<string, Controller> {
  const controllers = new Map<string, Controller>();
  for (const [item, bus] of numbered([...items], "Address", (each) => controllerKind(each) ?? "")) {
    const kind = controllerKind(item);
    const scsiType = subtypes(item).flatMap((subtype) => SCSI_TYPES.get(subtype) ?? [])[0];
    if (kind) controllers.set(instanceId(item), { kind, bus, scsiType });
  }
  return controllers;
}

export function readDisks(descriptor: Descriptor, items: readonly XmlElement[], lookup: PropertyLookup): Disk[] {
  const controllers = readControllers(items);
  const declared = new Map(all(descriptor.envelope, "DiskSection", "Disk").map((d) => [d.attributes.diskId, d]));
  const hrefs = new Map(descriptor.files.map((file) => [file.id, file.href]));
  const drives = ofType(items, RESOURCE.disk, RESOURCE.logicalDisk, RESOURCE.cdrom, RESOURCE.dvd);
  const units = numbered(drives, "AddressOnParent", (item) => textOf(item, "Parent"));

  return ofType(items, RESOURCE.disk, RESOURCE.logicalDisk).map((item) => {
    const diskId = /\/disk\/(.*)$/.exec(textOf(item, "HostResource"))?.[1];
    const disk = diskId === undefined ? undefined : declared.get(diskId)?.attributes;
    if (diskId !== undefined && !disk) throw new OvfError(`the disk ${quoted([diskId])} is not in its DiskSection`);
    if (disk?.fileRef && !hrefs.has(disk.fileRef)) {
      throw new OvfError(`the file ${quoted([disk.fileRef])} of a disk is not in its References`);
    }
    const capacity = disk ? disk.capacity : textOf(item, "Reservation") || textOf(item, "VirtualQuantity");
    const unit = (disk ? disk.capacityAllocationUnits : textOf(item, "AllocationUnits")) || "byte";
    const propertyName = /^\$\{(.+)\}$/.exec(capacity ?? "")?.[1];
    const property = propertyName === undefined ? undefined : lookup(propertyName);
    const count = wholeNumber(property?.value ?? capacity);
    return {
      label: labelOf(item),
      capacityBytes: count === undefined ? undefined : count * unitBytes(unit),
      capacityProperty: property?.id,
      controller: controllers.get(textOf(item, "Parent")),
      unit: units.get(item) ?? 0,
      file: hrefs.get(disk?.fileRef ?? ""),
    };
  });
}

export function readCards(items: readonly XmlElement[]): NetworkCard[] {
  return ofType(items, RESOURCE.ethernet).map((item) => ({
    label: labelOf(item),
    adapterType: subtypes(item)[0] ?? "",
    network: textOf(item, "Connection"),
  }));
}
