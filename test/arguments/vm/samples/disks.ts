// Disks and their controllers.
import { policiesOf } from "../../../../src/vsphere/policies.ts";
import { datastoreName, datastores, lab, looseDisks, luns, policies } from "../inventory.ts";
import { STAYS } from "../trial.ts";

const SCSI = /SCSI|Logic/;
const SCSI_TYPES = {
  pvscsi: "ParaVirtualSCSIController",
  lsilogic: "VirtualLsiLogicController",
  "lsilogic-sas": "VirtualLsiLogicSASController",
};
const scsiTypes = { values: ["lsilogic", "lsilogic-sas"], shows: (type) => SCSI_TYPES[type] };
const controller = (bus, property) => (vm) => vm.devices(SCSI).find((it) => it.busNumber === bus)?.[property];
const controllers = (type, growth) => ({
  does: `kept ${growth}`,
  at: (vm) => vm.devices(type).length,
  steps: [2, null, 3],
  with: { hardware_version: 19 },
});
const secondBus = { scsi_controller: [{ bus_number: 1 }] };

const data = (more) => ({ disk: [{ label: "data", size: 1, ...more }] });
const ofDisk = (at, more) => ({ at: `disks.0.${at}`, with: data(), ...more });
const attached = data({ size: null, attach: true, datastore_id: datastores[0] });
const isThin = ({ disks }) => disks[0].format === "thin";

export const disks = {
  scsi_type: { at: controller(0, "_typeName"), ...scsiTypes },
  scsi_bus_sharing: controller(0, "sharedBus"),
  scsi_controller_count: controllers(SCSI, "live"),
  sata_controller_count: controllers(/AHCI/, "restarted"),
  nvme_controller_count: controllers(/NVME/, "restarted"),
  scsi_controller: {
    at: controller(0, "_typeName"),
    values: [[{ bus_number: 0, type: "lsilogic" }]],
    shows: () => SCSI_TYPES.lsilogic,
    with: { scsi_type: "pvscsi" },
    cleared: SCSI_TYPES.pvscsi,
  },
  "scsi_controller.bus_number": { at: (vm) => Math.max(...vm.devices(SCSI).map((it) => it.busNumber)), values: [1, 2] },
  "scsi_controller.type": {
    at: controller(1, "_typeName"),
    ...scsiTypes,
    with: { ...secondBus, scsi_type: "pvscsi" },
    cleared: SCSI_TYPES.pvscsi,
  },
  "scsi_controller.sharing": {
    at: controller(1, "sharedBus"),
    values: ["physicalSharing", "virtualSharing"],
    with: secondBus,
    cleared: "noSharing",
  },

  disk: {
    at: (vm) => vm.disks.map(({ size }) => size),
    steps: [data().disk, [...data().disk, { label: "more", size: 2, unit_number: 1 }], data().disk, null],
    shows: (blocks) => blocks.map(({ size }) => size),
    cleared: undefined,
    does: "live live live",
  },
  "disk.size": ofDisk("size", { steps: [2, 3, 1], does: "live refused" }),
  "disk.controller_type": ofDisk("slot", {
    values: ["sata", "nvme"],
    shows: (bus) => `${bus}:0:0`,
    with: { ...data(), hardware_version: 19, sata_controller_count: 1, nvme_controller_count: 1 },
  }),
  "disk.unit_number": ofDisk("unitNumber"),
  "disk.slot": ofDisk("slot", { values: ["0:2", "0:3"], shows: (slot) => `scsi:${slot}`, cleared: "scsi:0:0" }),
  "disk.rdm_lun": ofDisk("deviceName", {
    values: luns,
    shows: (lun) => `/vmfs/devices/disks/${lun}`,
    with: data({ size: null }),
    instead: { size: 100 },
  }),
  "disk.rdm_mode": ofDisk("compatibilityMode", {
    values: ["virtual", "physical"],
    shows: (mode) => `${mode}Mode`,
    with: data({ size: null, rdm_lun: luns[0] }),
    cleared: STAYS,
  }),
  "disk.datastore_id": ofDisk("datastore", { values: datastores.toReversed(), shows: datastoreName }),
  "disk.attach": {
    at: (vm) => vm.disks[0].fileName === `[LocalDS_0] ${looseDisks[0]}`,
    steps: [true, null, false],
    with: data({ size: null, datastore_id: datastores[0], path: looseDisks[0] }),
    instead: { size: 1 },
    does: "refused refused",
  },
  "disk.path": ofDisk("fileName", {
    steps: looseDisks,
    shows: (path) => `[LocalDS_0] ${path}`,
    with: attached,
    does: "live",
  }),
  "disk.thin_provisioned": { at: isThin, steps: [false, null, true], with: data(), does: "kept refused" },
  "disk.eagerly_scrub": ofDisk("eagerlyScrub", {
    steps: [false, null, true, false],
    with: data({ thin_provisioned: false }),
    does: "kept restarted refused",
  }),
  "disk.disk_mode": ofDisk("diskMode", { values: ["independent_persistent", "independent_nonpersistent"] }),
  "disk.disk_sharing": ofDisk("sharing", { with: data({ thin_provisioned: false, eagerly_scrub: true }) }),
  "disk.write_through": ofDisk("writeThrough"),
  "disk.io_limit": ofDisk("storageIOAllocation.limit"),
  "disk.io_reservation": ofDisk("storageIOAllocation.reservation"),
  "disk.io_share_level": ofDisk("storageIOAllocation.shares.level"),
  "disk.io_share_count": ofDisk("storageIOAllocation.shares.shares", { with: data({ io_share_level: "custom" }) }),
  "disk.storage_policy_id": {
    at: async ({ moid, disks: [{ key }] }) => (await policiesOf(lab.other, moid, [key])).disks.get(key),
    values: policies,
    with: data(),
  },
};
