/** What an appliance or a template is made of, under the names that the vsphere_virtual_machine data source uses. */

import {
  type Appliance,
  type Disk,
  describeType,
  type Hardware,
  isRequired,
  type Property,
  propertyFromApi,
} from "../../ovf/index.ts";
import { bool, int, objects, string, stringList } from "../../schema/attributes.ts";
import type { Values } from "../../schema/fields.ts";
import type { Client, MoRef } from "../../vsphere/index.ts";
import { adapterTypeOf, liveCards } from "../../vsphere/vm/cards.ts";
import { liveDisks } from "../../vsphere/vm/disks.ts";
import { rereadLiveVm } from "../../vsphere/vm/live-vm.ts";
import { networkIdOf } from "../../vsphere/vm/networks.ts";
import { liveScsi } from "../../vsphere/vm/scsi.ts";
import { unitNumberOf } from "../../vsphere/vm/slots.ts";
import { namesOf } from "../shared/lookup.ts";
import { flagsOf } from "../shared/vm/disk-attributes.ts";

export const hardwareOutputs = {
  guest_id: string({ doc: "The guest's operating system; empty if that is left to the server.", computed: true }),
  firmware: string({ doc: "`bios` or `efi`.", computed: true }),
  efi_secure_boot_enabled: bool({ doc: "Whether it boots only signed code.", computed: true }),
  num_cpus: int({ doc: "The number of virtual processors.", computed: true }),
  num_cores_per_socket: int({ doc: "The number of cores in each socket.", computed: true }),
  memory: int({ doc: "Memory in MiB.", computed: true }),
  scsi_type: string({ doc: "The type of its first SCSI controller; empty if it has none.", computed: true }),
  disks: objects("list", {
    doc: "Its disks.",
    fields: {
      label: string({ doc: "The disk's name.", computed: true }),
      size: int({ doc: "Its size in GiB, rounded up; null if a property with no default sets it.", computed: true }),
      unit_number: int({ doc: "Its slot, counted as in a `disk` block.", computed: true }),
      controller_type: string({ doc: "`scsi`, `sata`, `nvme` or `ide`.", computed: true }),
      thin_provisioned: bool({ doc: "Whether it is thin; null in an appliance, which does not say.", computed: true }),
      eagerly_scrub: bool({ doc: "Whether it is zeroed in advance; null in an appliance.", computed: true }),
    },
  }),
  network_interface_types: stringList({ doc: "The type of each network adapter.", computed: true }),
  networks: stringList({
    doc: "The names of its networks, in the order of the adapters that use them.",
    computed: true,
  }),
  properties: objects("list", {
    doc: "Its vApp properties.",
    fields: {
      id: string({ doc: "The qualified id, a key for `vapp.properties`.", computed: true }),
      label: string({ doc: "Its title.", computed: true }),
      description: string({ doc: "What it sets.", computed: true }),
      type: string({ doc: "The values that it takes, in words.", computed: true }),
      default_value: string({ doc: "Its default; always empty for a password.", computed: true }),
      required: bool({ doc: "Whether it must be given a value.", computed: true }),
      user_configurable: bool({ doc: "False for a hidden property.", computed: true }),
    },
  }),
};

export type HardwareOutputs = Partial<Values<typeof hardwareOutputs>>;

function propertyOutputs(properties: readonly Property[]): HardwareOutputs["properties"] {
  return properties.map((property) => ({
    id: property.id,
    label: property.label,
    description: property.description,
    type: describeType(property.type),
    default_value: property.defaultValue,
    required: isRequired(property),
    user_configurable: !property.hidden,
  }));
}

function diskOutputs(disks: readonly Disk[]): HardwareOutputs["disks"] {
  return disks.map(({ label, capacityBytes, controller, unit }) => ({
    label,
    size: capacityBytes === undefined ? null : Math.ceil(capacityBytes / 2 ** 30),
    unit_number: (controller && unitNumberOf({ ...controller, unit })) ?? unit,
    controller_type: controller?.kind ?? null,
  }));
}

function machineOutputs(hardware: Hardware): HardwareOutputs {
  return {
    guest_id: hardware.guestId ?? "",
    firmware: hardware.firmware,
    efi_secure_boot_enabled: hardware.secureBoot,
    num_cpus: hardware.cpus ?? 1,
    num_cores_per_socket: hardware.coresPerSocket ?? 1,
    memory: hardware.memoryMb ?? null,
    scsi_type: hardware.controllers.find(({ kind }) => kind === "scsi")?.scsiType ?? "",
    disks: diskOutputs(hardware.disks),
    network_interface_types: hardware.cards.map(({ adapterType }) => adapterType),
  };
}

/** An appliance of several VMs has networks and properties, and no one set of hardware. */
export function applianceOutputs({
  machines: [machine],
  isCollection,
  networks,
  properties,
}: Appliance): HardwareOutputs {
  return {
    ...(machine && !isCollection && machineOutputs(machine.hardware)),
    networks: [...networks],
    properties: propertyOutputs(properties),
  };
}

export async function templateOutputs(vc: Client, template: MoRef): Promise<HardwareOutputs> {
  const machine = await rereadLiveVm(vc, template);
  const { config, devices } = machine;
  const cards = liveCards(devices);
  const [networkIds, attached] = await Promise.all([
    Promise.all(cards.map((card) => networkIdOf(vc, card, undefined, machine.networks))),
    vc.read("VirtualMachine", template.value, ["network"]),
  ]);
  const networks = [...new Set(networkIds)].flatMap((id) => attached?.network?.find(({ value }) => value === id) ?? []);
  return {
    guest_id: config.guestId,
    firmware: config.firmware ?? "bios",
    efi_secure_boot_enabled: config.bootOptions?.efiSecureBootEnabled ?? false,
    num_cpus: config.hardware.numCPU,
    num_cores_per_socket: config.hardware.numCoresPerSocket ?? 1,
    memory: config.hardware.memoryMB,
    scsi_type: liveScsi(devices, 1)[0]?.type ?? "",
    disks: liveDisks(config).map(({ device, size, slot, format }) => ({
      label: device.deviceInfo?.label ?? "",
      size,
      unit_number: unitNumberOf(slot) ?? slot.unit,
      controller_type: slot.kind,
      ...flagsOf(format),
    })),
    network_interface_types: cards.map(adapterTypeOf),
    networks: await namesOf(vc, networks),
    properties: propertyOutputs((config.vAppConfig?.property ?? []).map(propertyFromApi)),
  };
}
