import { changedArguments } from "../../schema/compare.ts";
import { formatPath, type Path, type Report } from "../../schema/diagnostics.ts";
import type { Attribute } from "../../schema/fields.ts";
import { isEmpty } from "../../schema/value.ts";
import { type About, compareReleases } from "../../vsphere/index.ts";
import type { Vm } from "./fields.ts";
import { ADAPTER_TYPES } from "./nics/fields.ts";
import { NUMA_HARDWARE_VERSION } from "./settings/cpu.ts";
import { settingFieldsOn } from "./settings/index.ts";

/** The release that brought each hardware version since 5.5. */
const HARDWARE_RELEASES: Record<number, string> = {
  11: "6.0",
  13: "6.5",
  14: "6.7",
  15: "6.7",
  17: "7.0",
  18: "7.0.1",
  19: "7.0.2",
  20: "8.0",
  21: "8.0.2",
  22: "9.0",
};

/** An argument that is in use, and the API type, with a field of it, that it needs. */
type Need = [path: Path, inUse: unknown, type: string, field?: string];

function needsOf(vm: Vm, server: About): Need[] {
  const fields = settingFieldsOn(server);
  const settings = changedArguments(fields, vm).flatMap((name): Need[] => {
    const { api, default: fallback } = fields[name] as Attribute;
    const idle = name === "num_cores_per_numa_node" && (vm.hardware_version ?? 0) < NUMA_HARDWARE_VERSION;
    const inUse = !isEmpty(vm[name]) && vm[name] !== fallback && !idle;
    return api?.path ? [[[name], inUse, "VirtualMachineConfigSpec", api.path]] : [];
  });
  const disks = vm.disk.flatMap((disk, index): Need[] => [
    [
      ["disk", index, "disk_sharing"],
      disk.disk_sharing === "sharingMultiWriter",
      "VirtualDiskFlatVer2BackingInfo",
      "sharing",
    ],
    [["disk", index, "controller_type"], disk.controller_type === "nvme", "VirtualNVMEController"],
  ]);
  const nics = vm.network_interface.flatMap((nic, index): Need[] => {
    const at = (argument: string): Path => ["network_interface", index, argument];
    return [
      [at("adapter_type"), nic.adapter_type, ADAPTER_TYPES[nic.adapter_type]],
      [at("external_port_id"), nic.external_port_id, "VirtualEthernetCard", "externalId"],
      [at("bandwidth_limit"), (nic.bandwidth_limit ?? -1) !== -1, "VirtualEthernetCard", "resourceAllocation"],
      [at("bandwidth_reservation"), nic.bandwidth_reservation, "VirtualEthernetCard", "resourceAllocation"],
      [
        at("bandwidth_share_level"),
        (nic.bandwidth_share_level ?? "normal") !== "normal",
        "VirtualEthernetCard",
        "resourceAllocation",
      ],
    ];
  });
  const customize = vm.clone[0]?.customize[0];
  const inCustomize = (block: string, argument: string): Path => ["clone", 0, "customize", 0, block, 0, argument];
  return [
    ...settings,
    ...disks,
    ...nics,
    [
      ["sync_time_with_host_periodically"],
      vm.sync_time_with_host_periodically,
      "ToolsConfigInfo",
      "syncTimeWithHostAllowed",
    ],
    [["num_cores_per_socket"], vm.num_cores_per_socket === 0, "VirtualHardware", "autoCoresPerSocket"],
    [["nvme_controller_count"], vm.nvme_controller_count, "VirtualNVMEController"],
    [["evc_mode"], vm.evc_mode, "ApplyEvcModeVM_Task"],
    [["vgpu_profiles"], vm.vgpu_profiles?.length, "VirtualPCIPassthroughVmiopBackingInfo"],
    ...(customize?.network_interface ?? []).map(
      (adapter, index): Need => [
        ["clone", 0, "customize", 0, "network_interface", index, "ipv6_only"],
        adapter.ipv6_only,
        "CustomizationDisableIpV4",
      ],
    ),
    [["clone", 0, "instant_clone"], vm.clone[0]?.instant_clone, "InstantClone_Task"],
    [["vtpm"], vm.vtpm.length, "VirtualTPM"],
    [
      ["video_card", 0, "graphics_3d", 0, "memory"],
      vm.video_card[0]?.graphics_3d[0]?.memory,
      "VirtualMachineVideoCard",
      "graphicsMemorySizeInKB",
    ],
    [
      inCustomize("linux_options", "script_text"),
      customize?.linux_options[0]?.script_text || customize?.linux_options[0]?.script_text_wo_version,
      "CustomizationLinuxPrep",
      "scriptText",
    ],
    [
      inCustomize("windows_options", "domain_ou"),
      customize?.windows_options[0]?.domain_ou,
      "CustomizationIdentification",
      "domainOU",
    ],
  ];
}

/** Refuses, on the argument, what this server is too old for or needs vCenter for. */
export function checkFeatures(wanted: Vm, prior: Vm | null, server: About, report: Report): void {
  const refuse = (path: Path, needs: string): void => {
    const argument = formatPath(path);
    const product = server.isVCenter ? "vCenter" : "standalone ESXi";
    report.error(
      `${argument} needs ${needs}`,
      `This server is ${product} ${server.release}. Remove or change ${argument}.`,
      path,
    );
  };
  for (const [path, inUse, type, field] of needsOf(wanted, server)) {
    if (inUse && !server.supports(type, field)) refuse(path, `vSphere ${server.releaseOf(type, field)} or later`);
  }
  const release =
    wanted.hardware_version !== prior?.hardware_version && HARDWARE_RELEASES[wanted.hardware_version ?? 0];
  if (release && compareReleases(server.release, release) < 0)
    refuse(["hardware_version"], `vSphere ${release} or later`);

  if (server.isVCenter) return;
  for (const name of ["folder", "datastore_cluster_id", "storage_policy_id", "evc_mode", "template"] as const) {
    if (wanted[name] && wanted[name] !== "/") refuse([name], "vCenter");
  }
  for (const [index, disk] of wanted.disk.entries()) {
    const stored = prior?.disk.find(({ uuid }) => uuid === disk.uuid);
    if (disk.storage_policy_id) refuse(["disk", index, "storage_policy_id"], "vCenter");
    if (stored && disk.datastore_id && disk.datastore_id !== stored.datastore_id)
      refuse(["disk", index, "datastore_id"], "vCenter to move");
  }

  if (prior && wanted.datastore_id && wanted.datastore_id !== prior.datastore_id)
    refuse(["datastore_id"], "vCenter to move");
}
