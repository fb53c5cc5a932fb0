import { bool, int, oneOf, string } from "../../../schema/attributes.ts";
import type { Mapping } from "../../../schema/fields.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { vm } from "./mapper.ts";

/** The first hardware version with a settable NUMA topology. */
export const NUMA_HARDWARE_VERSION = 20;

/** Zero means automatic, which the server reports as a flag beside the number that it chose. */
const coresPerSocket: Mapping<number> = {
  ...vm("hardware.numCoresPerSocket", "numCoresPerSocket"),
  read: ({ hardware }: vim.VirtualMachineConfigInfo) =>
    hardware.autoCoresPerSocket ? 0 : (hardware.numCoresPerSocket ?? 1),
};

const coresPerNumaNode: Mapping<number> = {
  ...vm("numaInfo.coresPerNumaNode", "virtualNuma.coresPerNumaNode"),
  read: ({ numaInfo }: vim.VirtualMachineConfigInfo) =>
    numaInfo?.autoCoresPerNumaNode ? 0 : numaInfo?.coresPerNumaNode,
};

export const cpuFields = {
  num_cpus: int({
    doc: "Virtual CPUs; 1 on a blank VM. A change restarts the VM unless hot-add or hot-remove was already on.",
    change: "may restart",
    inherited: true,
    min: 1,
    api: vm("hardware.numCPU", "numCPUs"),
  }),
  num_cores_per_socket: int({
    doc: "Cores in each socket, or 0 to let vSphere 8 choose; 1 on a blank VM.",
    requiresFor: (cores) => cores === 0 && "VirtualHardware.autoCoresPerSocket",
    inherited: true,
    min: 0,
    change: "restart",
    api: coresPerSocket,
  }),
  num_cores_per_numa_node: int({
    doc: `Cores in each NUMA node, or 0 to let vSphere choose. Needs hardware version ${NUMA_HARDWARE_VERSION}.`,
    requiresFor: (cores, { siblings }) =>
      cores > 0 && Number(siblings.hardware_version) >= NUMA_HARDWARE_VERSION && "VirtualMachineConfigSpec.virtualNuma",
    inherited: true,
    min: 0,
    change: "restart",
    api: coresPerNumaNode,
  }),
  cpu_hot_add_enabled: bool({
    doc: "Allows CPUs to be added while the VM runs.",
    default: false,
    change: "restart",
    api: vm("cpuHotAddEnabled"),
  }),
  cpu_hot_remove_enabled: bool({
    doc: "Allows CPUs to be removed while the VM runs.",
    default: false,
    change: "restart",
    api: vm("cpuHotRemoveEnabled"),
  }),
  cpu_performance_counters_enabled: bool({
    doc: "Shows the guest the CPU's performance counters.",
    default: false,
    change: "restart",
    api: vm("vPMCEnabled"),
  }),
  nested_hv_enabled: bool({
    doc: "Lets the guest run a hypervisor.",
    default: false,
    change: "restart",
    api: vm("nestedHVEnabled"),
  }),
  vbs_enabled: bool({
    doc: "Turns on Windows' virtualization-based security.",
    default: false,
    change: "restart",
    api: vm("flags.vbsEnabled"),
  }),
  vvtd_enabled: bool({
    doc: "Gives the guest an IOMMU (Intel VT-d or AMD-Vi).",
    default: false,
    change: "restart",
    api: vm("flags.vvtdEnabled"),
  }),
  hv_mode: oneOf(["hvAuto", "hvOn", "hvOff"], {
    doc: "Use of hardware virtualization. vSphere 8 no longer reports it.",
    inherited: true,
    change: "restart",
    same: (a, b) => (a || "hvAuto") === (b || "hvAuto"),
    api: vm("flags.virtualExecUsage"),
  }),
  ept_rvi_mode: oneOf(["automatic", "on", "off"], {
    doc: "Use of hardware memory virtualization. vSphere 8 no longer reports it.",
    inherited: true,
    change: "restart",
    same: (a, b) => (a || "automatic") === (b || "automatic"),
    api: vm("flags.virtualMmuUsage"),
  }),
  evc_mode: string({
    doc: "Per-VM Enhanced vMotion Compatibility mode, such as `intel-broadwell`.",
    requires: "ApplyEvcModeVM_Task",
    requiresFor: (mode) => mode !== "" && "vCenter",
    change: "restart",
  }),
};
