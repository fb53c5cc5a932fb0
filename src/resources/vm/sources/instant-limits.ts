/** What an instant clone, which runs from the start, cannot be given at its creation. */
import { changedArguments } from "../../../schema/compare.ts";
import { isEmpty, isKnown, isWhollyKnown } from "../../../schema/value.ts";
import type { About } from "../../../vsphere/index.ts";
import { liveDrives } from "../devices/cdrom.ts";
import { controllerFields, liveScsi, observeControllers } from "../devices/controllers.ts";
import { controllerAt } from "../devices/slots.ts";
import { bindDisks } from "../disks/bind.ts";
import { liveDisks, onSameSlot } from "../disks/live.ts";
import { slotOfDisk } from "../disks/position.ts";
import type { Vm } from "../fields.ts";
import type { Machine } from "../machine.ts";
import type { Planning } from "../planning.ts";
import { observeSettings, settingFields } from "../settings/index.ts";

const COLD = [
  "datastore_cluster_id",
  "vapp",
  "vtpm",
  "video_card",
  "pci_device_id",
  "serial_port",
  "vgpu_profiles",
] as const;

/** The arguments that a VM can be given only while it is off, where they differ from the source. */
export function coldDifferences(wanted: Vm, source: Machine, server: About, planning: Planning): string[] {
  const { config, devices } = source;
  const settings = changedArguments(settingFields, wanted, observeSettings(config, wanted, server)).filter(
    (name) => settingFields[name].change === "restart" || name === "num_cpus" || name === "memory",
  );
  const names = [...settings, ...changedArguments(controllerFields, wanted, observeControllers(devices, wanted))];
  return [
    // What is not known yet is judged when the apply plans again.
    ...names.filter((name) => isKnown(planning.config[name])),
    ...COLD.filter((name) => !isEmpty(wanted[name])),
    ...(wanted.cdrom.length > liveDrives(devices).length ? ["cdrom"] : []),
    ...coldControllers(wanted, source),
    ...coldDisks(wanted, source, planning),
    ...wanted.network_interface.flatMap((nic, index) =>
      nic.adapter_type === "sriov" ? `network_interface[${index}]` : [],
    ),
  ];
}

function coldControllers(wanted: Vm, { devices }: Machine): string[] {
  return wanted.scsi_controller.flatMap(({ bus_number: bus, type, sharing }, index) => {
    if (bus === null) return [];
    // Only an unshared controller can be added to a running VM.
    const live = liveScsi(devices, null).find((it) => it.bus === bus) ?? { type, sharing: "noSharing" };
    return (type && type !== live.type) || (sharing && sharing !== live.sharing) ? `scsi_controller[${index}]` : [];
  });
}

function coldDisks(wanted: Vm, { config, devices }: Machine, planning: Planning): string[] {
  const { disk: blocks } = planning.config;
  const decided =
    isKnown(blocks) &&
    blocks.every((it) => isWhollyKnown({ ...it, datastore_id: null, path: null, size: null, storage_policy_id: null }));
  if (!decided) return [];
  return bindDisks({ ...planning, wanted, prior: null }, liveDisks(config)).bound.flatMap(
    ({ wanted: disk, live, index }) => {
      const slot = slotOfDisk(disk);
      const isHot = live
        ? onSameSlot(disk, live) &&
          disk.disk_mode === live.backing.diskMode &&
          disk.disk_sharing === (live.backing.sharing || "sharingNone") &&
          disk.write_through === (live.backing.writeThrough ?? false)
        : slot.kind === "scsi" || (slot.kind !== "ide" && controllerAt(devices, slot));
      return isHot ? [] : `disk[${index}]`;
    },
  );
}
