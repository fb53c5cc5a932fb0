/** What each type's tests run against. None has been run against a real vCenter. */
import type { Kind } from "./examples.ts";

export const WITNESSES = {
  vcsim:
    "Its first example is also applied and destroyed on VMware's simulator as it comes, a witness independent of Holdfast. Its other tests run with Holdfast's additions.",
  sandbox:
    "It is tested only with Holdfast's additions to the simulator. Those follow VMware's API reference, but share their authors with the provider, and may share its mistakes.",
};

export type Witness = keyof typeof WITNESSES;

/** `test/provider/examples.test.ts` applies the main example of each of these to plain vcsim. */
const ON_PLAIN_VCSIM: Partial<Record<Kind, string[]>> = {
  resources: [
    "vsphere_compute_cluster_host_group",
    "vsphere_compute_cluster_vm_affinity_rule",
    "vsphere_compute_cluster_vm_anti_affinity_rule",
    "vsphere_compute_cluster_vm_group",
    "vsphere_content_library",
    "vsphere_custom_attribute",
    "vsphere_datacenter",
    "vsphere_entity_permissions",
    "vsphere_file",
    "vsphere_folder",
    "vsphere_license",
    "vsphere_resource_pool",
    "vsphere_role",
    "vsphere_tag",
    "vsphere_tag_attachment",
    "vsphere_tag_category",
    "vsphere_vapp_container",
    "vsphere_virtual_disk",
    "vsphere_virtual_machine",
    "vsphere_virtual_machine_class",
    "vsphere_vm_storage_policy",
    "vsphere_zone",
  ],
  "data-sources": [
    "vsphere_compute_cluster",
    "vsphere_compute_cluster_host_group",
    "vsphere_content_library",
    "vsphere_custom_attribute",
    "vsphere_datacenter",
    "vsphere_datastore",
    "vsphere_datastore_cluster",
    "vsphere_datastore_stats",
    "vsphere_dynamic",
    "vsphere_folder",
    "vsphere_host",
    "vsphere_host_base_images",
    "vsphere_host_pci_device",
    "vsphere_license",
    "vsphere_network",
    "vsphere_ovf_vm_template",
    "vsphere_resource_pool",
    "vsphere_role",
    "vsphere_storage_policy",
    "vsphere_tag",
    "vsphere_tag_category",
    "vsphere_vapp_container",
    "vsphere_virtual_machine",
    "vsphere_virtual_machines",
    "vsphere_vmfs_disks",
    "vsphere_zone",
  ],
};

export function testedAgainst(kind: Kind, type: string): Witness {
  return ON_PLAIN_VCSIM[kind]?.includes(type) ? "vcsim" : "sandbox";
}
