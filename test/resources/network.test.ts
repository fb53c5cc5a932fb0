import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Client, moRef } from "../../src/vsphere/index.ts";
import { lifecycle } from "../support/lifecycle.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
/** Another administrator. */
let other: Client;

beforeAll(async () => {
  sandbox = await startSandbox();
  const { server, user, password, certificatePath } = sandbox;
  other = new Client({ server, user, password, caCertificate: certificatePath });
});
afterAll(async () => {
  await other.close();
  await sandbox.stop();
});

const example = (name) => readFileSync(new URL(`../../examples/${name}.tf`, import.meta.url), "utf8");
const switchRef = (uuid) =>
  other.call("QueryDvsByUuid", moRef("DistributedVirtualSwitchManager", "DVSManager"), { uuid }).catch(() => undefined);
const switchOf = async (uuid) => (await sandbox.object((await switchRef(uuid))?.value ?? "none"))?.config;
const managersOf = async (host) => (await sandbox.object(host)).configManager;
const networkOf = async (host) => (await sandbox.object((await managersOf(host)).networkSystem.value)).networkInfo;
const onHost = async (host, method, args) => other.call(method, (await managersOf(host)).networkSystem, args);
const membersOf = ({ host = [] }) =>
  Object.fromEntries(
    host.map(({ config }) => [config.host.value, (config.backing.pnicSpec ?? []).map((nic) => nic.pnicDevice)]),
  );
const bodiesOf = async (name) =>
  (await sandbox.requests()).filter(({ method }) => method === name).map(({ body }) => body);

async function reconfigure(uuid, changes) {
  const spec = { _type: "VMwareDVSConfigSpec", configVersion: (await switchOf(uuid)).configVersion, ...changes };
  await other.task("ReconfigureDvs_Task", await switchRef(uuid), { spec });
}

async function hostNamed(name) {
  const hosts = await other.list((await other.about()).content.rootFolder, "HostSystem", ["name"]);
  return hosts.find((host) => host.name === name).ref.value;
}

test("switches, port groups and adapters through their life", async () => {
  const [h0, h1] = [await hostNamed("DC0_C0_H0"), await hostNamed("DC0_C0_H1")];
  await sandbox.govc("folder.create", "/DC0/network/fabric");
  const core = "vsphere_distributed_virtual_switch.core";
  const dvs = `datacenter_id = data.vsphere_datacenter.dc.id
    host {
      host_system_id = "${h0}"
      devices = ["vmnic1"]
    }\n`;
  const pvlan = (secondary, type) => `pvlan_mapping {
      primary_vlan_id = 500
      secondary_vlan_id = ${secondary}
      pvlan_type = "${type}"
    }\n`;
  const group = `distributed_virtual_switch_uuid = ${core}.id\n`;
  const vswitch = `name = "vSwitch1"\nhost_system_id = "${h1}"\n`;
  const standard = `name = "a:b/c"\nhost_system_id = "${h1}"\nvirtual_switch_name = vsphere_host_virtual_switch.s.name\n`;
  const onCore = `host = "${h0}"
    distributed_switch_port = ${core}.id
    distributed_port_group = vsphere_distributed_port_group.app.key\n`;
  const campus = "a86ec114-1915-5fba-b48e-5c2b06075be0";
  const primary = { primaryVlanId: 7, secondaryVlanId: 7, pvlanType: "promiscuous" };

  await lifecycle(
    sandbox,
    {
      [core]: {
        create: `${dvs}${pvlan(501, "isolated")}${pvlan(500, "promiscuous")}
          name = "core"
          version = "7.0.0"
          description = "first"
          contact_name = "Network team"
          contact_detail = "x100"
          ipv4_address = "192.0.2.10"
          netflow_collector_ip_address = "192.0.2.20"
          netflow_collector_port = 2055
          uplinks = ["a", "b"]
          vmotion_share_count = 75
          vmotion_maximum_mbit = 5000
          allow_promiscuous = true
          vlan_id = 10`,
        created: {
          version: "7.0.0",
          members: { [h0]: ["vmnic1"] },
          pvlans: ["promiscuous", "isolated"],
          vmotion: { limit: 5000, shares: { level: "custom", shares: 75 } },
          ipfixConfig: { collectorIpAddress: "192.0.2.20", collectorPort: 2055 },
          defaultPortConfig: { vlan: { vlanId: 10 }, securityPolicy: { allowPromiscuous: { value: true } } },
        },
        edit: `${dvs}${pvlan(501, "community")}${pvlan(500, "promiscuous")}
          host { host_system_id = "${h1}" }
          name = "core/2"
          folder = "fabric"
          version = "8.0.0"
          description = "second"
          contact_name = "Network team"
          contact_detail = "x200"
          ipv4_address = "192.0.2.10"
          netflow_collector_ip_address = "192.0.2.20"
          netflow_collector_port = 2056
          link_discovery_protocol = "lldp"
          network_resource_control_enabled = true
          uplinks = ["left", "right"]
          vmotion_share_level = "high"
          allow_promiscuous = false
          vlan_id = 0`,
        edited: {
          name: "core%2f2",
          version: "8.0.0",
          members: { [h0]: ["vmnic1"], [h1]: [] },
          pvlans: ["promiscuous", "community"],
          vmotion: { limit: 5000, shares: { level: "high", shares: 100 } },
          contact: { name: "Network team", contact: "x200" },
          ipfixConfig: { collectorIpAddress: "192.0.2.20", collectorPort: 2056 },
          linkDiscoveryProtocolConfig: { protocol: "lldp", operation: "listen" },
          networkResourceManagementEnabled: true,
          defaultPortConfig: { vlan: { vlanId: 0 }, securityPolicy: { allowPromiscuous: { value: false } } },
        },
        cleared: `${dvs}name = "core"`,
        afterClearing: { texts: "", hosts: 1, pvlans: [], networkResourceManagementEnabled: false },
        async observe({ id }) {
          const live = await switchOf(id);
          return (
            live && {
              ...live,
              version: live.productInfo.version,
              members: membersOf(live),
              hosts: live.host.length,
              pvlans: (live.pvlanConfig ?? []).map(({ pvlanType }) => pvlanType),
              vmotion: live.infrastructureTrafficResourceConfig.find(({ key }) => key === "vmotion").allocationInfo,
              texts: [
                live.description,
                live.contact.name,
                live.switchIpAddress,
                live.ipfixConfig.collectorIpAddress,
              ].join(""),
            }
          );
        },
        importId: "/DC0/network/core",
        remove: async ({ id }) => other.task("Destroy_Task", await switchRef(id)),
      },
      "vsphere_distributed_port_group.app": {
        create: `${group}name = "app"
          description = "tier"
          number_of_ports = 8
          vlan_override_allowed = true
          active_uplinks = ["a", "b"]
          failback = false
          vlan_range {
            min_vlan = 100
            max_vlan = 199
          }`,
        created: {
          numPorts: 8,
          policy: { vlanOverrideAllowed: true },
          defaultPortConfig: {
            vlan: { vlanId: [{ start: 100, end: 199 }] },
            uplinkTeamingPolicy: { rollingOrder: { value: true } },
          },
        },
        edit: `${group}name = "web"
          description = "tier"
          auto_expand = false
          vlan_override_allowed = true
          shaping_override_allowed = true
          active_uplinks = ["left"]
          standby_uplinks = ["right"]
          vlan_id = 120`,
        edited: {
          name: "web",
          autoExpand: false,
          policy: { vlanOverrideAllowed: true, shapingOverrideAllowed: true },
          defaultPortConfig: {
            vlan: { vlanId: 120 },
            uplinkTeamingPolicy: { uplinkPortOrder: { activeUplinkPort: ["left"], standbyUplinkPort: ["right"] } },
          },
        },
        cleared: `${group}name = "web"`,
        afterClearing: { description: "", autoExpand: true, policy: { vlanOverrideAllowed: false } },
        observe: async ({ id }) =>
          (await sandbox.object(id)) && { description: "", ...(await sandbox.object(id)).config },
        importId: "/DC0/network/web",
        remove: ({ id }) => other.task("Destroy_Task", moRef("DistributedVirtualPortgroup", id)),
      },
      "vsphere_distributed_virtual_switch_pvlan_mapping.m": {
        create: `distributed_virtual_switch_id = "${campus}"
          primary_vlan_id = 7
          secondary_vlan_id = 7
          pvlan_type = "promiscuous"`,
        created: primary,
        observe: async () => (await switchOf(campus)).pvlanConfig?.[0],
        importId: ({ id }) => id,
        remove: () => reconfigure(campus, { pvlanConfigSpec: [{ operation: "remove", pvlanEntry: primary }] }),
      },
      "vsphere_host_virtual_switch.s": {
        create: `${vswitch}network_adapters = ["vmnic1"]\nactive_nics = ["vmnic1"]`,
        created: { mtu: 1500, bridge: { nicDevice: ["vmnic1"] }, policy: { nicTeaming: { rollingOrder: false } } },
        edit: `${vswitch}network_adapters = ["vmnic1"]
          active_nics = []
          standby_nics = ["vmnic1"]
          mtu = 9000
          failback = false
          link_discovery_operation = "both"
          allow_mac_changes = false`,
        edited: {
          mtu: 9000,
          bridge: { linkDiscoveryProtocolConfig: { operation: "both" } },
          policy: {
            security: { macChanges: false },
            nicTeaming: { rollingOrder: true, nicOrder: { standbyNic: ["vmnic1"] } },
          },
        },
        cleared: `${vswitch}network_adapters = []\nactive_nics = []`,
        afterClearing: { mtu: 1500, policy: { security: { macChanges: true }, nicTeaming: { rollingOrder: true } } },
        observe: async () => (await networkOf(h1)).vswitch.find(({ name }) => name === "vSwitch1")?.spec,
        importId: ({ id }) => id,
        remove: () => onHost(h1, "RemoveVirtualSwitch", { vswitchName: "vSwitch1" }),
      },
      "vsphere_host_port_group.g": {
        create: `${standard}vlan_id = 30\nallow_promiscuous = true`,
        created: {
          spec: { vlanId: 30 },
          computedPolicy: { security: { allowPromiscuous: true, forgedTransmits: false } },
        },
        edit: `${standard}vlan_id = 4095\nallow_promiscuous = true\nallow_forged_transmits = true\nfailback = true`,
        edited: {
          spec: { vlanId: 4095 },
          computedPolicy: { security: { forgedTransmits: true }, nicTeaming: { rollingOrder: false } },
        },
        cleared: standard,
        afterClearing: {
          spec: { vlanId: 0 },
          computedPolicy: { security: { allowPromiscuous: false }, nicTeaming: { rollingOrder: true } },
        },
        observe: async () => (await networkOf(h1)).portgroup.find(({ spec }) => spec.name === "a:b/c"),
        importId: ({ id }) => id,
        remove: () => onHost(h1, "RemovePortGroup", { pgName: "a:b/c" }),
      },
      "vsphere_vnic.k": {
        create: `host = "${h0}"
          portgroup = "VM Network"
          services = ["vmotion"]
          ipv4 {
            ip = "192.0.2.31"
            netmask = "255.255.255.0"
            gw = "192.0.2.1"
          }
          ipv6 { addresses = ["2001:DB8:0::31/64", "2001:db8::32/64"] }`,
        created: {
          portgroup: "VM Network",
          services: ["vmotion"],
          six: ["2001:db8::31", "2001:db8::32"],
          gateway: "192.0.2.1",
        },
        edit: `${onCore}mtu = 9000
          services = ["vsan", "management"]
          ipv4 {
            ip = "192.0.2.31"
            netmask = "255.255.255.0"
            gw = "192.0.2.1"
          }
          ipv6 {
            addresses = ["2001:db8::33/64", "2001:db8::31/64"]
            gw = "2001:db8::1"
          }`,
        edited: {
          portgroup: "",
          spec: { mtu: 9000, ip: { ipAddress: "192.0.2.31" } },
          services: ["management", "vsan"],
          six: ["2001:db8::31", "2001:db8::33"],
          gateway: "192.0.2.1",
        },
        cleared: `${onCore}ipv4 { dhcp = true }`,
        afterClearing: { spec: { ip: { dhcp: true } }, services: [], six: [], gateway: undefined },
        async observe() {
          const live = (await networkOf(h0)).vnic.find(({ device }) => device === "vmk1");
          const { netConfig } = (await sandbox.object((await managersOf(h0)).virtualNicManager.value)).info;
          return (
            live && {
              ...live,
              services: netConfig
                .filter((it) => String(it.selectedVnic).includes("vmk1"))
                .map(({ nicType }) => nicType),
              six: (live.spec.ip.ipV6Config?.ipV6Address ?? []).map(({ ipAddress }) => ipAddress),
              gateway: live.spec.ipRouteSpec?.ipRouteConfig.defaultGateway,
            }
          );
        },
        importId: `${h0}_vmk1`,
        remove: () => onHost(h0, "RemoveVirtualNic", { device: "vmk1" }),
      },
    },
    { shared: 'data "vsphere_datacenter" "dc" { name = "DC0" }\n' },
  );
});

test("the examples survive lost replies, and leave alone what others add", async () => {
  const tf = await workspace(sandbox);
  const types = [
    "distributed_virtual_switch",
    "distributed_port_group",
    "distributed_virtual_switch_pvlan_mapping",
    "host_virtual_switch",
    "host_port_group",
    "vnic",
  ];
  const examples = [
    ...types.map((type) => `resources/vsphere_${type}`),
    "data-sources/vsphere_distributed_virtual_switch",
    "data-sources/vsphere_host",
  ];
  const hcl = `${examples.map(example).join("")}
    resource "vsphere_virtual_machine" "backup" {
      name = "backup"
      resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id
      host_system_id = data.vsphere_host.branch.id
      datastore_id = data.vsphere_datastore.ds.id
      wait_for_guest_net_timeout = 0
      network_interface { network_id = vsphere_host_port_group.backup.id }
      disk {
        label = "disk0"
        size = 1
      }
      clone { template_uuid = data.vsphere_virtual_machine.template.id }
    }`;
  for (const method of [
    "CreateDVS_Task",
    "CreateDVPortgroup_Task",
    "ReconfigureDvs_Task",
    "AddPortGroup",
    "AddVirtualNic",
  ]) {
    await sandbox.inject({ method, action: { drop: "reply" } });
  }
  await tf.apply(hcl);
  const { id: uuid } = tf.state("vsphere_distributed_virtual_switch.core");
  const [edge, branch] = [tf.state("data.vsphere_host.edge").id, tf.state("data.vsphere_host.branch").id];
  expect((await networkOf(edge)).vnic.map(({ device }) => device)).toEqual(["vmk0", "vmk1"]);
  expect((await sandbox.vm("backup")).config.hardware.device.map(({ backing }) => backing?.deviceName)).toContain(
    "backup",
  );
  expect(tf.state("data.vsphere_distributed_virtual_switch.campus").uplinks).toHaveLength(4);
  expect(tf.state("vsphere_host_port_group.backup").computed_policy).toMatchObject({
    "active_nics.#": "1",
    "active_nics.0": "vmnic1",
    allow_forged_transmits: "false",
    allow_mac_changes: "false",
    notify_switches: "true",
  });

  const nics = (...names) => ({
    _type: "DistributedVirtualSwitchHostMemberPnicBacking",
    pnicSpec: names.map((pnicDevice) => ({ pnicDevice })),
  });
  await reconfigure(uuid, {
    host: [
      { operation: "add", host: moRef("HostSystem", branch) },
      { operation: "edit", host: moRef("HostSystem", edge), backing: nics("vmnic1", "vmnic0") },
    ],
  });
  const guest = await other.task("CreateDVPortgroup_Task", await switchRef(uuid), {
    spec: { name: "guest", type: "ephemeral" },
  });
  await onHost(branch, "AddPortGroup", {
    portgrp: { name: "theirs", vlanId: 0, vswitchName: "vSwitchBackup", policy: {} },
  });
  // A host that vCenter cannot reach has not lost its adapters.
  await other.task("DisconnectHost_Task", moRef("HostSystem", edge));
  await tf.expectSettled();
  await other.task("ReconnectHost_Task", moRef("HostSystem", edge));

  await sandbox.resetRequests();
  await sandbox.inject({ method: "ReconfigureDvs_Task", action: { taskFault: "ConcurrentAccess" } });
  await tf.apply(hcl.replace(/devices +=.*/, "").replace("= 110", "= 111"));
  const live = await switchOf(uuid);
  expect(membersOf(live)).toEqual({ [edge]: ["vmnic0"], [branch]: [] });
  expect(live.pvlanConfig).toHaveLength(2);
  expect(await bodiesOf("ReconfigureDVPortgroup_Task")).toEqual([
    expect.stringMatching(
      /<\/configVersion><defaultPortConfig [^>]*><vlan [^>]*><inherited>false<\/inherited><vlanId>111<\/vlanId><\/vlan><\/defaultPortConfig><\/spec>/,
    ),
  ]);

  const { errors } = await tf.tryApply(undefined, "-destroy");
  expect(errors.join()).toMatch(/still holds "guest"/);
  expect(errors.join()).toMatch(/still holds "theirs"/);
  await other.task("Destroy_Task", guest);
  await onHost(branch, "RemovePortGroup", { pgName: "theirs" });
  expect((await tf.tryApply(undefined, "-destroy")).errors).toEqual([expect.stringContaining('hosts "DC0_C0_H1"')]);
  await reconfigure(uuid, { host: [{ operation: "remove", host: moRef("HostSystem", branch) }] });
  await tf.destroy();
  expect(await switchOf(uuid)).toBeUndefined();
});

test("an imported switch keeps the hosts that its configuration leaves out", async () => {
  const tf = await workspace(sandbox);
  const { warnings } = await tf.apply(`
    import {
      to = vsphere_distributed_virtual_switch.campus
      id = "/DC0/network/DVS0"
    }
    resource "vsphere_distributed_virtual_switch" "campus" {
      name = "DVS0"
      datacenter_id = data.vsphere_datacenter.dc.id
      host { host_system_id = "${await hostNamed("DC0_H0")}" }
    }`);
  expect(warnings.join()).toContain("Undeclared members stay on the switch DVS0");
  const { id, host } = tf.state("vsphere_distributed_virtual_switch.campus");
  expect([host.length, (await switchOf(id)).host.length]).toEqual([1, 4]);
  await tf.expectSettled();
});

test("mistakes surface in the plan", async () => {
  const tf = await workspace(sandbox, { prelude: false });
  const dvs = (name, body) =>
    `resource "vsphere_distributed_virtual_switch" "${name}" {\nname = "${name}"\ndatacenter_id = "datacenter-2"\n${body}\n}\n`;
  const invalid = await tf.plan(`
    ${dvs("a", 'nfs_share_level = "low"\nnfs_share_count = 70\nactive_uplinks = ["x"]\nstandby_uplinks = ["x"]')}
    ${dvs("b", 'pvlan_mapping {\nprimary_vlan_id = 1\nsecondary_vlan_id = 2\npvlan_type = "promiscuous"\n}')}
    ${dvs("c", "vlan_range {\nmin_vlan = 9\nmax_vlan = 2\n}")}
    resource "vsphere_vnic" "d" { host = "host-1" }
    resource "vsphere_host_virtual_switch" "e" {
      name = "e"
      host_system_id = "host-1"
      network_adapters = []
      active_nics = ["vmnic1"]
    }`);
  for (const part of [
    "means 25 shares",
    "both active and standby",
    "exactly when",
    "above max_vlan",
    "Set portgroup",
    'Add "vmnic1"',
  ]) {
    expect(invalid.output).toContain(part);
  }
  const refused = await tf.plan(
    dvs("a", 'lacp_api_version = "multipleLag"\nlacp_enabled = true') + dvs("b", 'version = "99.0.0"'),
  );
  expect(refused.output).toContain('only where lacp_api_version is "singleLag"');
  expect(refused.output).toContain("cannot run a switch of version 99.0.0");
});

test("the incumbent's port group state plans nothing, and adapters may come back in any order", async () => {
  const host = await hostNamed("DC0_H0");
  const tf = await workspace(sandbox, { prelude: false });
  const hcl = (vlan) => `
    resource "vsphere_host_virtual_switch" "s" {
      name = "old"
      host_system_id = "${host}"
      network_adapters = ["vmnic0", "vmnic1"]
      active_nics = ["vmnic0"]
    }
    resource "vsphere_host_port_group" "g" {
      name = "old"
      host_system_id = "${host}"
      virtual_switch_name = vsphere_host_virtual_switch.s.name
      vlan_id = ${vlan}
      failback = false
    }`;
  await tf.apply(hcl(1));
  // The incumbent keeps no notes, and sends failback = false as its opposite.
  tf.file(
    "terraform.tfstate",
    JSON.stringify(tf.stateFile(), (key, value) => (key === "private" ? undefined : value)),
  );
  const policy = {
    security: { allowPromiscuous: false, macChanges: false, forgedTransmits: false },
    nicTeaming: { rollingOrder: false, notifySwitches: false },
  };
  await onHost(host, "UpdatePortGroup", {
    pgName: "old",
    portgrp: { name: "old", vlanId: 1, vswitchName: "old", policy },
  });
  const bridge = { _type: "HostVirtualSwitchBondBridge", nicDevice: ["vmnic1", "vmnic0"] };
  await onHost(host, "UpdateVirtualSwitch", { vswitchName: "old", spec: { numPorts: 128, bridge } });
  await tf.expectSettled();

  expect((await tf.apply(hcl(2))).warnings.join()).toContain("Failback is on for old");
  expect((await networkOf(host)).portgroup.at(-1).spec.policy).toMatchObject({
    security: { forgedTransmits: false },
    nicTeaming: { rollingOrder: true, notifySwitches: false },
  });
});
