import { BOTH, shares, TEXTS } from "../draft.ts";
import { site } from "../site.ts";

const POLICY = {
  "allow_forged_transmits allow_mac_changes allow_promiscuous check_beacon failback notify_switches": BOTH,
  teaming_policy: ["loadbalance_ip", "loadbalance_srcid", "failover_explicit"],
};
const DISCOVERY = { link_discovery_operation: ["none", "listen", "both"] };

function shaping(dice, prefix) {
  const rates = { average_bandwidth: 1e6, peak_bandwidth: 2e6, burst_size: 1e5 };
  const chosen = dice.maybe(prefix, [{ enabled: false }, { enabled: true, ...rates }], 0.25) ?? {};
  return Object.fromEntries(Object.entries(chosen).map(([name, value]) => [`${prefix}_${name}`, value]));
}

function portSettings(dice, uplinks) {
  const order = { active_uplinks: uplinks.slice(0, 1), standby_uplinks: uplinks.slice(1) };
  const trunk = [10, 200].map((min_vlan) => ({ min_vlan, max_vlan: min_vlan + 9 }));
  return {
    ...dice.some({ ...POLICY, "block_all_ports netflow_enabled tx_uplink": BOTH }, 0.2),
    ...dice.maybe("vlan", [{ vlan_id: 0 }, { vlan_id: 42 }, { vlan_range: trunk }]),
    ...dice.maybe("order", [order, { active_uplinks: uplinks, standby_uplinks: [] }], 0.3),
    ...shaping(dice, "ingress_shaping"),
    ...shaping(dice, "egress_shaping"),
  };
}

function adapter(it, connection) {
  const dice = it.dice.at("adapter").editable;
  const ipv4 = { ip: "192.0.2.31", netmask: "255.255.255.0" };
  it.resource("vnic", {
    ...connection,
    ipv4: [dice.pick("ipv4", [{ dhcp: true }, ipv4, { ...ipv4, gw: "192.0.2.1" }])],
    ...dice.some({
      ipv6: [[{ addresses: ["2001:db8::31/64"], gw: "2001:db8::1" }], [{ autoconfig: true }]],
      mtu: [1500, 9000],
      services: [[], ["vmotion"], ["management", "vsan"]],
    }),
    ...it.dice.some({ mac: ["00:50:56:60:00:01"] }),
  });
}

export const network = {
  standardSwitch(it) {
    const dice = it.dice.editable;
    const host_system_id = it.host("esx")();
    const nics = it.dice.pick("nics", [[], ["vmnic1"], ["vmnic1"]]);
    const made = it.resource("host_virtual_switch", {
      name: it.mark,
      host_system_id,
      network_adapters: nics,
      active_nics: nics,
      ...dice.some({ ...POLICY, ...DISCOVERY, mtu: [1500, 9000], number_of_ports: [64], standby_nics: [[]] }),
      ...shaping(dice, "shaping"),
    });
    const group = it.resource("host_port_group", {
      name: it.name("group"),
      host_system_id,
      virtual_switch_name: made("name"),
      ...dice.at("group").some({ ...POLICY, vlan_id: [0, 42, 4095], active_nics: [nics] }),
      ...shaping(dice.at("group"), "shaping"),
    });
    adapter(it, { host: host_system_id, portgroup: group("name") });
  },
  distributedSwitch(it) {
    const dice = it.dice.editable;
    const named = it.dice.maybe("uplinks", [["up a", "up b"]]);
    const uplinks = named ?? ["uplink1", "uplink2"];
    const host = it.dice.chance("joined") && it.host("esx")();
    const pvlan = { primary_vlan_id: 500, secondary_vlan_id: 500, pvlan_type: "promiscuous" };
    const mapping = it.dice.maybe("pvlan", ["inline", "separate"], 0.4);
    const made = it.resource("distributed_virtual_switch", {
      name: it.name("", dice),
      datacenter_id: site.datacenter,
      uplinks: named,
      ...(host && { host: [{ host_system_id: host, ...it.dice.some({ devices: [["vmnic1"]] }, 0.6) }] }),
      ...{ inline: { pvlan_mapping: [pvlan] }, separate: { ignore_other_pvlan_mappings: true } }[mapping],
      ...it.labels(),
      ...it.dice.some({ folder: ["team"], version: ["7.0.0", "8.0.0"] }),
      ...dice.some(
        {
          ...DISCOVERY,
          "contact_detail contact_name description": TEXTS,
          "netflow_internal_flows_only network_resource_control_enabled": BOTH,
          "ipv4_address netflow_collector_ip_address": ["192.0.2.9"],
          "netflow_collector_port netflow_observation_domain_id netflow_sampling_rate": [0, 2055],
          "netflow_active_flow_timeout netflow_idle_flow_timeout": [60, 120],
          "vsan_maximum_mbit nfs_reservation_mbit": [100],
          link_discovery_protocol: ["cdp", "lldp"],
          max_mtu: [1500, 9000],
          multicast_filtering_mode: ["legacyFiltering", "snooping"],
        },
        0.2,
      ),
      ...shares(dice, "vmotion_share_level", "vmotion_share_count"),
      ...portSettings(dice, uplinks),
    });
    if (mapping === "separate")
      it.resource("distributed_virtual_switch_pvlan_mapping", { distributed_virtual_switch_id: made(), ...pvlan });
    const own = dice.at("group");
    const group = it.resource("distributed_port_group", {
      name: it.name("group", dice),
      distributed_virtual_switch_uuid: made(),
      ...it.labels("group"),
      ...own.some(
        {
          [`auto_expand block_override_allowed live_port_moving_allowed netflow_override_allowed vlan_override_allowed
            port_config_reset_at_disconnect security_policy_override_allowed shaping_override_allowed
            network_resource_pool_override_allowed traffic_filter_override_allowed uplink_teaming_override_allowed`]:
            BOTH,
          description: TEXTS,
          number_of_ports: [8, 16],
          port_name_format: ["<portgroupName>.<portIndex>"],
        },
        0.2,
      ),
      ...portSettings(own, uplinks),
    });
    it.lookup("distributed_virtual_switch", { name: made("name"), datacenter_id: site.datacenter }, [made]);
    const narrowed = it.dice.some({ distributed_virtual_switch_uuid: [made()] });
    it.lookup("network", { name: group("name"), datacenter_id: site.datacenter, ...narrowed }, [group]);
    if (host) adapter(it, { host, distributed_switch_port: made(), distributed_port_group: group() });
  },
};
