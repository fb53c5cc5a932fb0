// Every difference from the incumbent that may stay. `row` is the first cell of its row in docs/switching.md, `subject`
// matches the place as a failure prints it, and `when` narrows it. `differences.ts` says what a difference holds.
import { isEmpty } from "../../src/schema/value.ts";

const isUnset = (value) => value === null || value === undefined;
const nullThereEmptyHere = ({ theirs, ours }) => theirs === null && ours !== null && isEmpty(ours);
const isCopied = ({ body }) => Boolean(body.clone || body.ovf_deploy);
const any = (names) => `(${names.trim().split(/\s+/).join("|")})`;
const state = (type, names) => new RegExp(`^state ${type}\\.${any(names)}$`);
const server = (type, names) => new RegExp(`^server ${type}\\.${any(names)}$`);
const either = (...patterns) => new RegExp(patterns.map(({ source }) => source).join("|"));
const vm = (names) => state("(data.)?virtual_machine", names);
const device = (names) => server("VirtualMachine.config.hardware.device", names);
const after = (stage) => (it) => it.stage === stage;
const bodiesIn = (blocks) => Object.values(blocks?.resource?.vsphere_virtual_machine ?? {});
/** The VM of a configuration, which its data source's differences follow from too. */
const vmOf = ({ configuration, stage }) =>
  bodiesIn(stage === "edit" ? configuration?.edit : configuration?.blocks)[0] ?? {};
const omits = (name) => (it) => vmOf(it)[name] === undefined;
const editsCountOf = (block) => (it) =>
  it.stage === "edit" && bodiesIn(it.configuration?.blocks)[0]?.[block]?.length !== vmOf(it)[block]?.length;
const plainly = (name) => decodeURIComponent(String(name).replace(/%(?!2[5f]|5c)/g, "%25")).replace(/^\/|\/$/g, "");
const inOneOrder = ({ theirs, ours }) => String(theirs?.toSorted()) === String(ours?.toSorted());

export const EXCEPTIONS = [
  { row: "What the incumbent fails to apply", subject: /^error$/, when: ({ ours }) => !ours },
  { row: "An unset argument", subject: /^state /, when: nullThereEmptyHere },
  {
    row: "An import's state",
    subject: /^state /,
    when: ({ stage, theirs }) => stage === "import" && theirs === null,
  },
  {
    row: "An import's state",
    subject: either(
      /^state (?!virtual_machine\.)\w+\.(tags|custom_attributes|\w+_advanced_options)\b/,
      vm("vapp datastore_cluster_id hv_mode ept_rvi_mode vtpm"),
      state("content_library", "(publication|subscription).password"),
      state("compute_cluster", "ha_admission_control_performance_tolerance"),
      state("storage_drs_vm_override", "sdrs_enabled"),
    ),
    when: after("import"),
  },
  {
    row: "Spellings in state",
    subject: /^state [\w.]+\.(name|folder|path)$/,
    when: ({ theirs, ours }) => plainly(theirs) === plainly(ours),
  },
  { row: "Order in state", subject: either(/^state \w+\.(permissions|disk)_order$/, vm("tags")), when: inOneOrder },
  { row: "Order in state", subject: /^server \w+\.config\.defaultPortConfig\.vlan\.vlanId\.(start|end)$/ },
  {
    row: "Removed and zero values",
    subject: either(
      server("AuthorizationManager", "roles"),
      server("LicenseManager", "licenses.labels"),
      server(
        "ClusterComputeResource.configurationEx",
        "drsConfig.option orchestration.defaultVmReadiness.postReadyDelay",
      ),
      server("(VmwareDistributedVirtualSwitch.config|tags)", "description"),
      server("namespaces", "storage_specs"),
      state("role", "role_privileges"),
      state("(data.)?(tag|distributed_virtual_switch)", "description"),
      state("(data.)?license", "labels.\\w+"),
      state("compute_cluster", "drs_advanced_options.\\w+ ha_vm_restart_additional_delay"),
      state("data.namespace", "storage_policies config_status"),
      state("virtual_machine_class", "memory_reservation"),
    ),
    when: after("edit"),
  },
  {
    row: "Outputs that the incumbent leaves unset",
    subject: either(
      state("data.alarm", "enabled"),
      state("data.ovf_vm_template", "firmware num_cores_per_socket"),
      state("data.virtual_machine", "boot_retry_delay run_tools_scripts_\\w+ sync_time_with_host tools_upgrade_policy"),
      state("vapp_container", "parent_folder_id"),
    ),
    when: ({ theirs }) => isEmpty(theirs),
  },
  { row: "What the incumbent fails to apply", subject: state("data.datacenter", "virtual_machines") },
  {
    row: "Plans that never settle",
    subject: /^plan /,
    when: ({ ours }) => ours === undefined,
  },
  {
    row: "Settings at their default",
    subject: server(
      "VirtualMachine.config",
      `bootOptions.(bootRetry|efiSecureBoot)Enabled cpuHot(Add|Remove)Enabled memoryHotAddEnabled nestedHVEnabled
       vPMCEnabled flags.(diskUuidEnabled|enableLogging|vbsEnabled|vvtdEnabled) hardware.autoCoresPerSocket
       memoryReservationLockedToMax tools.(beforeGuestReboot|syncTimeWithHost)`,
    ),
    when: ({ theirs, ours }) => theirs === false && isUnset(ours),
  },
  { row: "A source's adapters", subject: state("virtual_machine", "network_interface.device_address"), when: isCopied },
  {
    row: "A source's adapters",
    subject: server("VirtualMachine", "config.hardware.device.unitNumber"),
    when: (it) => isCopied(it) && it.where.includes("[card "),
  },
  {
    row: "Which adapter a customization's entry is for",
    subject: /^customization\.nicSettingMap\.macAddress$/,
    when: ({ theirs }) => !theirs,
  },
  {
    row: "Settings at their default",
    subject: either(
      server("VirtualMachine.config.flags", "virtualExecUsage virtualMmuUsage"),
      vm("hv_mode ept_rvi_mode"),
    ),
    when: ({ theirs, ours }) => ["hvAuto", "automatic"].includes(theirs) && !ours,
  },
  {
    row: "CD-ROM drives and serial ports",
    subject: device("connectable.(allowGuestControl|connected|startConnected)"),
    when: ({ where }) => /Virtual(Cdrom|SerialPort)/.test(where),
  },
  {
    row: "Customization values that it drops",
    subject:
      /^(customization|server specifications\.spec)\.(identity\.hwClockUTC|nicSettingMap\.adapter\.ipV6Spec\.gateway)$/,
    when: ({ theirs }) => isUnset(theirs),
  },
  ...Object.entries({
    num_cpus: ["hardware.numCPU cpuAllocation.shares.shares", "cpu_share_count"],
    num_cores_per_socket: ["hardware.numCoresPerSocket", "num_cores_per_socket"],
    memory: ["hardware.memoryMB memoryAllocation.shares.shares", "memory_share_count"],
    firmware: ["firmware", "firmware"],
    scsi_type: ["hardware.device._typeName", "scsi_type"],
  }).map(([name, [properties, output]]) => ({
    row: "Unset firmware, CPUs, memory, controllers, disk format",
    subject: either(server("VirtualMachine.config", properties), vm(`${name} ${output}`)),
    when: (it) => omits(name)(it) && !it.where.includes("[card "),
  })),
  {
    row: "A disk's format flags",
    subject: either(device("backing.(thinProvisioned|eagerlyScrub)"), vm("disks?.(thin_provisioned|eagerly_scrub)")),
  },
  {
    row: "Names of disk files",
    subject: either(device("backing.fileName"), vm("disk.path disks.label"), /^server files$/),
    when: ({ theirs, ours, subject, stage }) =>
      subject === "server files"
        ? stage === "edit"
        : String(theirs).replace(/(_?\d+)?(\.vmdk)?$/, "") === String(ours).replace(/(_?\d+)?(\.vmdk)?$/, ""),
  },
  {
    row: "Removing a middle disk",
    subject: either(
      device("policy backing.(fileName|datastore)"),
      vm("disk.(path|datastore_id|storage_policy_id)"),
      /^server (Datastore\.vm|VirtualMachine\.datastore)$/,
    ),
    when: after("edit"),
  },
  {
    row: "A new disk's storage policy",
    subject: either(device("policy"), vm("disk.storage_policy_id")),
    when: (it) => !it.ours && /NVME|AHCI/.test(it.where),
  },
  {
    row: "Removing a middle disk with an index in its label",
    subject: /^error$/,
    when: ({ ours }) => ours.includes("reads two ways"),
  },
  {
    row: "Removing a middle adapter",
    subject: either(
      vm("network_interface[\\w.]*"),
      device("_typeName addressType macAddress backing.[\\w.]+ resourceAllocation.[\\w.]+"),
    ),
    when: (it) => editsCountOf("network_interface")(it) && /network_interface|\[card /.test(it.where),
  },
  {
    row: "Editing a network adapter",
    subject: either(vm("guest_ip_addresses default_ip_address"), server("VirtualMachine", "guest.net")),
    when: after("edit"),
  },
  { row: "Restarts", subject: vm("reboot_required"), when: ({ stage, ours }) => stage === "edit" && ours },
  {
    row: "vApp properties",
    subject: either(server("VirtualMachine.config.vAppConfig", "property.(value|userConfigurable)"), vm("vapp")),
    when: ({ theirs, where }) => /" "|^ $/.test(JSON.stringify(theirs)) || where.includes("[internal]"),
  },
  {
    row: "The data source's `scsi_type`",
    subject: state("data.virtual_machine", "scsi_type scsi_bus_sharing"),
    when: ({ theirs }) => theirs === "mixed",
  },
  { row: "`virtual_disk`", subject: state("virtual_disk", "type") },
  {
    row: "`content_library`, its items",
    subject: either(/^(state|plan) content_library_item\.description$/, server("libraries", "items.description")),
  },
  {
    row: "`resource_pool`, `vapp_container`",
    subject: either(
      /^(state|plan) (vapp_container|resource_pool)\.custom_attributes/,
      /^server (VirtualApp|ResourcePool)\.(customValue|config\.\w+Allocation)/,
      server("VirtualApp", "vAppConfig.entityConfig.waitingForGuest"),
    ),
  },
  {
    row: "`resource_pool`, `vapp_container`",
    subject: server("ResourcePool", "config.scaleDescendantsShares"),
    when: ({ theirs, ours }) => theirs === "disabled" && isUnset(ours),
  },
  {
    row: "`compute_cluster`",
    subject: either(
      server("vsan", "config.\\w+"),
      server(
        "ClusterComputeResource.configurationEx",
        "vsanConfigInfo proactiveDrsConfig infraUpdateHaConfig.enabled drsConfig.scaleDescendantsShares",
      ),
    ),
    when: ({ theirs, ours }) => isUnset(ours) && !JSON.stringify(theirs).includes("true"),
  },
  {
    row: "Cluster groups and rules",
    subject: either(
      state("data.compute_cluster_host_group", "host_system_ids"),
      server("ClusterComputeResource", "configurationEx.rule.ruleUuid"),
    ),
  },
  { row: "`host`", subject: state("host", "services"), when: ({ ours }) => isEmpty(ours) },
  {
    row: "Distributed switches and port groups",
    subject: /^(state distributed_(port_group|virtual_switch)|server (Vmware)?DistributedVirtual\w+\.config)\./,
    // A port group inherits from its switch, and rollingOrder is the opposite of failback.
    when: ({ ours, where, configuration }) =>
      where.endsWith("config_version") ||
      (ours === where.includes("rollingOrder") && /(?<!_allowed)":false/.test(JSON.stringify(configuration))),
  },
  {
    row: "`enable_logging` beside `ovf_deploy`, which the incumbent ignores",
    subject:
      /^(\w+ (data\.)?virtual_machine\.(enable_logging|planned_effects|reboot_required)|server .*enableLogging)$/,
    when: (it) => vmOf(it).ovf_deploy && vmOf(it).enable_logging,
  },
  {
    row: "Removed and zero values",
    subject: server("namespaces", "vm_service_spec.content_libraries"),
    when: ({ theirs, ours }) => theirs === undefined && isEmpty(ours),
  },
  {
    row: "Removed and zero values",
    subject: either(vm("annotation"), server("VirtualMachine", "config.annotation")),
    when: (it) => vmOf(it).annotation === "",
  },
  {
    row: "Customization values that it drops",
    subject: vm("default_ip_address"),
    when: (it) => vmOf(it).clone?.[0].customize?.[0].ipv6_gateway === "fe80::1",
  },
  {
    row: "Standard switches and port groups",
    subject: either(
      state("host_port_group", "check_beacon notify_switches failback shaping_enabled"),
      state("host_port_group.computed_policy", "failback notify_switches shaping_enabled check_beacon \\w+_nics.#"),
      state("host_virtual_switch", "failback"),
      server(
        "HostSystem.network.(portgroup|vswitch).(spec.policy|computedPolicy)",
        "nicTeaming(.(nicOrder|notifySwitches|rollingOrder|failureCriteria(.checkBeacon)?))? shapingPolicy(.enabled)?",
      ),
    ),
  },
  { row: "`vnic`", subject: server("HostSystem", "network.vnic.spec.ipRouteSpec"), when: ({ ours }) => isUnset(ours) },
  { row: "`nas_datastore`", subject: server("Datastore", "info.nas.name"), when: after("edit") },
  { row: "`virtual_machine_snapshot`", subject: state("virtual_machine_snapshot", "consolidate") },
  {
    row: "`guest_os_customization`",
    subject: state("guest_os_customization.spec", "ipv[46]_gateway windows_options.\\w*admin_password"),
  },
];
