import { expect } from "vitest";
import { block, clone, disk, fillPod, OTHER_DATASTORES, stories } from "../support/machines.ts";

const VSAN_POLICY = "aa6d5a82-1c88-45da-85d3-3d74b91a5bad";
const VVOL_POLICY = "f4e5bade-15a2-4805-bf8e-52318c4ce443";
const [DS0, DS1, DS2] = ["ds", "ds1", "ds2"].map((name) => `datastore_id = data.vsphere_datastore.${name}.id`);
const [THIN, LAZY, EAGER] = [
  "thin_provisioned = true",
  "thin_provisioned = false\neagerly_scrub = false",
  "eagerly_scrub = true",
];
const ENFORCE = "enforce_format = true";
const boot = disk("boot", 0, 1);
const on = (kind) => `controller_type = "${kind}"`;
const attach = (label, unit, path) => disk(label, unit, null, "attach = true", DS0, `path = "${path}"`);

const has =
  (...layout) =>
  (seen) =>
    expect(seen.layout).toEqual(layout);
const uuids = ({ disks }) => disks.map((it) => it.uuid);
const keepsItsDisks = (seen) => expect(uuids(seen)).toEqual(uuids(seen.previous));
const liesOn =
  (home, ...datastores) =>
  ({ config, disks }) => {
    expect(config.files.vmPathName).toMatch(home);
    expect(disks.map((it) => it.datastore)).toEqual(datastores.map((it) => expect.stringMatching(it)));
  };

async function setup(sandbox) {
  const govc = (command) => sandbox.govc(...command.split(" "));
  await govc("datastore.mkdir volumes");
  for (const name of ["a", "b"]) await govc(`datastore.disk.create -size 2G -d eagerZeroedThick volumes/${name}.vmdk`);
  await govc("vm.clone -on=false -vm template golden");
  await govc("snapshot.create -vm golden base");
  await govc("vm.clone -on=false -vm template wide");
  await govc("device.scsi.add -vm wide -type lsilogic-sas");
  const controller = (await govc("device.ls -vm wide")).match(/^lsilogic-sas-\d+/m)[0];
  await govc(`vm.disk.create -vm wide -name wide/far -size 3GB -controller ${controller}`);
  await govc("vm.disk.create -vm wide -name wide/near -size 2GB");
  const uuidOf = async (name) => (await sandbox.vm(name)).config.uuid;
  const [golden, wide] = [await uuidOf("golden"), await uuidOf("wide")];
  return { golden, wide, nfs: await sandbox.addNfsDatastore("nfs"), pod: await fillPod(sandbox) };
}

const linked = block("clone", "template_uuid = local.golden", "linked_clone = true");
const wide = block("clone", "template_uuid = local.wide");

stories(
  "disks",
  {
    setup,
    shared: OTHER_DATASTORES,
    destroyed(files) {
      const left = files.filter((file) => /(?<!-flat)\.vmdk$/.test(file) && !/DC0_|template|golden|wide/.test(file));
      expect(left.map((file) => file.replace(/\/.*/, ""))).toEqual(
        ["kept", "kept", "volumes", "volumes"].map((it) => `[LocalDS_0] ${it}`),
      );
    },
  },
  {
    buses: [
      {
        it: "has disks on every kind of controller",
        vm: [
          boot,
          disk("far", 22, 1),
          disk("sata", 31, 2, on("sata")),
          disk("nvme", 1, 3, on("nvme")),
          disk("ide", 3, 4, on("ide")),
        ],
        check: has("ide:1:1 4 thin", "nvme:0:1 3 thin", "sata:1:1 2 thin", "scsi:0:0 1 thin", "scsi:1:8 1 thin"),
      },
      {
        it: "grows and adds disks, and a SCSI controller, while it runs",
        vm: [
          boot,
          disk("far", 22, 5),
          disk("sata", 31, 3, on("sata")),
          disk("nvme", 1, 4, on("nvme")),
          disk("ide", 3, 4, on("ide")),
          disk("new", 45, 1),
        ],
        check: has(
          "ide:1:1 4 thin",
          "nvme:0:1 4 thin",
          "sata:1:1 3 thin",
          "scsi:0:0 1 thin",
          "scsi:1:8 5 thin",
          "scsi:3:0 1 thin",
        ),
      },
      {
        it: "restarts to lose an IDE disk, and names each file that it deletes",
        vm: [boot],
        restarts: /disk/,
        warns: ["far", "sata", "nvme", "ide", "new"].map(
          (label) => new RegExp(`^Deleting disk "${label}" of VM "buses"`),
        ),
        check({ layout, files }) {
          expect(layout).toEqual(["scsi:0:0 1 thin"]);
          expect(files.filter((file) => / buses.*(?<!-flat)\.vmdk$/.test(file))).toHaveLength(1);
        },
      },
    ],
    labels: [
      { vm: [boot, disk("a", 1, 2), disk("b", 2, 3)] },
      {
        it: "ignores the order of its blocks",
        vm: [disk("b", 2, 3), boot, disk("a", 1, 2)],
        check(seen) {
          expect(seen.sent("ReconfigVM_Task")).toEqual([]);
          expect(seen.state.disk.map((it) => it.uuid)).toEqual([2, 0, 1].map((index) => uuids(seen)[index]));
        },
      },
      {
        it: "takes a new label on an old slot as a rename",
        vm: [disk("logs", 2, 3), boot, disk("a", 1, 2)],
        warns: [/^Renaming disk "logs" of VM "labels"/],
        check: keepsItsDisks,
      },
      {
        it: "swaps two disks' slots",
        vm: [disk("logs", 1, 3), boot, disk("a", 2, 2)],
        restarts: /disk\[0\]\.unit_number/,
        check: (seen) => expect(uuids(seen)).toEqual([0, 2, 1].map((index) => uuids(seen.previous)[index])),
      },
    ],
    middle: [
      { vm: [boot, disk("a", 1, 2), disk("b", 2, 3)] },
      {
        it: "loses a middle disk and no other",
        vm: [boot, disk("b", 2, 3)],
        warns: [/^Deleting disk "a"/],
        check: (seen) => expect(uuids(seen)).toEqual(uuids(seen.previous).toSpliced(1, 1)),
      },
      { it: "can be diskless", vm: [], warns: [/^Deleting disk "boot"/, /^Deleting disk "b"/], check: has() },
    ],
    kept: [
      { vm: [disk("boot", 0, 1, "keep_on_remove = true"), disk("data", 1, 2, "keep_on_remove = true")] },
      {
        it: "keeps the file of a removed disk",
        vm: [disk("boot", 0, 1, "keep_on_remove = true")],
        check({ layout, files, previous }) {
          expect(layout).toEqual(["scsi:0:0 1 thin"]);
          expect(files).toContain(previous.disks[1].fileName);
        },
      },
    ],
    attaches: [
      { vm: [boot] },
      {
        it: "attaches a file",
        vm: [boot, attach("data", 1, "volumes/a.vmdk")],
        check: has("scsi:0:0 1 thin", "scsi:0:1 2 eager"),
      },
      {
        it: "swaps it for another",
        vm: [boot, attach("data", 1, "volumes/b.vmdk")],
        check: ({ disks }) => expect(disks[1].fileName).toBe("[LocalDS_0] volumes/b.vmdk"),
      },
      {
        it: "leaves it behind when it migrates",
        vm: [DS1, boot, attach("data", 1, "volumes/b.vmdk")],
        check: liesOn(/LocalDS_1/, /LocalDS_1/, /LocalDS_0/),
      },
    ],
    converts: [
      { vm: [disk("a", 0, 1, THIN), disk("b", 1, 1, LAZY)], check: has("scsi:0:0 1 thin", "scsi:0:1 1 lazy") },
      {
        it: "zeroes thin and lazy disks in place",
        vm: [disk("a", 0, 1, EAGER), disk("b", 1, 1, EAGER)],
        restarts: /disk\[0\]\.eagerly_scrub, disk\[1\]\.eagerly_scrub/,
        check: has("scsi:0:0 1 eager", "scsi:0:1 1 eager"),
      },
      {
        it: "converts them back as they migrate, while it runs",
        vm: [disk("a", 0, 1, THIN, DS1), disk("b", 1, 1, LAZY, DS2)],
        check(seen) {
          has("scsi:0:0 1 thin", "scsi:0:1 1 lazy")(seen);
          liesOn(/LocalDS_0/, /LocalDS_1/, /LocalDS_2/)(seen);
        },
      },
    ],
    grows_eager: [
      { vm: [disk("a", 0, 1, EAGER)] },
      {
        it: "warns that live growth leaves the disk lazy",
        vm: [disk("a", 0, 2, EAGER)],
        warns: [/^Growing disk "a" .* leaves it lazy-zeroed/],
        check({ layout, state }) {
          expect(layout).toEqual(["scsi:0:0 2 lazy"]);
          expect(state.disk[0]).toMatchObject({ eagerly_scrub: true, provisioning: "lazy" });
        },
      },
      {
        it: "zeroes it on request",
        vm: [disk("a", 0, 2, EAGER, ENFORCE)],
        restarts: /eagerly_scrub/,
        check: has("scsi:0:0 2 eager"),
      },
      {
        it: "then stays eager as it grows",
        vm: [disk("a", 0, 3, EAGER, ENFORCE)],
        restarts: /size/,
        check: has("scsi:0:0 3 eager"),
      },
    ],
    on_nfs: [
      {
        it: "accepts the format that storage dictates",
        vm: [clone(), "datastore_id = local.nfs", disk("a", 0, 1, LAZY), disk("b", 1, 1, EAGER)],
        warns: [/"a" of VM "on_nfs" is thin, not lazy/, /"b" of VM "on_nfs" is thin, not eager/, /^Could not zero/],
        check: ({ state }) => expect(state.disk.map((it) => it.provisioning)).toEqual(["thin", "thin"]),
      },
      {
        it: "is still editable",
        vm: [clone(), "datastore_id = local.nfs", disk("a", 0, 2, LAZY), disk("b", 1, 1, EAGER)],
        warns: [/is thin, not/],
        check: has("scsi:0:0 2 thin", "scsi:0:1 1 thin"),
      },
    ],
    tuned: [
      { vm: [boot, disk("a", 1, 1, EAGER)] },
      {
        it: "changes I/O allocation while it runs",
        vm: [
          disk(
            "boot",
            0,
            1,
            "io_limit = 500",
            "io_reservation = 10",
            'io_share_level = "custom"',
            "io_share_count = 77",
          ),
          disk("a", 1, 1, EAGER),
        ],
        check: ({ disks }) =>
          expect(disks[0].storageIOAllocation).toMatchObject({ limit: 500, reservation: 10, shares: { shares: 77 } }),
      },
      {
        it: "restarts for mode and sharing",
        vm: [
          boot,
          disk(
            "a",
            1,
            1,
            'disk_mode = "independent_persistent"',
            'disk_sharing = "sharingMultiWriter"',
            "write_through = true",
          ),
        ],
        restarts: /disk_mode/,
        check({ disks }) {
          expect(disks[0].storageIOAllocation).toMatchObject({ limit: -1, shares: { level: "normal" } });
          expect(disks[1]).toMatchObject({
            diskMode: "independent_persistent",
            sharing: "sharingMultiWriter",
            writeThrough: true,
          });
        },
      },
      {
        it: "restarts to grow a shared disk",
        vm: [
          boot,
          disk(
            "a",
            1,
            2,
            'disk_mode = "independent_persistent"',
            'disk_sharing = "sharingMultiWriter"',
            "write_through = true",
          ),
        ],
        restarts: /disk\[1\]\.size/,
        check: has("scsi:0:0 1 thin", "scsi:0:1 2 eager"),
      },
    ],
    controllers: [
      { vm: [boot, disk("a", 15, 1)] },
      {
        it: "swaps its SCSI controllers and grows a disk in one edit",
        vm: [
          'scsi_type = "lsilogic-sas"',
          'scsi_bus_sharing = "physicalSharing"',
          disk("boot", 0, 2),
          disk("a", 15, 1),
        ],
        restarts: /scsi_type/,
        check(seen) {
          keepsItsDisks(seen);
          has("scsi:0:0 2 thin", "scsi:1:0 1 thin")(seen);
          const swapped = { _typeName: "VirtualLsiLogicSASController", sharedBus: "physicalSharing" };
          expect(seen.devices(/SCSI|Logic/)).toMatchObject([swapped, swapped]);
        },
      },
      {
        it: "moves a disk to a new kind of controller",
        vm: [disk("boot", 0, 2), disk("a", 0, 1, on("nvme"))],
        restarts: /controller_type/,
        check: has("nvme:0:0 1 thin", "scsi:0:0 2 thin"),
      },
    ],
    policies: [
      {
        vm: [
          clone(),
          `storage_policy_id = "${VSAN_POLICY}"`,
          disk("a", 0, 1, `storage_policy_id = "${VVOL_POLICY}"`),
          disk("b", 1, 1),
        ],
        check: ({ sent }) => expect(sent("CloneVM_Task")[0]).toMatch(new RegExp(`${VVOL_POLICY}.*${VSAN_POLICY}`)),
      },
      {
        it: "changes its storage policies while it runs",
        vm: [
          clone(),
          `storage_policy_id = "${VVOL_POLICY}"`,
          disk("a", 0, 1),
          disk("b", 1, 1, `storage_policy_id = "${VSAN_POLICY}"`),
        ],
        check: ({ sent }) => expect(sent("ReconfigVM_Task")[0]).toMatch(new RegExp(`${VSAN_POLICY}.*${VVOL_POLICY}`)),
      },
    ],
    migrates: [
      { vm: [boot, disk("pinned", 1, 1, DS0)] },
      {
        it: "moves into a datastore cluster, but for a pinned disk",
        vm: ["datastore_cluster_id = local.pod", boot, disk("pinned", 1, 1, DS0)],
        check: liesOn(/LocalDS_[12]/, /LocalDS_[12]/, /LocalDS_0/),
      },
      {
        it: "gains a disk on a new controller there",
        vm: ["datastore_cluster_id = local.pod", boot, disk("pinned", 1, 1, DS0), disk("new", 15, 1)],
        check: liesOn(/LocalDS_[12]/, /LocalDS_[12]/, /LocalDS_0/, /LocalDS_[12]/),
      },
      {
        it: "moves out again",
        vm: [boot, disk("pinned", 1, 1, DS0), disk("new", 15, 1)],
        check(seen) {
          liesOn(/LocalDS_0/, /LocalDS_0/, /LocalDS_0/, /LocalDS_0/)(seen);
          keepsItsDisks(seen);
        },
      },
    ],
    undeclared: [
      { it: "inherits its source's disks", vm: [clone()], check: has("scsi:0:0 1 thin") },
      { it: "takes them along when it migrates", vm: [clone(), DS1], check: liesOn(/LocalDS_1/, /LocalDS_1/) },
      { it: "can declare them later", vm: [clone(), DS1, disk("disk0", 0, 2)], check: has("scsi:0:0 2 thin") },
    ],
    linked: [
      {
        it: "shares its source's disk, on a datastore cluster",
        vm: [linked, "datastore_cluster_id = local.pod", boot, disk("own", 1, 2)],
        check(seen) {
          expect(seen.disks.map((it) => it.parent?.fileName)).toEqual([expect.stringContaining("golden"), undefined]);
          liesOn(/LocalDS_[12]/, /LocalDS_[12]/, /LocalDS_[12]/)(seen);
        },
      },
    ],
    reshaped: [
      {
        it: "is cloned with other controllers, and formats and datastores for each disk",
        vm: [
          wide,
          'scsi_type = "pvscsi"',
          disk("boot", 0, 2, on("sata")),
          disk("near", 1, 2, EAGER, DS1),
          disk("far", 15, 4, LAZY),
          disk("named", 2, 1, 'path = "reshaped/named.vmdk"'),
        ],
        check(seen) {
          expect(seen.layout).toEqual(["sata:0:0 2 thin", "scsi:0:1 2 eager", "scsi:0:2 1 thin", "scsi:1:0 4 lazy"]);
          expect(seen.disks[2].fileName).toBe("[LocalDS_0] reshaped/named.vmdk");
          expect([seen.disks[1].datastore, seen.devices(/ParaVirtual/).length]).toEqual(["LocalDS_1", 2]);
        },
      },
    ],
    partial: [
      {
        it: "may declare only some of its source's disks",
        vm: [wide, boot],
        warns: [/has undeclared disks/],
        check: ({ disks }) => expect(disks).toHaveLength(3),
      },
      {
        it: "takes the others along when it migrates",
        vm: [wide, boot, DS1],
        check: liesOn(/LocalDS_1/, /LocalDS_1/, /LocalDS_1/, /LocalDS_1/),
      },
    ],
    two_buses: [
      {
        it: "pairs its source's disks by bus and slot",
        vm: [wide, disk("far", 15, 3), disk("near", 1, 2), boot],
        check: has("scsi:0:0 1 thin", "scsi:0:1 2 thin", "scsi:1:0 3 thin"),
      },
    ],
  },
);
