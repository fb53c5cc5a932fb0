import { expect, test } from "vitest";
import { block, clone, disk, fillPod, inspect, nic, stories, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, workspace } from "../support/terraform.ts";

const POD = "datastore_cluster_id = local.pod";
const THREE = ["scsi:0:0", "scsi:0:1", "scsi:0:2"];

/** The module of vmware/terraform-provider-vsphere#2191 builds its disks like this. */
const dynamicDisks = (list) => `dynamic "disk" {
  for_each = ${list}
  content {
    label            = "disk\${disk.key}"
    unit_number      = disk.key
    attach           = disk.value.path != null ? true : null
    path             = disk.value.path
    datastore_id     = disk.value.path != null ? local.sandbox.datastore : null
    size             = disk.value.path == null ? disk.value.size : null
    thin_provisioned = disk.value.path == null ? disk.value.type == "thin" : null
    eagerly_scrub    = disk.value.path == null ? disk.value.type == "eager" : null
  }
}`;
const own = (type, size) => `{ type = "${type}", size = ${size}, path = null }`;
const attached = "{ type = null, size = null, path = vsphere_virtual_disk.shared.vmdk_path }";
const SHARED_DISK = block(
  'resource "vsphere_virtual_disk" "shared"',
  'vmdk_path = "shared/data.vmdk"\ncreate_directories = true',
  'size = 2\ntype = "eagerZeroedThick"\ndatacenter = "DC0"\ndatastore = "LocalDS_0"',
);
const THREE_DISKS = block(
  'data "vsphere_virtual_machine" "three"',
  'name = "three"',
  "datacenter_id = local.sandbox.datacenter",
);

async function setup(sandbox) {
  await sandbox.govc("vm.clone", "-on=false", "-vm", "template", "three");
  for (const n of [1, 2])
    await sandbox.govc("vm.disk.create", "-vm", "three", "-name", `three/data${n}`, "-size", "1GB");
  await sandbox.govc("vm.markastemplate", "three");
  return { pod: await fillPod(sandbox) };
}

function gainsADisk(lines, datastore) {
  return [
    { vm: [...lines, disk("disk0", 0, 1)] },
    {
      it: "gains a disk in place, with no restart (#28)",
      vm: [...lines, disk("disk0", 0, 1), disk("disk1", 1, 2)],
      check({ layout, disks, previous, state }) {
        expect(layout).toEqual(["scsi:0:0 1 thin", "scsi:0:1 2 thin"]);
        expect(disks[0].uuid).toBe(previous.disks[0].uuid);
        expect(disks[1].datastore).toMatch(datastore);
        expect(state).toMatchObject({ id: previous.state.id, reboot_required: false });
      },
    },
  ];
}

function getsItsFormats(size, ...lines) {
  const formats = ["eager", "lazy", "thin"];
  const source = block("clone", "template_uuid = data.vsphere_virtual_machine.three.id");
  return [
    {
      it: "gets the format asked for on each disk (#2191)",
      vm: [source, nic(0), ...lines, dynamicDisks(`[${formats.map((format) => own(format, size))}]`)],
      check({ layout, state }) {
        expect(layout).toEqual(THREE.map((slot, index) => `${slot} ${size} ${formats[index]}`));
        expect(state.disk.map((it) => it.provisioning)).toEqual(formats);
      },
    },
  ];
}

for (const cli of clis) {
  stories(
    `reports from vmware/terraform-provider-vsphere, under ${cli}`,
    { cli, setup, shared: `${SHARED_DISK}\n${THREE_DISKS}` },
    {
      blank: gainsADisk([nic(0)], /LocalDS_0/),
      cloned: gainsADisk([clone(), nic(0)], /LocalDS_0/),
      clustered: gainsADisk([clone(), nic(0), POD], /LocalDS_[12]/),
      same_size: getsItsFormats(1),
      grown: getsItsFormats(3),
      grown_on_cluster: getsItsFormats(3, POD),
      attaches: [
        {
          it: "records an attached eager-zeroed disk as what it is (#2191)",
          vm: [clone(), nic(0), dynamicDisks(`[${own("eager", 2)}, ${attached}]`)],
          check({ layout, state }) {
            expect(layout).toEqual(["scsi:0:0 2 eager", "scsi:0:1 2 eager"]);
            expect(state.disk[1]).toMatchObject({
              thin_provisioned: false,
              eagerly_scrub: true,
              provisioning: "eager",
            });
          },
        },
      ],
    },
  );

  test.concurrent(`a 5.5 server clones with two disks and names what it lacks, under ${cli} (#243)`, async () => {
    const sandbox = await startSandbox({ apiVersion: "5.5" });
    try {
      const tf = await workspace(sandbox, { cli });
      tf.declareLookups();
      const lines = [clone(), nic(0), disk("disk0", 0, 1), disk("disk1", 1, 2)];
      const { warnings } = await tf.apply(vmBlock("old", lines));
      expect(warnings).toEqual([]);
      expect((await inspect(sandbox, "old")).layout).toEqual(["scsi:0:0 1 thin", "scsi:0:1 2 thin"]);
      await tf.expectSettled();
      // The sandbox answers any element that is newer than its release with a fault.
      expect((await sandbox.requests()).filter((it) => it.protocol === "soap" && it.status === 500)).toEqual([]);

      const { errors } = await tf.plan(vmBlock("old", [...lines, "nvme_controller_count = 1", "vbs_enabled = true"]));
      expect(errors.sort()).toEqual([
        expect.stringMatching(/^nvme_controller_count needs vSphere 6\.5 or later: .* 5\.5/),
        expect.stringMatching(/^vbs_enabled needs vSphere 6\.7 or later/),
      ]);
    } finally {
      await sandbox.stop();
    }
  });
}

stories(
  "plain vcsim",
  { server: { plain: true } },
  Object.fromEntries(
    Object.entries({ blank: [], cloned: [clone()] }).map(([name, source]) => {
      const lines = [...source, "wait_for_guest_net_timeout = 0", nic(0), disk("disk0", 0, 1)];
      return [
        name,
        [
          { vm: lines, check: ({ runtime }) => expect(runtime.powerState).toBe("poweredOn") },
          {
            it: "gains a disk and a card",
            vm: [...lines, nic(1), disk("disk1", 1, 2)],
            check({ layout, networks, state }) {
              expect(layout).toEqual(["scsi:0:0 1 thin", "scsi:0:1 2 thin"]);
              expect(networks).toEqual(state.network_interface.map((it) => it.network_id));
            },
          },
        ],
      ];
    }),
  ),
);
