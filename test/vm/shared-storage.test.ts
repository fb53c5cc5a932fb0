import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { block, clone, disk, inspect, OTHER_DATASTORES, stories } from "../support/machines.ts";

const EXAMPLE = readFileSync(new URL("../../examples/vm/shared-storage.tf", import.meta.url), "utf8");
const boot = disk("boot", 0, 1);
const at = (label, slot, ...lines) => block("disk", `label = "${label}"`, `slot = "${slot}"`, ...lines);
const bus = (number, ...lines) => block("scsi_controller", `bus_number = ${number}`, ...lines);
const [SAS, SHARED] = ['type = "lsilogic-sas"', 'sharing = "physicalSharing"'];
const [PV, LSI] = ["ParaVirtualSCSIController", "VirtualLsiLogicSASController"];
const physical = at("lun", "0:1", 'rdm_lun = "naa.1"');
const virtual = at("other", "0:2", 'rdm_lun = "naa.2"', 'rdm_mode = "virtual"');

const controllers = ({ devices }) =>
  devices(/SCSI|Logic/)
    .map((it) => `${it.busNumber} ${it._typeName} ${it.sharedBus}`)
    .sort();
const files = ({ disks }) => disks.map((it) => it.fileName).sort();
const mappings = ({ disks }) =>
  disks.filter((it) => it.lunUuid).map((it) => `${it.slot} ${it.deviceName.split("/").at(-1)} ${it.compatibilityMode}`);
const has =
  (...expected) =>
  (seen) => {
    expect(controllers(seen)).toEqual(expected);
    if (seen.previous) expect(files(seen)).toEqual(files(seen.previous));
  };

stories(
  "controllers, slots and mappings",
  {
    async setup(sandbox) {
      await sandbox.control("useOnlyVmfs");
      for (const lun of ["naa.1", "naa.2", "naa.3", "naa.60003ff44dc75adc"])
        await sandbox.control("addSharedDisk", lun);
    },
    shared: `${OTHER_DATASTORES}\n${EXAMPLE}`,
    destroyed: (left) => expect(left.filter((file) => /\.vmdk$/.test(file) && !/DC0_|template/.test(file))).toEqual([]),
  },
  {
    mixed: [
      {
        it: "has a type and a sharing for each bus",
        vm: [boot, disk("data", 15, 1), bus(1, SAS, SHARED)],
        check: has(`0 ${PV} noSharing`, `1 ${LSI} physicalSharing`),
      },
      {
        it: "gains an unshared controller while it runs, and a block that changes nothing",
        vm: [boot, disk("data", 15, 1), bus(0, 'type = "pvscsi"'), bus(1, SAS, SHARED), bus(2, SAS)],
        check: has(`0 ${PV} noSharing`, `1 ${LSI} physicalSharing`, `2 ${LSI} noSharing`),
      },
      {
        it: "restarts to change one controller",
        vm: [boot, disk("data", 15, 1), bus(1, 'type = "pvscsi"', SHARED), bus(2, SAS)],
        restarts: /scsi_controller\[0\]\.type/,
        check: has(`0 ${PV} noSharing`, `1 ${PV} physicalSharing`, `2 ${LSI} noSharing`),
      },
      {
        it: "without blocks, keeps the types and takes the VM's sharing",
        vm: [boot, disk("data", 15, 1)],
        restarts: /scsi_bus_sharing/,
        check: has(`0 ${PV} noSharing`, `1 ${PV} noSharing`, `2 ${LSI} noSharing`),
      },
    ],
    taken_in: [
      { vm: [boot], check: has(`0 ${PV} noSharing`) },
      {
        it: "announces the restart when its count takes in someone's controller of another type",
        before: (sandbox) => sandbox.govc("device.scsi.add", "-vm", "taken_in", "-type", "lsilogic-sas"),
        vm: [boot, "scsi_controller_count = 2", 'scsi_type = "pvscsi"'],
        restarts: /scsi_type/,
        check: has(`0 ${PV} noSharing`, `1 ${PV} noSharing`),
      },
    ],
    cloned: [
      {
        it: "maps a LUN beside its source's disk, which no mapping is paired with",
        vm: [clone(), at("lun", "1:0", 'rdm_lun = "naa.3"'), disk("boot", 1, 20), bus(1, SAS)],
        check(seen) {
          expect(seen.disks.map((it) => it.slot)).toEqual(["scsi:0:1", "scsi:1:0"]);
          expect(mappings(seen)).toEqual(["scsi:1:0 naa.3 physicalMode"]);
          expect(controllers(seen)[1]).toBe(`1 ${LSI} noSharing`);
        },
      },
    ],
    full: [
      {
        it: "has 64 disks on one controller",
        vm: [
          "hardware_version = 19",
          ...Array.from({ length: 65 }, (_, unit) => unit !== 7 && at(`d${unit}`, `0:${unit}`, "size = 1")).filter(
            Boolean,
          ),
        ],
        check: (seen) => expect([seen.disks.length, controllers(seen).length]).toEqual([64, 1]),
      },
    ],
    slots: [
      { vm: ["hardware_version = 19", boot, disk("data", 22, 2)] },
      {
        it: "respells a slot, and adds a disk past unit 15, while it runs",
        vm: ["hardware_version = 19", boot, at("data", "1:8", "size = 2"), at("far", "1:64", "size = 3")],
        check(seen) {
          expect(seen.layout).toEqual(["scsi:0:0 1 thin", "scsi:1:64 3 thin", "scsi:1:8 2 thin"]);
          expect(files(seen)).toEqual(expect.arrayContaining(files(seen.previous)));
        },
      },
      {
        it: "restarts to move a disk",
        vm: ["hardware_version = 19", boot, disk("data", 22, 2), at("far", "0:16", "size = 3")],
        restarts: /disk\[2\]\.slot/,
        check(seen) {
          expect(seen.layout).toEqual(["scsi:0:0 1 thin", "scsi:0:16 3 thin", "scsi:1:8 2 thin"]);
          expect(files(seen)).toEqual(files(seen.previous));
        },
      },
      {
        it: "takes a new label on the slot for a rename",
        vm: ["hardware_version = 19", boot, disk("data", 22, 2), at("distant", "0:16", "size = 3")],
        warns: [/^Renaming disk "distant"/],
        check: (seen) => expect(files(seen)).toEqual(files(seen.previous)),
      },
    ],
    raw: [
      {
        it: "maps a LUN, as do the two nodes of the example",
        vm: [boot, physical],
        observe: (sandbox) => Promise.all(["node-a", "node-b"].map((name) => inspect(sandbox, name))),
        check(seen) {
          expect(mappings(seen)).toEqual(["scsi:0:1 naa.1 physicalMode"]);
          for (const node of seen.observed) {
            expect(mappings(node)).toEqual(["scsi:1:0 naa.60003ff44dc75adc physicalMode"]);
            expect(controllers(node)).toEqual([`0 ${PV} noSharing`, `1 ${LSI} physicalSharing`]);
            expect(node.disks[1].fileName).toMatch(/\] node-a\//);
          }
        },
      },
      {
        it: "maps another while it runs, once, though the reply is lost",
        before: (sandbox) =>
          sandbox.inject({ method: "ReconfigVM_Task", bodyIncludes: "naa.2", action: { drop: "reply" } }),
        vm: [boot, physical.replace("}", "io_limit = 500\n}"), virtual],
        check(seen) {
          expect(mappings(seen)).toEqual(["scsi:0:1 naa.1 physicalMode", "scsi:0:2 naa.2 virtualMode"]);
          expect(seen.disks[1].storageIOAllocation.limit).toBe(500);
        },
      },
      {
        it: "takes its mapping files along to another datastore",
        vm: ["datastore_id = data.vsphere_datastore.ds1.id", boot, physical, virtual],
        check(seen) {
          expect(mappings(seen)).toEqual(mappings(seen.previous));
          expect(seen.disks.map((it) => it.datastore)).toEqual(Array(3).fill("LocalDS_1"));
        },
      },
      {
        it: "unmaps a LUN",
        vm: ["datastore_id = data.vsphere_datastore.ds1.id", boot, virtual],
        warns: [/^Unmapping disk "lun" .* naa\.1 keeps its data/],
        check(seen) {
          expect(mappings(seen)).toEqual(["scsi:0:2 naa.2 virtualMode"]);
          expect(seen.files).not.toContain(seen.previous.disks[1].fileName);
        },
      },
    ],
  },
);
