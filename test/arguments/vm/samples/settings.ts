// The VM's own settings, its place and its labels.
import { policiesOf } from "../../../../src/vsphere/policies.ts";
import {
  attribute,
  datastoreName,
  datastores,
  hosts,
  lab,
  networks,
  pod,
  policies,
  pools,
  sandbox,
  tags,
} from "../inventory.ts";

const EFI = { firmware: "efi", hardware_version: 19 };
const home = ({ config }) => /^\[(.*?)]/.exec(config.files.vmPathName)[1];
const keyed = (key) => ({ values: [{ [key]: "red" }, { [key]: "blue" }], shows: (map) => map[key] });
const decoded = (text) => Buffer.from(text ?? "", "base64").toString();
const guestinfo =
  (name) =>
  ({ extra }) =>
    decoded(extra[`guestinfo.${name}`]);
const metadata = (vm) => JSON.parse(guestinfo("metadata")(vm) || "{}");

const allocation = (kind) => ({
  [`${kind}_limit`]: `config.${kind}Allocation.limit`,
  [`${kind}_reservation`]: `config.${kind}Allocation.reservation`,
  [`${kind}_share_level`]: `config.${kind}Allocation.shares.level`,
  [`${kind}_share_count`]: {
    at: `config.${kind}Allocation.shares.shares`,
    with: { [`${kind}_share_level`]: "custom" },
  },
});

export const settings = {
  name: { at: "config.name", values: ["first name", "second name"] },
  annotation: { at: "config.annotation", values: ["red", "blue"] },
  guest_id: { at: "config.guestId", values: ["ubuntu64Guest", "rhel8_64Guest"] },
  alternate_guest_name: { at: "config.alternateGuestName", values: ["red", "blue"] },
  hardware_version: {
    at: "config.version",
    steps: [15, null, 17, 19, 17],
    does: "kept restarted restarted refused",
    shows: (version) => `vmx-${version}`,
  },
  enable_disk_uuid: "config.flags.diskUuidEnabled",
  enable_logging: { at: "config.flags.enableLogging", steps: [true, null, true, false], cleared: false },
  latency_sensitivity: "config.latencySensitivity.level",

  num_cpus: { at: "config.hardware.numCPU", with: { cpu_hot_add_enabled: true }, does: "kept live restarted" },
  num_cores_per_socket: { at: "config.hardware.numCoresPerSocket", with: { num_cpus: 4 } },
  num_cores_per_numa_node: { at: "config.numaInfo.coresPerNumaNode", with: { num_cpus: 4, hardware_version: 20 } },
  cpu_hot_add_enabled: "config.cpuHotAddEnabled",
  cpu_hot_remove_enabled: "config.cpuHotRemoveEnabled",
  cpu_performance_counters_enabled: "config.vPMCEnabled",
  nested_hv_enabled: "config.nestedHVEnabled",
  vbs_enabled: {
    at: "config.flags.vbsEnabled",
    with: { ...EFI, efi_secure_boot_enabled: true, nested_hv_enabled: true, vvtd_enabled: true },
  },
  vvtd_enabled: "config.flags.vvtdEnabled",
  hv_mode: { at: "config.flags.virtualExecUsage", values: ["hvOn", "hvOff"] },
  ept_rvi_mode: { at: "config.flags.virtualMmuUsage", values: ["on", "off"] },
  evc_mode: { at: "runtime.minRequiredEVCModeKey", values: ["intel-haswell", "intel-skylake"], with: EFI },
  ...allocation("cpu"),

  memory: {
    at: "config.hardware.memoryMB",
    values: [1536, 2048],
    with: { memory_hot_add_enabled: true },
    does: "kept live restarted",
  },
  memory_hot_add_enabled: "config.memoryHotAddEnabled",
  memory_reservation_locked_to_max: "config.memoryReservationLockedToMax",
  swap_placement_policy: "config.swapPlacement",
  ...allocation("memory"),

  firmware: { at: "config.firmware", values: ["efi", "bios"] },
  efi_secure_boot_enabled: { at: "config.bootOptions.efiSecureBootEnabled", with: EFI },
  boot_delay: "config.bootOptions.bootDelay",
  boot_retry_enabled: "config.bootOptions.bootRetryEnabled",
  boot_retry_delay: "config.bootOptions.bootRetryDelay",
  boot_order: {
    at: ({ config }) => config.bootOptions.bootOrder?.map((it) => /Bootable(.*)Device/.exec(it._typeName)[1]),
    values: [["disk", "network"], ["network"]],
    shows: (order) => order.map((kind) => ({ disk: "Disk", network: "Ethernet" })[kind]),
    with: { disk: [{ label: "boot", size: 1 }], network_interface: [{ network_id: networks[0] }] },
  },

  sync_time_with_host: "config.tools.syncTimeWithHostAllowed",
  sync_time_with_host_periodically: "config.tools.syncTimeWithHost",
  tools_upgrade_policy: "config.tools.toolsUpgradePolicy",
  run_tools_scripts_after_power_on: "config.tools.afterPowerOn",
  run_tools_scripts_after_resume: "config.tools.afterResume",
  run_tools_scripts_before_guest_reboot: "config.tools.beforeGuestReboot",
  run_tools_scripts_before_guest_shutdown: "config.tools.beforeGuestShutdown",
  run_tools_scripts_before_guest_standby: "config.tools.beforeGuestStandby",

  extra_config: { at: "extra.colour", ...keyed("colour"), does: "restarted restarted restarted" },
  extra_config_wo: {
    at: "extra.colour",
    ...keyed("colour"),
    with: { clone: [{ template_uuid: lab.template }] },
    resentAfterImport: true,
    does: "restarted restarted restarted",
  },
  cloud_init: { at: guestinfo("userdata"), values: [[{ user_data: "red" }]], shows: () => "red" },
  "cloud_init.user_data": { at: guestinfo("userdata"), values: ["red", "blue"] },
  "cloud_init.vendor_data": { at: guestinfo("vendordata"), values: ["red", "blue"] },
  "cloud_init.metadata": { at: (vm) => metadata(vm).colour, ...keyed("colour") },
  "cloud_init.network_config": { at: (vm) => decoded(metadata(vm).network), values: ["version: 1", "version: 2"] },

  resource_pool_id: { at: "resourcePool.value", values: pools },
  host_system_id: { at: "runtime.host.value", values: hosts, does: "kept live live" },
  folder: {
    at: async ({ parent }) => (await sandbox.object(parent.value)).name,
    values: ["red", "blue"],
    cleared: "vm",
  },
  datastore_id: { at: home, values: datastores.toReversed(), shows: datastoreName },
  datastore_cluster_id: {
    at: home,
    values: [pod],
    shows: () => "LocalDS_2",
    beside: { datastore_id: null },
    cleared: "LocalDS_0",
  },
  datastore_path: { at: ({ config }) => /] (.*)\//.exec(config.files.vmPathName)[1], values: ["red", "blue"] },
  storage_policy_id: { at: async ({ moid }) => (await policiesOf(lab.other, moid, [])).home, values: policies },

  power_state: {
    at: "runtime.powerState",
    steps: ["off", null, "on", "suspended", "off"],
    shows: (state) => ({ on: "poweredOn", off: "poweredOff" })[state] ?? state,
    switchesPower: true,
  },
  template: { at: "config.template", steps: [true, null, false, true], switchesPower: true },
  tags: { at: (vm) => lab.tagsOf(vm), values: tags.map((tag) => [tag]) },
  custom_attributes: { at: "customValue.0.value", ...keyed(attribute) },
};
