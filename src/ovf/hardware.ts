import type { XmlElement } from "../xml/tree.ts";
import type { Descriptor } from "./descriptor.ts";
import {
  type Controller,
  type Disk,
  type NetworkCard,
  ofType,
  type PropertyLookup,
  RESOURCE,
  readCards,
  readControllers,
  readDisks,
  selectItems,
  subtypes,
} from "./devices.ts";
import { unitBytes, wholeNumber } from "./units.ts";
import { all, inOption, isTrue, textOf, words } from "./xml.ts";

/** A field is undefined where the descriptor leaves the choice to the server. */
export interface Hardware {
  readonly guestId: string | undefined;
  readonly guestName: string;
  /** The newest that it lists: 19 for "vmx-19". */
  readonly hardwareVersion: number | undefined;
  readonly firmware: "bios" | "efi";
  readonly secureBoot: boolean;
  readonly vtpm: boolean;
  readonly cpus: number | undefined;
  readonly coresPerSocket: number | undefined;
  readonly memoryMb: number | undefined;
  readonly cpuHotAdd: boolean;
  readonly cpuHotRemove: boolean;
  readonly memoryHotAdd: boolean;
  readonly nestedHv: boolean;
  readonly cpuPerformanceCounters: boolean;
  readonly swapPlacement: string | undefined;
  readonly controllers: readonly Controller[];
  readonly disks: readonly Disk[];
  readonly cards: readonly NetworkCard[];
  readonly cdroms: number;
  /** How properties reach the guest: "com.vmware.guestInfo", "iso". */
  readonly transports: readonly string[];
  readonly extraConfig: Readonly<Record<string, string>>;
}

function vmxVersions(section: XmlElement | undefined): number[] {
  return [...textOf(section, "System", "VirtualSystemType").matchAll(/vmx-(\d+)/g)].map((match) => Number(match[1]));
}

function settings(section: XmlElement | undefined, name: string, option: string | undefined): Record<string, string> {
  const entries = all(section, name).filter((entry) => inOption(entry, option));
  return Object.fromEntries(entries.map(({ attributes }) => [attributes.key ?? "", attributes.value ?? ""]));
}

function memoryMb(item: XmlElement | undefined): number | undefined {
  const quantity = wholeNumber(textOf(item, "VirtualQuantity"));
  if (quantity === undefined) return undefined;
  return Math.ceil((quantity * unitBytes(textOf(item, "AllocationUnits") || "MegaBytes")) / 2 ** 20);
}

export function readHardware(
  descriptor: Descriptor,
  system: XmlElement,
  option: string | undefined,
  lookup: PropertyLookup,
): Hardware {
  // A system may offer one section for each hypervisor.
  const sections = all(system, "VirtualHardwareSection");
  const section = sections.find((each) => vmxVersions(each).length > 0) ?? sections[0];
  const items = selectItems(section, option);
  const config = settings(section, "Config", option);
  const [guest] = all(system, "OperatingSystemSection");
  const cpu = ofType(items, RESOURCE.cpu).at(-1);
  return {
    guestId: guest?.attributes.osType || undefined,
    guestName: textOf(guest, "Description"),
    hardwareVersion: vmxVersions(section).sort((a, b) => b - a)[0],
    firmware: config.firmware?.toLowerCase() === "efi" ? "efi" : "bios",
    secureBoot: isTrue(config["bootOptions.efiSecureBootEnabled"]),
    vtpm: items.some((item) => subtypes(item).includes("vmware.vtpm")),
    cpus: wholeNumber(textOf(cpu, "VirtualQuantity")),
    coresPerSocket: wholeNumber(textOf(cpu, "CoresPerSocket")),
    memoryMb: memoryMb(ofType(items, RESOURCE.memory).at(-1)),
    cpuHotAdd: isTrue(config.cpuHotAddEnabled),
    cpuHotRemove: isTrue(config.cpuHotRemoveEnabled),
    memoryHotAdd: isTrue(config.memoryHotAddEnabled),
    nestedHv: isTrue(config.nestedHVEnabled),
    cpuPerformanceCounters: isTrue(config.vPMCEnabled),
    swapPlacement: config.swapPlacement,
    controllers: [...readControllers(items).values()],
    disks: readDisks(descriptor, items, lookup),
    cards: readCards(items),
    cdroms: ofType(items, RESOURCE.cdrom, RESOURCE.dvd).length,
    transports: words(section?.attributes.transport),
    extraConfig: settings(section, "ExtraConfig", option),
  };
}
