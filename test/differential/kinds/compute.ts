import { BOTH, dependsOn, shares } from "../draft.ts";
import { site } from "../site.ts";

const AUTOMATION = ["manual", "partiallyAutomated", "fullyAutomated"];
const HA_OF_A_VM = {
  ha_datastore_apd_recovery_action: ["none", "reset"],
  ha_datastore_apd_response: ["disabled", "warning", "restartConservative"],
  ha_datastore_pdl_response: ["disabled", "warning", "restartAggressive"],
  ha_host_isolation_response: ["none", "powerOff", "shutdown"],
  ha_vm_monitoring: ["vmMonitoringDisabled", "vmMonitoringOnly", "vmAndAppMonitoring"],
  ha_vm_restart_priority: ["lowest", "medium", "high"],
  "ha_datastore_apd_response_delay ha_vm_failure_interval ha_vm_minimum_uptime ha_vm_restart_timeout": [60, 240],
  ha_vm_maximum_failure_window: [-1, 3600],
  ha_vm_maximum_resets: [1, 5],
};

function allocation(dice) {
  return {
    ...dice.some({
      "cpu_expandable memory_expandable": BOTH,
      "cpu_limit memory_limit": [-1, 4000],
      "cpu_reservation memory_reservation": [0, 100],
    }),
    ...shares(dice, "cpu_share_level", "cpu_shares"),
    ...shares(dice, "memory_share_level", "memory_shares"),
  };
}

function admissionControl(dice) {
  const prefix = "ha_admission_control_";
  const policy = dice.maybe("policy", ["resourcePercentage", "slotPolicy", "disabled"]);
  const percentages = { resource_percentage_cpu: 30, resource_percentage_memory: 35 };
  const slot = { slot_policy_explicit_cpu: 64, slot_policy_explicit_memory: 256 };
  const details = {
    resourcePercentage: { resource_percentage_auto_compute: false, ...percentages },
    slotPolicy: { slot_policy_use_explicit_size: true, ...slot },
  };
  const chosen = {
    policy,
    ...(dice.chance("details") && details[policy]),
    ...dice.some({ host_failure_tolerance: [1, 2], performance_tolerance: [0, 80] }),
  };
  return Object.fromEntries(Object.entries(chosen).map(([name, value]) => [prefix + name, value]));
}

export const compute = {
  pools(it) {
    const { editable } = it.dice;
    const scaling = editable.some({ scale_descendants_shares: ["disabled", "scaleCpuAndMemoryShares"] });
    const body = { name: it.name("", editable), parent_resource_pool_id: site.pool, ...allocation(editable) };
    const outer = it.resource("resource_pool", { ...body, ...it.labels() });
    const parent_resource_pool_id = editable.pick("parent", [outer(), site.childPool]);
    const inner = it.resource(
      "resource_pool",
      { name: it.name("inner"), parent_resource_pool_id, ...scaling },
      "inner",
    );
    it.lookup("resource_pool", { name: inner("name"), parent_resource_pool_id }, [inner]);
  },
  vApp(it) {
    const { dice } = it;
    const container = it.resource("vapp_container", {
      name: it.name(),
      parent_resource_pool_id: site.pool,
      ...dice.some({ parent_folder_id: ["«/DC0/vm»", "«/DC0/vm/team»"] }, 0.7),
      ...allocation(dice.editable),
      ...it.labels(),
    });
    const member = it.resource("virtual_machine", {
      name: `${it.mark}-member`,
      resource_pool_id: container(),
      datastore_id: site.datastores[0],
      guest_id: "ubuntu64Guest",
      disk: [{ label: "disk0", size: 1 }],
      network_interface: [{ network_id: site.networks[0] }],
    });
    it.resource("vapp_entity", {
      container_id: container(),
      target_id: member("moid"),
      ...dice.editable.some({
        start_action: ["none", "powerOn"],
        stop_action: ["none", "guestShutdown"],
        "start_delay stop_delay": [0, 30],
        start_order: [1, 2],
        wait_for_guest: BOTH,
      }),
    });
    it.lookup("vapp_container", { name: container("name"), datacenter_id: site.datacenter }, [container]);
  },
  cluster(it) {
    const dice = it.dice.editable;
    const cluster = it.resource("compute_cluster", {
      name: it.name("", dice),
      datacenter_id: site.datacenter,
      host_managed: true,
      ...it.labels(),
      ...admissionControl(dice),
      ...dice.some({ "drs_enabled ha_enabled": BOTH }, 0.7),
      ...it.dice.some({ vsan_enabled: BOTH }, 0.2),
      ...dice.some(
        {
          ...HA_OF_A_VM,
          "dpm_enabled drs_enable_predictive_drs drs_enable_vm_overrides proactive_ha_enabled": BOTH,
          "dpm_threshold drs_migration_threshold": [1, 5],
          "ha_host_monitoring ha_vm_component_protection": ["enabled", "disabled"],
          "proactive_ha_moderate_remediation proactive_ha_severe_remediation": ["MaintenanceMode", "QuarantineMode"],
          folder: ["team", ""],
          dpm_automation_level: ["manual", "automated"],
          drs_automation_level: AUTOMATION,
          drs_advanced_options: [{}, { TryBalanceVmsPerHost: "1" }],
          drs_scale_descendants_shares: ["disabled", "scaleCpuAndMemoryShares"],
          ha_advanced_options: [{}, { "das.ignoreRedundantNetWarning": "true" }],
          ha_heartbeat_datastore_ids: [[], site.datastores],
          ha_heartbeat_datastore_policy: ["allFeasibleDs", "allFeasibleDsWithUserPreference"],
          ha_vm_dependency_restart_condition: ["none", "poweredOn"],
          ha_vm_restart_additional_delay: [0, 30],
          proactive_ha_automation_level: ["Manual", "Automated"],
        },
        0.2,
      ),
    });
    it.lookup("compute_cluster", { name: cluster("name"), datacenter_id: site.datacenter }, [cluster]);
    if (it.dice.chance("empty")) return;
    const host = it.host("member", { cluster: cluster() });
    const power = dice.at("host").some({ dpm_enabled: BOTH, dpm_automation_level: ["manual", "automated"] }, 0.6);
    it.resource("dpm_host_override", { compute_cluster_id: cluster(), host_system_id: host(), ...power });
  },
  host(it) {
    const dice = it.dice.editable;
    const ntpd = dice.some({ enabled: BOTH, policy: ["on", "off"], ntp_servers: [["ntp.example.test"]] }, 0.8);
    const place = { datacenter: site.datacenter, ...it.labels(), ...it.dice.some({ services: [[{ ntpd: [ntpd] }]] }) };
    it.host("alone", { ...place, ...dice.some({ "maintenance force": BOTH, lockdown: ["disabled", "normal"] }) });
  },
  rules(it) {
    const dice = it.dice.editable;
    const vms = ["a", "b", "c"].map((role) => it.existingVm(role).uuid);
    const add = (type, role, body) =>
      it.resource(`compute_cluster_${type}`, { compute_cluster_id: site.cluster, name: it.name(role), ...body }, role);
    const rule = (type, role, body) =>
      add(type, role, { ...body, ...dice.at(role).some({ "enabled mandatory": BOTH }) });
    const pair = (label) => dice.pick(label, [vms, vms.slice(1), vms.slice(0, 2)]);
    const rack = add("host_group", "rack", dice.some({ host_system_ids: [[], site.hosts, site.hosts.slice(1)] }, 0.9));
    const [web, db] = ["web", "db"].map((role) => add("vm_group", role, { virtual_machine_ids: pair(role) }));
    const side = it.dice.pick("side", ["affinity", "anti_affinity"]);
    rule(`vm_${side}_rule`, "placing", { virtual_machine_ids: pair("placing") });
    rule("vm_dependency_rule", "order", { vm_group_name: web("name"), dependency_vm_group_name: db("name") });
    rule("vm_host_rule", "pin", { vm_group_name: db("name"), [`${side}_host_group_name`]: rack("name") });
    it.lookup("compute_cluster_host_group", { compute_cluster_id: site.cluster, name: rack("name") }, [rack]);
  },
  overrides(it) {
    const dice = it.dice.editable;
    const target = { compute_cluster_id: site.cluster, virtual_machine_id: it.existingVm("a").uuid };
    const drs = it.resource("drs_vm_override", {
      ...target,
      ...dice.some({ drs_enabled: BOTH, drs_automation_level: AUTOMATION }, 0.6),
    });
    const ha = dice.some({ ...HA_OF_A_VM, ha_vm_monitoring_use_cluster_defaults: BOTH });
    it.resource("ha_vm_override", { ...target, ...ha, ...dependsOn(drs) });
  },
};
