import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { block, clone, DATASTORE, disk, inspect, nic, stories, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const power = (state) => `power_state = "${state}"`;
const is =
  (powerState, template = false) =>
  ({ runtime, config }) =>
    expect([runtime.powerState, config.template]).toEqual([powerState, template]);
const SHUT_DOWN = [/will be shut down/];
const TEMPLATE = "template = true";
const RESERVED = "memory_reservation_locked_to_max = true";
const customize = (...lines) =>
  clone(block("customize", block("linux_options", 'host_name = "h"', 'domain = "example.test"'), ...lines));
const STATIC = customize(
  block("network_interface", 'ipv4_address = "192.0.2.7"', "ipv4_netmask = 24"),
  'ipv4_gateway = "192.0.2.1"',
);
const APPLIANCE = block("ovf_deploy", "local_ovf_path = local.ova");
const decoded = (text) => Buffer.from(text ?? "", "base64").toString();
const connections = ({ cards }) => cards.map(({ connectable: it }) => [it.connected, it.startConnected]);
const bootOrder = ({ config }) => (config.bootOptions.bootOrder ?? []).map((it) => it.deviceKey ?? it._typeName);
const vgpus = ({ devices }) => devices(/PCIPassthrough/).map(({ backing }) => backing.vgpu);
const serial = (...lines) => block("serial_port", ...lines);
const item = (name) => block("cdrom", `content_library_item_id = local.${name}`);
const from = (source, ...lines) => block("clone", `template_uuid = local.${source}`, ...lines);

let directory: string;

async function setup(sandbox) {
  const govc = (command) => sandbox.govc(...command.split(" "));
  directory = mkdtempSync(join(tmpdir(), "features-"));
  await sandbox.addHostDevices();
  await govc("library.create images");
  const items = {};
  for (const name of ["red", "blue"]) {
    writeFileSync(join(directory, `${name}.iso`), name);
    await sandbox.govc("library.import", "-n", name, "-t", "iso", "images", join(directory, `${name}.iso`));
    items[name] = JSON.parse(await govc(`library.info -json /images/${name}`))[0].id;
  }
  await govc("vm.clone -on=false -vm template -ds LocalDS_0 -pool /DC0/host/DC0_C0/Resources parent");
  await govc("vm.change -vm parent -c 2");
  await govc("snapshot.create -vm parent early");
  await govc("vm.change -vm parent -c 4");
  await govc("snapshot.create -vm parent late");
  await govc("vm.power -on parent");
  return { ...items, ova: await writeOva(directory), parent: (await sandbox.vm("parent")).config.uuid };
}

stories(
  "power, first boot, devices and clones",
  {
    setup,
    shared: readFileSync("examples/vm/clones.tf", "utf8"),
    server: { apiVersion: "9.1.0.0" },
    destroyed: () => rmSync(directory, { recursive: true }),
  },
  {
    parked: [
      { it: "is made without a start", vm: [STATIC, nic(0), power("off")], power: [], check: is("poweredOff") },
      {
        it: "is customized at its first start",
        vm: [STATIC, nic(0), power("on")],
        power: ["powerOn"],
        check: ({ state }) => expect(state.network_interface[0].ip_addresses).toEqual(["192.0.2.7"]),
      },
      {
        it: "is started again after someone stops it",
        before: (sandbox) => sandbox.govc("vm.power", "-off", "parked"),
        power: ["powerOn"],
        check: is("poweredOn"),
      },
      {
        it: "stops for good instead of restarting",
        vm: [STATIC, nic(0), power("off"), "memory = 2048", "allow_restart = false"],
        power: ["shutdown"],
        warns: SHUT_DOWN,
        check: ({ config }) => expect(config.hardware.memoryMB).toBe(2048),
      },
    ],
    sleeper: [
      { vm: [power("suspended")], power: ["powerOn", "suspend"], check: is("suspended") },
      { it: "resumes", vm: [power("on")], power: ["powerOn"], check: is("poweredOn") },
      {
        it: "restarts, and is then suspended",
        vm: [power("suspended"), "memory = 2048"],
        restarts: /memory/,
        power: ["shutdown", "powerOn", "suspend"],
        warns: [/will be suspended/],
      },
      { it: "is turned off", vm: [power("off")], power: ["powerOff"], warns: [/memory holds is lost/] },
    ],
    golden: [
      { it: "is cloned as a template", vm: [clone(), TEMPLATE], power: [], check: is("poweredOff", true) },
      {
        it: "takes notes as it is",
        vm: [clone(), TEMPLATE, 'annotation = "v2"'],
        check: ({ sent, config }) => expect([config.annotation, sent("MarkAsVirtualMachine")]).toEqual(["v2", []]),
      },
      {
        it: "takes new hardware, and stays a template",
        vm: [clone(), TEMPLATE, "memory = 2048", nic(1)],
        check: ({ config, cards }) =>
          expect([config.template, config.hardware.memoryMB, cards.length]).toEqual([true, 2048, 1]),
      },
      { it: "becomes a VM", vm: [clone(), "template = false", power("on"), nic(1)], power: ["powerOn"] },
    ],
    appliance: [
      { it: "is deployed as a template", vm: [APPLIANCE, nic(0), TEMPLATE], power: [], check: is("poweredOff", true) },
      {
        it: "is a template still after an edit that fails",
        before: (sandbox) =>
          sandbox.inject({ method: "UpgradeVM_Task", action: { taskFault: "NotSupported", message: "Not here." } }),
        vm: [APPLIANCE, nic(0), TEMPLATE, "hardware_version = 21"],
        fails: /Not here/,
        check: is("poweredOff", true),
      },
      { it: "takes that edit later", check: ({ config }) => expect(config.version).toBe("vmx-21") },
    ],
    retired: [
      { vm: [disk("kept", 0, 1, "keep_on_remove = true")] },
      {
        it: "is shut down to become a template",
        vm: [disk("kept", 0, 1, "keep_on_remove = true"), TEMPLATE],
        power: ["shutdown"],
        warns: SHUT_DOWN,
        check: is("poweredOff", true),
      },
      {
        it: "is destroyed without the disk that it keeps",
        vm: null,
        warns: [/^Kept the files .*retired\/retired\.vmdk/],
        check: ({ moid, files, previous }) =>
          expect([moid, files.includes(previous.disks[0].fileName)]).toEqual([undefined, true]),
      },
    ],
    seeded: [
      {
        it: "gets its cloud-init data",
        vm: [
          block(
            "cloud_init",
            'user_data = "#cloud-config\\n# é <&>\\n"',
            'metadata = { "local-hostname" = "a" }',
            'network_config = "version: 2"',
          ),
        ],
        check({ extra }) {
          expect([decoded(extra["guestinfo.userdata"]), extra["guestinfo.userdata.encoding"]]).toEqual([
            "#cloud-config\n# é <&>\n",
            "base64",
          ]);
          expect(JSON.parse(decoded(extra["guestinfo.metadata"]))).toEqual({
            "local-hostname": "a",
            network: btoa("version: 2"),
            "network.encoding": "base64",
          });
        },
      },
      {
        it: "gets it back after someone's edit",
        before: (sandbox) => sandbox.govc("vm.change", "-vm", "seeded", "-e", "guestinfo.metadata=e30="),
        warns: [/may not act on cloud_init/, /may last only until/],
        check: ({ extra, previous }) => expect(extra).toEqual(previous.extra),
      },
      {
        it: "hands its user data to a write-only setting, which stays out of state",
        vm: [
          block("cloud_init", 'metadata = { "local-hostname" = "b" }'),
          'extra_config_wo = { "guestinfo.userdata" = "hush" }',
          "extra_config_wo_version = 1",
          "extra_config_reboot_required = false",
        ],
        warns: [/may not act on cloud_init/, /may last only until/],
        check({ extra, state }) {
          expect([extra["guestinfo.userdata"], extra["guestinfo.userdata.encoding"]]).toEqual(["hush", undefined]);
          expect(JSON.stringify(state)).not.toContain("hush");
        },
      },
      {
        it: "loses it all",
        vm: ["extra_config_reboot_required = false"],
        check: ({ extra }) => expect(Object.keys(extra).filter((key) => key.startsWith("guestinfo"))).toEqual([]),
      },
    ],
    six: [
      {
        it: "is customized with IPv6 alone",
        vm: [
          nic(0),
          customize(
            block("network_interface", 'ipv6_address = "2001:db8::7"', "ipv6_netmask = 64", "ipv6_only = true"),
            'ipv6_gateway = "2001:db8::1"',
          ),
        ],
        check: ({ guest }) => expect(guest.net[0].ipAddress).toEqual(["2001:db8::7"]),
      },
    ],
    installer: [
      {
        it: "boots from a library's image, in a directory of its own",
        vm: [item("red"), disk("boot", 0, 1), 'boot_order = ["cdrom", "disk"]', 'datastore_path = "/tenants/a/"'],
        check(seen) {
          expect(seen.drives).toEqual([expect.stringMatching(/\[LocalDS_\d\] contentlib-.*\/red\.iso$/)]);
          expect(seen.files).toContain(seen.drives[0].replace("ide:0:0 ", ""));
          expect(bootOrder(seen)).toEqual([expect.stringContaining("Cdrom"), seen.disks[0].key]);
          expect(seen.config.files.vmPathName).toBe("[LocalDS_0] tenants/a/installer.vmx");
        },
      },
      {
        it: "changes image and order while it runs, and is not replaced for its directory",
        vm: [item("blue"), disk("boot", 0, 1), nic(0), 'boot_order = ["network", "disk"]', 'datastore_path = "b"'],
        warns: [/datastore_path does not change/],
        check(seen) {
          expect(seen.drives).toEqual([expect.stringMatching(/blue\.iso$/)]);
          expect(bootOrder(seen)).toEqual([seen.cards[0].key, seen.disks[0].key]);
        },
      },
      {
        it: "ejects the image and clears the order",
        vm: [block("cdrom", "client_device = true"), disk("boot", 0, 1), nic(0)],
        check: (seen) => expect([seen.drives, bootOrder(seen)]).toEqual([["ide:0:0 empty"], []]),
      },
    ],
    unplugged: [
      {
        it: "starts with no connection, and is not waited for",
        vm: [clone(), nic(0, "connected = false")],
        check: (seen) => expect(connections(seen)).toEqual([[false, false]]),
      },
      {
        it: "connects while it runs",
        vm: [clone(), nic(0, "connected = true", "start_connected = false"), nic(1)],
        check: (seen) => expect(connections(seen).join(" ")).toBe("true,false true,true"),
      },
      {
        it: "is connected again after a restart",
        vm: [
          clone(),
          nic(0, "connected = true", "start_connected = false"),
          nic(1),
          "memory = 2048",
          "wait_for_guest_net_timeout = 0",
        ],
        restarts: /memory/,
        check: (seen) => expect(connections(seen)[0]).toEqual([true, false]),
      },
      {
        it: "disconnects a card that had no such argument",
        vm: [
          clone(),
          nic(0, "connected = true", "start_connected = false"),
          nic(1, "connected = false"),
          "wait_for_guest_net_timeout = 0",
        ],
        check: (seen) => expect(connections(seen)[1]).toEqual([false, false]),
      },
    ],
    ports: [
      {
        it: "is made with a serial port, a USB controller and a vGPU",
        vm: [
          serial('service_uri = "telnet://:7001"'),
          'usb_controllers = ["usb2"]',
          RESERVED,
          'vgpu_profiles = ["grid_t4-4q"]',
        ],
        check(seen) {
          expect(seen.devices(/Serial/)).toMatchObject([
            { backing: { serviceURI: "telnet://:7001", direction: "server" } },
          ]);
          expect([seen.devices(/USB/).length, vgpus(seen)]).toEqual([1, ["grid_t4-4q"]]);
        },
      },
      {
        it: "gains a USB controller while it runs",
        vm: [
          serial('service_uri = "telnet://:7001"'),
          'usb_controllers = ["usb2", "usb3"]',
          RESERVED,
          'vgpu_profiles = ["grid_t4-4q"]',
        ],
        check: ({ devices }) => expect(devices(/USB/)).toHaveLength(2),
      },
      {
        it: "changes all three in one restart",
        vm: [
          serial(DATASTORE, 'path = "ports/com1.log"'),
          'usb_controllers = ["usb3"]',
          RESERVED,
          'vgpu_profiles = ["grid_t4-8q", "grid_t4-8q"]',
        ],
        restarts: /serial_port, usb_controllers, vgpu_profiles/,
        check(seen) {
          expect(seen.devices(/Serial/)).toMatchObject([{ backing: { fileName: "[LocalDS_0] ports/com1.log" } }]);
          expect(seen.devices(/USB/)).toMatchObject([{ _typeName: "VirtualUSBXHCIController" }]);
          expect(vgpus(seen)).toEqual(["grid_t4-8q", "grid_t4-8q"]);
        },
      },
      {
        it: "loses them, and keeps someone else's controller",
        before: (sandbox) => sandbox.govc("device.usb.add", "-vm", "ports"),
        vm: [],
        restarts: /serial_port/,
        check: ({ devices }) =>
          expect(devices(/Serial|USB|PCIPassthrough/)).toMatchObject([{ _typeName: "VirtualUSBController" }]),
      },
    ],
    earlier: [
      {
        it: "is cloned from a named snapshot",
        vm: [from("parent", 'snapshot_name = "early"')],
        check: ({ config, disks }) => expect([config.hardware.numCPU, disks[0].parent]).toEqual([2, undefined]),
      },
      {
        it: "is replaced by a link to another",
        vm: [from("parent", 'snapshot_name = "late"', "linked_clone = true")],
        replaced: true,
        check: ({ config, disks }) => expect([config.hardware.numCPU, Boolean(disks[0].parent)]).toEqual([4, true]),
      },
    ],
    forked: [
      {
        it: "is born running, with its own data and network",
        vm: [from("parent", "instant_clone = true"), nic(2), 'extra_config = { "guestinfo.name" = "forked" }'],
        power: [],
        check({ runtime, sent, state }) {
          expect([runtime.powerState, state.default_ip_address]).toEqual(["poweredOn", expect.stringMatching(/^198/)]);
          expect(sent("InstantClone_Task")).toEqual([expect.stringContaining("guestinfo.name")]);
        },
      },
      {
        it: "stands beside the VMs of the example",
        observe: (sandbox) => Promise.all(["baseline", "replica", "workstation"].map((name) => inspect(sandbox, name))),
        check({ observed: [baseline, replica, workstation], output }) {
          expect([baseline.config.hardware.numCPU, baseline.guest.net[0].ipAddress]).toEqual([2, ["2001:db8::10"]]);
          expect([replica.runtime.powerState, connections(replica)]).toEqual(["poweredOn", [[false, false]]]);
          expect([vgpus(workstation), workstation.drives]).toEqual([
            ["grid_t4-4q"],
            [expect.stringMatching(/red\.iso$/)],
          ]);
          expect(output).not.toMatch(/(baseline|replica|workstation): (Modifying|Creating)/);
        },
      },
    ],
  },
);

test("the example applies, protects its server, and its template can be imported", async (context) => {
  const sandbox = await startSandbox();
  context.onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox);
  const example = readFileSync("examples/vm/features.tf", "utf8");
  await tf.apply(example);
  const db = await inspect(sandbox, "db");
  expect([tf.outputs().db_addresses, (await inspect(sandbox, "golden")).config.template]).toEqual([
    db.guest.net[0].ipAddress,
    true,
  ]);

  const PROTECTED = [expect.stringContaining('VM "db" is protected from deletion')];
  expect((await tf.plan(example, "-replace=vsphere_virtual_machine.db")).errors).toEqual(PROTECTED);
  const triggered = example.replace("deletion_protection = true", 'replace_trigger = "2"');
  const mistakes = {
    old: [
      [nic(0), customize(block("network_interface", 'ipv6_address = "::2"', "ipv6_netmask = 64", "ipv6_only = true"))],
      /ipv6_only needs vSphere 9\.1/,
    ],
    gpu: [[RESERVED, 'vgpu_profiles = ["x"]'], /does not offer "x"/],
    snap: [[clone('snapshot_name = "x"')], /no snapshot named "x"/],
    iso: [[block("cdrom", 'content_library_item_id = "x"')], /no library item has the id "x"/],
    boot: [['boot_order = ["network"]'], /no network to boot from/],
    unbooted: [[STATIC, nic(0), TEMPLATE], /a template never does/],
    fork: [
      [block("clone", `template_uuid = "${db.config.uuid}"`, "instant_clone = true"), "memory = 8192"],
      /left out: memory\./,
    ],
  };
  const blocks = Object.entries(mistakes).map(([name, [lines]]) => vmBlock(name, lines));
  const { errors } = await tf.plan(triggered + blocks.join(""));
  const expected = [...PROTECTED, ...Object.values(mistakes).map(([, pattern]) => expect.stringMatching(pattern))];
  expect(errors).toEqual(expect.arrayContaining(expected));
  expect(errors).toHaveLength(expected.length);
  expect((await tf.plan("")).errors).toEqual(PROTECTED);

  // A protected VM that was deleted elsewhere is made again, here without protection.
  await sandbox.govc("vm.destroy", "db");
  await sandbox.govc("vm.markastemplate", "template");
  await sandbox.govc("vm.create", "-on=false", "wired");
  await sandbox.govc("device.serial.add", "-vm", "wired");
  await sandbox.govc("device.serial.connect", "-vm", "wired", "telnet://:7002");
  await sandbox.govc("vm.power", "-on", "wired");
  const importing = [
    block("import", "to = vsphere_virtual_machine.base", 'id = "/DC0/vm/template"'),
    // A port that is there already needs no restart.
    block("import", "to = vsphere_virtual_machine.wired", 'id = "/DC0/vm/wired"'),
    vmBlock("wired", [serial('service_uri = "telnet://:7002"'), "allow_restart = false"]),
  ].join("\n");
  const open = example.replace("deletion_protection = true", "");
  await tf.apply(`${open}${importing}\n${vmBlock("base", ['name = "template"', TEMPLATE, 'annotation = "ours"'])}`);
  expect((await inspect(sandbox, "template")).config).toMatchObject({ template: true, annotation: "ours" });
  expect((await inspect(sandbox, "wired")).devices(/Serial/)).toHaveLength(1);
  await tf.destroy();
  expect(await Promise.all(["db", "golden", "template"].map((name) => sandbox.vm(name)))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
}, 300_000);
