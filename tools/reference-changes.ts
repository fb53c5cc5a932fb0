/** What the reference says that a change of an argument does. */
import type { Impact } from "../src/schema/fields.ts";

export const CHANGES = {
  live: "The object is changed in place.",
  restarts: "A running VM is restarted, and the plan says so.",
  "may restart": "Live or a restart, depending on the values and the VM. The plan says which.",
  replaces: "The object is destroyed and made again.",
  "may replace": "Some changes replace the object; the description says which.",
  recorded: "It matters only at creation. State takes the new value, and the object stays as it is.",
  refused: "vSphere cannot change it, so the plan is an error.",
  "add only": "Adding is live. Removing or editing is refused.",
  "by policy":
    "The VM's `on_customize_change` decides. By default an edit of a name or an address is refused, and any other is recorded in `customization_pending`.",
  "by version": "No plan can see a write-only value. It is sent when its `_wo_version` changes.",
};
export type Change = keyof typeof CHANGES;

export const DECLARED: Record<Impact, Change> = { "in-place": "live", restart: "restarts", replace: "replaces" };

/** Arguments by their dotted paths. `block.*` is the block and all in it. A secret stands for its twin's version. */
export type PlannedChanges = Partial<Record<Change, string[]>>;

/** Where a resource's own `plan` decides, so that the attribute's `change` does not tell. */
export const PLANNED: Record<string, PlannedChanges> = {
  vsphere_content_library: { "may replace": ["subscription"] },
  vsphere_content_library_item: { "may replace": ["file_url", "source_uuid"] },
  vsphere_file: { "may replace": ["source_file", "source_datacenter", "source_datastore"] },
  vsphere_host: { "may replace": ["datacenter"] },
  vsphere_license: { "may replace": ["license_key_wo_version"] },
  vsphere_supervisor: {
    refused: ["cluster", "dvs_uuid", "edge_cluster", "service_cidr.*", "management_network.*"],
    "add only": ["pod_cidr.*", "ingress_cidr.*", "egress_cidr.*"],
  },
  vsphere_virtual_disk: {
    "may replace": ["type", "datastore", "datacenter"],
    recorded: ["adapter_type", "create_directories", "datastore_cluster_id"],
  },
  vsphere_vmfs_datastore: { "may replace": ["host_system_id"], "add only": ["disks"] },
  vsphere_virtual_machine: {
    restarts: ["serial_port.*", "video_card.*", "vapp.properties", "vapp.enabled"],
    "may restart": [
      ...["num_cpus", "memory", "extra_config", "host_system_id", "usb_controllers", "vtpm", "cdrom", "vapp"],
      ...["scsi_controller", "scsi_controller_count", "sata_controller_count", "nvme_controller_count"],
      ...["disk", "disk.size", "disk.eagerly_scrub", "disk.enforce_format"],
      ...["network_interface", "network_interface.adapter_type"],
    ],
    live: ["clone.customize.timeout", "clone.customization_spec.timeout"],
    replaces: [
      ...["clone.template_uuid", "clone.linked_clone", "clone.instant_clone", "clone.snapshot_name"],
      ...["ovf_deploy.local_ovf_path", "ovf_deploy.remote_ovf_url", "ovf_deploy.deployment_option"],
    ],
    "may replace": ["clone", "ovf_deploy"],
    recorded: [
      ...["datastore_path", "network_interface.ovf_mapping", "clone.ovf_network_map", "clone.ovf_storage_map"],
      ...["ovf_network_map", "disk_provisioning", "ip_allocation_policy", "ip_protocol"].map(
        (it) => `ovf_deploy.${it}`,
      ),
    ],
    refused: ["disk.rdm_lun", "disk.rdm_mode"],
    "by policy": ["clone.customize.*", "clone.customization_spec.*"],
  },
};

export function plannedChange(planned: PlannedChanges, path: string): Change | undefined {
  const find = (wanted: string): Change | undefined =>
    (Object.keys(planned) as Change[]).find((change) => planned[change]?.includes(wanted));
  const names = path.split(".");
  const blocks = names.map((_, index) => `${names.slice(0, names.length - index).join(".")}.*`);
  return [path, path.replace(/_wo_version$/, ""), ...blocks].map(find).find(Boolean);
}
