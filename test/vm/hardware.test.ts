import { expect } from "vitest";
import { block, clone, DATASTORE, disk, moidOf, nic, stories } from "../support/machines.ts";

const HOT = ["cpu_hot_add_enabled = true", "memory_hot_add_enabled = true"];
const EFI = ['firmware = "efi"', "hardware_version = 19"];
const HOST = "host_system_id = local.host";
const iso = (name) => block("cdrom", DATASTORE, `path = "iso/${name}.iso"`);
const efiSource = block("clone", "template_uuid = local.efi");
const sriov = nic(1, 'adapter_type = "sriov"', 'physical_function = "0000:3b:00.0"');
const sized =
  (numCPU, memoryMB) =>
  ({ config }) =>
    expect(config.hardware).toMatchObject({ numCPU, memoryMB });
const hasDrives =
  (...drives) =>
  (seen) =>
    expect(seen.drives).toEqual(drives);
const keepsItsMacs = ({ macs, previous }) => expect(macs).toEqual(previous.macs);
const powerOff = (name) => (sandbox) => sandbox.govc("vm.power", "-off", name);

/** The top-level elements of a reconfiguration's spec. */
function fieldsOf(body) {
  const spec = /<spec[^>]*>(.*)<\/spec>/s.exec(body)[1];
  return [...spec.matchAll(/<(\w+)[^>]*>.*?<\/\1>/gs)].map(([, name]) => name);
}

async function setup(sandbox) {
  await sandbox.govc("datastore.mkdir", "iso");
  for (const name of ["a", "b"]) await sandbox.govc("datastore.upload", import.meta.filename, `iso/${name}.iso`);
  const govc = (command) => sandbox.govc(...command.split(" "));
  await govc(
    "vm.create -on=false -g rhel9_64Guest -version 19 -c 4 -m 4096 -firmware efi -disk 2GB -disk.controller lsilogic-sas efi",
  );
  await govc("vm.markastemplate efi");
  await sandbox.addHostDevices();
  await sandbox.setGuest("no_tools", { tools: false });
  await sandbox.setGuest("unforced", { tools: false });
  return {
    efi: (await sandbox.vm("efi")).config.uuid,
    host: await moidOf(sandbox, "/DC0/host/DC0_C0/DC0_C0_H0"),
    standard: await moidOf(sandbox, "/DC0/network/VM Network"),
    opaque: await sandbox.addOpaqueNetwork("opaque"),
    segment: await sandbox.addNsxPortGroup("segment"),
  };
}

stories(
  "hardware",
  { setup },
  {
    inherits: [
      {
        it: "takes unset hardware from its template",
        vm: [efiSource, nic(0)],
        check({ config, layout, devices }) {
          expect(config).toMatchObject({
            firmware: "efi",
            guestId: "rhel9_64Guest",
            hardware: { numCPU: 4, memoryMB: 4096 },
          });
          expect(layout).toEqual(["scsi:0:0 2 thin"]);
          expect(devices(/LsiLogicSAS/)).toHaveLength(1);
        },
      },
      {
        it: "overrides some of it",
        vm: [efiSource, nic(0), "num_cpus = 2"],
        restarts: /num_cpus/,
        check: sized(2, 4096),
      },
      { it: "keeps a value whose argument is removed", vm: [efiSource, nic(0)], check: sized(2, 4096) },
    ],
    hot: [
      { vm: [...HOT, "num_cpus = 2", "memory = 1024"] },
      {
        it: "gains CPUs and memory while it runs",
        vm: [...HOT, "num_cpus = 4", "memory = 2048"],
        check: sized(4, 2048),
      },
      {
        it: "restarts past the hot-add limit",
        vm: [...HOT, "num_cpus = 4", "memory = 4096"],
        restarts: /memory/,
        check: sized(4, 4096),
      },
      {
        it: "restarts to lose a CPU",
        vm: [...HOT, "num_cpus = 3", "memory = 4096"],
        restarts: /num_cpus/,
        check: sized(3, 4096),
      },
    ],
    renamed: [
      { vm: ["hardware_version = 20", "num_cores_per_socket = 0", "num_cpus = 2"] },
      {
        it: "sends only what changed",
        vm: ['name = "a/b 100% <é>"', "hardware_version = 20", "num_cores_per_socket = 0", "num_cpus = 2"],
        check({ sent, config }) {
          expect(sent("ReconfigVM_Task").map(fieldsOf)).toEqual([["changeVersion", "name"]]);
          expect(config.name).toBe("a%2fb 100%25 <é>");
        },
      },
    ],
    stopped: [
      { vm: ['annotation = "one"'] },
      {
        it: "stays off through an edit that would restart it",
        before: powerOff("stopped"),
        vm: ['annotation = "two & <three>"', "memory = 2048", "allow_restart = false"],
        check: ({ config, runtime }) =>
          expect([config.annotation, config.hardware.memoryMB, runtime.powerState]).toEqual([
            "two & <three>",
            2048,
            "poweredOff",
          ]),
      },
      {
        it: "clears its notes",
        vm: ['annotation = ""'],
        check: ({ config }) => expect(config.annotation ?? "").toBe(""),
      },
    ],
    keys: [
      { vm: ['extra_config = { "guestinfo.a" = "1", "guestinfo.b" = "2", "x.flag" = true }'] },
      {
        it: "announces the restart for a removed key",
        vm: ['extra_config = { "guestinfo.a" = "1" }'],
        restarts: /extra_config/,
        check: ({ extra }) => expect([extra["guestinfo.a"], extra["guestinfo.b"]]).toEqual(["1", undefined]),
      },
      {
        it: "changes a key with no restart on request",
        vm: ['extra_config = { "guestinfo.a" = "2" }', "extra_config_reboot_required = false"],
        warns: [/may last only until/],
        check: ({ extra }) => expect(extra["guestinfo.a"]).toBe("2"),
      },
      {
        it: "still restarts for memory in the same edit",
        vm: ['extra_config = { "guestinfo.a" = "3" }', "extra_config_reboot_required = false", "memory = 2048"],
        restarts: /Changing memory needs/,
        check: sized(1, 2048),
      },
    ],
    upgraded: [
      { vm: [clone()] },
      {
        it: "gets newer hardware, and what needs it, in one restart",
        vm: [clone(), ...EFI, "efi_secure_boot_enabled = true", block("vtpm"), 'evc_mode = "intel-skylake"'],
        restarts: /hardware_version/,
        check({ config, runtime, devices }) {
          expect(config).toMatchObject({
            version: "vmx-19",
            firmware: "efi",
            bootOptions: { efiSecureBootEnabled: true },
          });
          expect(runtime.minRequiredEVCModeKey).toBe("intel-skylake");
          expect(devices(/TPM/)).toHaveLength(1);
        },
      },
      {
        it: "drops its EVC mode, and keeps its vTPM without the block",
        vm: [clone(), ...EFI],
        restarts: /evc_mode/,
        warns: [/^The vTPM of VM "upgraded" stays/],
        check: ({ devices, runtime }) => expect([devices(/TPM/).length, runtime.featureMask ?? []]).toEqual([1, []]),
      },
      {
        it: "reports a failed EVC change, and runs again",
        before: (sandbox) =>
          sandbox.inject({
            method: "ApplyEvcModeVM_Task",
            action: { taskFault: "NotSupported", message: "No EVC here." },
          }),
        vm: [clone(), ...EFI, 'evc_mode = "intel-haswell"'],
        restarts: /evc_mode/,
        fails: /No EVC here/,
        check: ({ replan }) => expect(replan).toContain("intel-haswell"),
      },
    ],
    born_secure: [
      {
        it: "is cloned with a vTPM, an EVC mode and a video card",
        vm: [
          efiSource,
          block("vtpm"),
          'evc_mode = "intel-haswell"',
          block("video_card", "num_displays = 2", "total_video_memory = 16"),
        ],
        check({ devices, runtime }) {
          expect([devices(/TPM/).length, runtime.minRequiredEVCModeKey]).toEqual([1, "intel-haswell"]);
          expect(devices(/VideoCard/)).toMatchObject([{ numDisplays: 2, videoRamSizeInKB: 16384 }]);
        },
      },
      {
        it: "turns on 3D graphics",
        vm: [
          efiSource,
          block("vtpm"),
          'evc_mode = "intel-haswell"',
          block(
            "video_card",
            "num_displays = 2",
            "total_video_memory = 32",
            block("graphics_3d", 'renderer = "software"', "memory = 256"),
          ),
        ],
        restarts: /video_card/,
        check: ({ devices }) =>
          expect(devices(/VideoCard/)).toMatchObject([
            { enable3DSupport: true, use3dRenderer: "software", graphicsMemorySizeInKB: 262144 },
          ]),
      },
    ],
    ide_drive: [
      { vm: [] },
      {
        it: "restarts to gain a drive",
        vm: [iso("a")],
        restarts: /cdrom/,
        check: hasDrives("ide:0:0 [LocalDS_0] iso/a.iso"),
      },
      { it: "changes the medium while it runs", vm: [iso("b")], check: hasDrives("ide:0:0 [LocalDS_0] iso/b.iso") },
      { it: "restarts to lose the drive", vm: [], restarts: /cdrom/, check: hasDrives() },
    ],
    sata_drive: [
      { vm: ["sata_controller_count = 1"] },
      { it: "gains a drive while it runs", vm: [iso("a")], check: hasDrives("sata:0:0 [LocalDS_0] iso/a.iso") },
      { it: "ejects the medium", vm: [block("cdrom", "client_device = true")], check: hasDrives("sata:0:0 empty") },
      { it: "loses the drive while it runs", vm: [], check: hasDrives() },
    ],
    passthrough: [
      { vm: [HOST, nic(0), "memory_reservation_locked_to_max = true"] },
      {
        it: "gains a host's GPU and an SR-IOV card",
        vm: [HOST, nic(0), sriov, "memory_reservation_locked_to_max = true", 'pci_device_id = ["0000:af:00.0"]'],
        restarts: /pci_device_id, network_interface\[1\]/,
        check({ devices }) {
          expect(devices(/PCIPassthrough/)).toMatchObject([{ backing: { id: "0000:af:00.0", deviceId: "1eb8" } }]);
          expect(devices(/Sriov/)).toMatchObject([
            { sriovBacking: { physicalFunctionBacking: { id: "0000:3b:00.0" } } },
          ]);
        },
      },
      {
        it: "loses them, and its reservation",
        vm: [HOST, nic(0)],
        restarts: /pci_device_id, network_interface/,
        check: ({ devices, config }) =>
          expect([devices(/PCIPassthrough|Sriov/), config.memoryAllocation.reservation]).toEqual([[], 0]),
      },
    ],
    networks: [
      {
        it: "connects to standard, distributed, opaque and segment networks",
        vm: [clone(), nic("local.standard"), nic(0), nic("local.opaque"), nic("local.segment")],
        check({ cards, networks, ids }) {
          expect(networks).toEqual([
            "VM Network",
            expect.stringMatching(/^dvportgroup-/),
            expect.any(String),
            ids.segment,
          ]);
          expect(cards[2].backing.opaqueNetworkType).toBe("nsx.LogicalSwitch");
        },
      },
      {
        it: "rewires each card and keeps its MAC address",
        vm: [clone(), nic("local.segment"), nic("local.standard"), nic(0), nic("local.opaque")],
        check(seen) {
          keepsItsMacs(seen);
          expect(seen.networks).toEqual([3, 0, 1, 2].map((index) => seen.previous.networks[index]));
        },
      },
      {
        it: "loses a middle card and no other",
        vm: [clone(), nic("local.segment"), nic(0), nic("local.opaque")],
        check: ({ macs, previous }) => expect(macs).toEqual(previous.macs.toSpliced(1, 1)),
      },
      {
        it: "gains a middle card, and the others keep their addresses",
        vm: [clone(), nic("local.segment"), nic(2), nic(0), nic("local.opaque")],
        check: ({ macs, previous }) => expect(macs.toSpliced(1, 1)).toEqual(previous.macs),
      },
    ],
    card: [
      { vm: [nic(0, 'adapter_type = "e1000e"')] },
      {
        it: "changes type and bandwidth, and keeps its MAC address",
        vm: [nic(0, "bandwidth_limit = 100", 'bandwidth_share_level = "custom"', "bandwidth_share_count = 7")],
        check(seen) {
          keepsItsMacs(seen);
          expect(seen.cards).toMatchObject([
            { _typeName: "VirtualVmxnet3", resourceAllocation: { limit: 100, share: { shares: 7 } } },
          ]);
        },
      },
      {
        it: "takes a static address",
        vm: [nic(0, "use_static_mac = true", 'mac_address = "00:50:56:0A:0B:0C"')],
        restarts: /mac_address/,
        check: ({ cards }) =>
          expect(cards).toMatchObject([
            {
              addressType: "manual",
              macAddress: expect.stringMatching(/0a:0b:0c/i),
              resourceAllocation: { limit: -1 },
            },
          ]),
      },
      {
        it: "gives it up",
        vm: [nic(0)],
        restarts: /use_static_mac/,
        check: ({ cards }) => expect(cards).toMatchObject([{ addressType: "assigned" }]),
      },
    ],
    no_tools: [
      { vm: ["wait_for_guest_net_timeout = 0", nic(0), nic(1)] },
      {
        it: "is powered off to lose a card",
        vm: ["wait_for_guest_net_timeout = 0", nic(1)],
        restarts: /network_interface/,
        power: ["powerOff", "powerOn"],
        check: ({ macs, previous }) => expect(macs).toEqual([previous.macs[1]]),
      },
    ],
    unforced: [
      { vm: ["force_power_off = false", disk("boot", 0, 1)] },
      {
        it: "is not powered off against force_power_off, even to be destroyed",
        vm: null,
        fails: /force_power_off: VMware Tools are not running/,
        check: ({ runtime }) => expect(runtime.powerState).toBe("poweredOn"),
      },
      {
        it: "is once that is allowed",
        vm: [disk("boot", 0, 1), "memory = 2048"],
        restarts: /memory/,
        power: ["powerOff", "powerOn"],
        check: sized(1, 2048),
      },
    ],
  },
);
