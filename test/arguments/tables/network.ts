import { moRef } from "../../../src/vsphere/index.ts";
import type { Tables } from "../table.ts";

const PVLANS = [
  [500, 500, "promiscuous"],
  [500, 501, "isolated"],
  [500, 502, "community"],
  [600, 600, "promiscuous"],
].map(([primary_vlan_id, secondary_vlan_id, pvlan_type]) => ({ primary_vlan_id, secondary_vlan_id, pvlan_type }));
const UPLINKS = ["a", "b", "c"];
const ADDRESSES = ["192.0.2.10", "192.0.2.11"];

const switches = (bench, more) =>
  bench.pair("distributed_virtual_switch", (name) => ({ name, datacenter_id: bench.datacenter, ...more }));
const switchId = async ({ other }, uuid) =>
  (await other.call("QueryDvsByUuid", moRef("DistributedVirtualSwitchManager", "DVSManager"), { uuid })).value;

/** What the hosts' network systems hold of one kind. */
async function onHosts(bench, kind, hosts = bench.hosts.slice(0, 2)) {
  const systems = (await bench.objects(hosts)).map(({ configManager }) => configManager.networkSystem.value);
  return async () => (await bench.objects(systems)).map(({ networkInfo }) => networkInfo[kind]);
}

const portHints = {
  vlan_range: [10, 20].map((min_vlan) => ({ min_vlan, max_vlan: 99 })),
  "vlan_range.min_vlan": [10, 20],
  "vlan_range.max_vlan": [98, 99],
  port_private_secondary_vlan_id: [501, 502],
  active_uplinks: { values: [["a"], ["b"]], with: { standby_uplinks: ["c"] } },
  standby_uplinks: { values: [["a"], ["b"]], with: { active_uplinks: ["c"] } },
};

export const network: Tables = {
  async distributed_virtual_switch(bench) {
    const moid = ({ id }) => switchId(bench, id);
    const primaries = PVLANS.filter(({ pvlan_type }) => pvlan_type === "promiscuous");
    const secondary = { with: { pvlan_mapping: [PVLANS[1], ...primaries] } };
    return {
      look: async (state) => bench.sandbox.object(await moid(state)),
      base: { uplinks: UPLINKS },
      hints: {
        ...portHints,
        ...(await bench.labels("VmwareDistributedVirtualSwitch", moid)),
        datacenter_id: [bench.datacenter, ...(await bench.datacenters()).slice(1)],
        folder: await bench.folders("network"),
        version: ["7.0.0", "8.0.0"],
        uplinks: { values: [UPLINKS, ["x", "y", "z"]], alone: true },
        "version *_version host.*": { alone: true },
        // A count makes the level custom, so counts and levels walk apart.
        "*_share_count": { with: { description: "counted" } },
        "lacp_enabled lacp_mode": { with: { lacp_api_version: "singleLag" } },
        "*_maximum_mbit": [1000, 2000],
        "*_share_level": ["low", "high"],
        "ipv4_address netflow_collector_ip_address": ADDRESSES,
        "host.host_system_id": bench.hosts.slice(0, 2),
        "host.devices": [["vmnic1"]],
        pvlan_mapping: primaries,
        "pvlan_mapping.primary_vlan_id": { ...secondary, values: [500, 600] },
        "pvlan_mapping.secondary_vlan_id": { ...secondary, values: [501, 502] },
        "pvlan_mapping.pvlan_type": { ...secondary, values: ["isolated", "community"] },
        port_private_secondary_vlan_id: { values: [501, 502], with: { pvlan_mapping: PVLANS } },
        ignore_other_pvlan_mappings: {
          async steers(it, config) {
            await it.reach(config);
            await bench.make("distributed_virtual_switch_pvlan_mapping", {
              distributed_virtual_switch_id: it.state().id,
              ...PVLANS[0],
            });
            return (await it.plan(config, { refresh: true })).action;
          },
        },
      },
    };
  },
  distributed_port_group: async (bench) => ({
    look: bench.object,
    hints: {
      ...portHints,
      ...(await bench.labels("DistributedVirtualPortgroup")),
      distributed_virtual_switch_uuid: await switches(bench, { uplinks: UPLINKS, pvlan_mapping: PVLANS }),
      "type auto_expand": { alone: true },
      "lacp_enabled lacp_mode": { warns: /lacp_\w+ has no effect/ },
    },
  }),
  async distributed_virtual_switch_pvlan_mapping(bench) {
    const uuids = await switches(bench, { pvlan_mapping: [PVLANS[0], PVLANS[3]], ignore_other_pvlan_mappings: true });
    const ids = await Promise.all(uuids.map((uuid) => switchId(bench, uuid)));
    return {
      look: async () => (await bench.objects(ids)).map(({ config }) => config.pvlanConfig),
      hints: {
        distributed_virtual_switch_id: uuids,
        primary_vlan_id: [500, 600],
        secondary_vlan_id: [501, 502],
        pvlan_type: ["isolated", "community"],
      },
    };
  },
  host_virtual_switch: async (bench) => ({
    look: await onHosts(bench, "vswitch"),
    base: { active_nics: [] },
    hints: {
      host_system_id: bench.hosts.slice(0, 2),
      "network_adapters active_nics": [["vmnic1"], []],
      standby_nics: [["vmnic1"]],
      "*_adapters *_nics": { alone: true },
      mtu: [1600, 9000],
    },
  }),
  async host_port_group(bench) {
    const hosts = await bench.newHosts();
    for (const host_system_id of hosts)
      for (const [name, nics] of Object.entries({ first: ["vmnic1"], second: [] }))
        await bench.make("host_virtual_switch", { name, host_system_id, network_adapters: nics, active_nics: nics });
    return {
      look: await onHosts(bench, "portgroup", hosts),
      hints: {
        host_system_id: hosts,
        virtual_switch_name: ["first", "second"],
        "active_nics standby_nics": { values: [["vmnic1"]], alone: true },
      },
    };
  },
  async vnic(bench) {
    const hosts = await bench.newHosts();
    for (const host_system_id of hosts)
      for (const name of ["first", "second"])
        await bench.make("host_port_group", { name, host_system_id, virtual_switch_name: "vSwitch0" });
    const uuids = await switches(bench, { host: [{ host_system_id: hosts[0] }] });
    const groups = [];
    for (const distributed_virtual_switch_uuid of uuids)
      groups.push(
        await bench.pair("distributed_port_group", (name) => ({ name, distributed_virtual_switch_uuid }), "key"),
      );
    const { configManager } = await bench.sandbox.object(hosts[0]);
    const standard = { portgroup: "first" };
    const dhcp = { ipv4: [{ dhcp: true }] };
    const fixed = { ipv4: [{ ip: ADDRESSES[0], netmask: "255.255.255.0" }] };
    const orElse = (instead) => (value) => (value ? {} : instead);
    return {
      look: await onHosts(bench, "vnic", hosts),
      remembers: true,
      base: { ...standard, ...dhcp },
      hints: {
        host: hosts,
        portgroup: { values: ["first", "second"], along: orElse({ distributed_switch_port: uuids[0] }) },
        distributed_switch_port: {
          values: uuids,
          along: (uuid) => (uuid ? { distributed_port_group: groups[uuids.indexOf(uuid)][0] } : standard),
        },
        distributed_port_group: { values: groups[0], along: orElse(standard) },
        mac: ["00:50:56:00:00:01", "00:50:56:00:00:02"],
        mtu: [1600, 9000],
        netstack: ["vmotion", "provisioning"],
        services: {
          values: [["vmotion"], ["vsan"]],
          look: () => bench.sandbox.object(configManager.virtualNicManager.value),
        },
        ipv4: { values: dhcp.ipv4, with: { ipv6: [{ dhcp: true }] } },
        "ipv4.dhcp": { along: orElse(fixed) },
        "ipv4.ip": { values: ADDRESSES, with: fixed, along: orElse(dhcp) },
        "ipv4.netmask": { values: ["255.255.255.0", "255.255.0.0"], with: fixed, along: orElse(dhcp) },
        "ipv4.gw": { values: ["192.0.2.1", "192.0.2.2"], with: fixed },
        ipv6: [{ addresses: ["2001:db8::9/64"] }],
        "ipv6.addresses": { values: [["2001:db8::10/64"], ["2001:db8::11/64"]], with: { "ipv6.dhcp": true } },
        "ipv6.gw": ["2001:db8::1", "2001:db8::2"],
      },
    };
  },
};
