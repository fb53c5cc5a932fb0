/**
 * The privileges that each resource type needs over its life. The ids are the API reference's "Required privileges"
 * of the methods that the type calls. The REST services' are those of the same name in vCenter's own list.
 */

/** Privileges by the argument or block that calls for them. `always` holds those of the type itself. */
type Needs = Record<string, string[]>;

function of(group: string, names: string): string[] {
  return names.split(" ").map((name) => `${group}.${name}`);
}

const TAGGING = of("InventoryService.Tagging", "AttachTag ObjectAttachable");
const CLUSTER_EDIT = { always: ["Host.Inventory.EditCluster"] };
const POD_EDIT = { always: ["StoragePod.Config"] };
const HOST_NETWORK = { always: ["Host.Config.Network"] };
const NAMESPACES = { always: ["Namespaces.Manage"] };
const DATASTORE = { always: ["Host.Config.Storage", "Datastore.Rename"], folder: ["Datastore.Move"] };

const VIRTUAL_MACHINE: Needs = {
  always: [
    ...of("VirtualMachine.Inventory", "Create Delete"),
    ...of("VirtualMachine.Interact", "PowerOn PowerOff"),
    ...of("VirtualMachine.Config", "AdvancedConfig AddRemoveDevice EditDevice Settings CPUCount Memory Rename"),
    "Resource.AssignVMToPool",
    "Datastore.AllocateSpace",
  ],
  disk: of("VirtualMachine.Config", "AddNewDisk RemoveDisk DiskExtend"),
  attach: ["VirtualMachine.Config.AddExistingDisk"],
  network_interface: ["Network.Assign"],
  clone: ["VirtualMachine.Inventory.CreateFromExisting", ...of("VirtualMachine.Provisioning", "Clone DeployTemplate")],
  customize: ["VirtualMachine.Provisioning.Customize"],
  customization_spec: of("VirtualMachine.Provisioning", "Customize ReadCustSpecs"),
  ovf_deploy: ["VApp.Import", "VirtualMachine.Config.AddNewDisk", "Network.Assign"],
  vapp: ["VApp.ApplicationConfig"],
  annotation: ["VirtualMachine.Config.Annotation"],
  folder: ["VirtualMachine.Inventory.Move"],
  hardware_version: ["VirtualMachine.Config.UpgradeVirtualHardware"],
  swap_placement_policy: ["VirtualMachine.Config.SwapPlacement"],
  cpu_reservation: ["VirtualMachine.Config.Resource"],
  memory_reservation: ["VirtualMachine.Config.Resource"],
  cdrom: ["VirtualMachine.Interact.SetCDMedia"],
  storage_policy_id: ["StorageProfile.View"],
  datastore_cluster_id: ["Resource.ApplyRecommendation"],
  template: of("VirtualMachine.Provisioning", "MarkAsTemplate MarkAsVM"),
  power_state: ["VirtualMachine.Interact.Suspend"],
  connected: ["VirtualMachine.Interact.DeviceConnection"],
  rdm_lun: ["VirtualMachine.Config.RawDevice"],
  content_library_item_id: ["ContentLibrary.ReadStorage"],
};

export const NEEDS: Record<string, Needs> = {
  vsphere_alarm: { always: of("Alarm", "Create Edit Delete") },
  vsphere_compute_cluster: {
    always: of("Host.Inventory", "CreateCluster EditCluster RenameCluster DeleteCluster"),
    host_system_ids: ["Host.Inventory.MoveHost", "Host.Config.Maintenance"],
    vsan_disk_group: ["Host.Config.Storage"],
  },
  vsphere_compute_cluster_host_group: CLUSTER_EDIT,
  vsphere_compute_cluster_vm_affinity_rule: CLUSTER_EDIT,
  vsphere_compute_cluster_vm_anti_affinity_rule: CLUSTER_EDIT,
  vsphere_compute_cluster_vm_dependency_rule: CLUSTER_EDIT,
  vsphere_compute_cluster_vm_group: CLUSTER_EDIT,
  vsphere_compute_cluster_vm_host_rule: CLUSTER_EDIT,
  vsphere_content_library: {
    always: of("ContentLibrary", "CreateLocalLibrary UpdateLocalLibrary DeleteLocalLibrary"),
    subscription: of("ContentLibrary", "CreateSubscribedLibrary UpdateSubscribedLibrary DeleteSubscribedLibrary"),
  },
  vsphere_content_library_item: {
    always: of("ContentLibrary", "AddLibraryItem UpdateLibraryItem UpdateSession DeleteLibraryItem"),
  },
  vsphere_custom_attribute: { always: ["Global.ManageCustomFields"] },
  vsphere_datacenter: { always: of("Datacenter", "Create Rename Delete") },
  vsphere_datastore_cluster: { always: ["StoragePod.Config", ...of("Folder", "Create Rename Delete")] },
  vsphere_datastore_cluster_vm_anti_affinity_rule: POD_EDIT,
  vsphere_distributed_port_group: { always: of("DVPortgroup", "Create Modify PolicyOp Delete") },
  vsphere_distributed_virtual_switch: {
    always: of("DVSwitch", "Create Modify PortSetting Delete"),
    host: ["DVSwitch.HostOp", "Host.Config.Network"],
  },
  vsphere_distributed_virtual_switch_pvlan_mapping: { always: ["DVSwitch.Modify"] },
  vsphere_dpm_host_override: CLUSTER_EDIT,
  vsphere_drs_vm_override: CLUSTER_EDIT,
  vsphere_entity_permissions: { always: ["Authorization.ModifyPermissions"] },
  vsphere_file: { always: of("Datastore", "Browse FileManagement") },
  vsphere_folder: { always: of("Folder", "Create Rename Move Delete") },
  vsphere_guest_os_customization: { always: of("VirtualMachine.Provisioning", "ReadCustSpecs ModifyCustSpecs") },
  vsphere_ha_vm_override: CLUSTER_EDIT,
  vsphere_host: {
    always: [
      ...of("Host.Inventory", "AddStandaloneHost RemoveHostFromCluster"),
      ...of("Host.Config", "Connection Maintenance"),
    ],
    cluster: of("Host.Inventory", "AddHostToCluster MoveHost"),
  },
  vsphere_host_port_group: HOST_NETWORK,
  vsphere_host_virtual_switch: HOST_NETWORK,
  vsphere_license: { always: ["Global.Licenses"] },
  vsphere_namespace: { always: ["Namespaces.Configure"] },
  vsphere_nas_datastore: DATASTORE,
  vsphere_resource_pool: { always: of("Resource", "CreatePool EditPool RenamePool DeletePool") },
  vsphere_role: { always: ["Authorization.ModifyRoles"] },
  vsphere_storage_drs_vm_override: POD_EDIT,
  vsphere_supervisor: NAMESPACES,
  vsphere_supervisor_v2: NAMESPACES,
  vsphere_tag: { always: of("InventoryService.Tagging", "CreateTag EditTag DeleteTag") },
  vsphere_tag_attachment: { always: TAGGING },
  vsphere_tag_category: { always: of("InventoryService.Tagging", "CreateCategory EditCategory DeleteCategory") },
  vsphere_vapp_container: { always: of("VApp", "Create ResourceConfig Rename Delete") },
  vsphere_vapp_entity: { always: ["VApp.ApplicationConfig"] },
  vsphere_virtual_disk: { always: of("Datastore", "Browse FileManagement AllocateSpace") },
  vsphere_virtual_disk_attachment: { always: of("VirtualMachine.Config", "AddExistingDisk RemoveDisk") },
  vsphere_virtual_machine: VIRTUAL_MACHINE,
  vsphere_virtual_machine_class: { always: ["VirtualMachineClasses.Manage"] },
  vsphere_virtual_machine_snapshot: { always: of("VirtualMachine.State", "CreateSnapshot RemoveSnapshot") },
  vsphere_vm_storage_policy: { always: of("StorageProfile", "View Update") },
  vsphere_vmfs_datastore: DATASTORE,
  vsphere_vnic: HOST_NETWORK,
  vsphere_zone: { always: ["Zone.Manage"] },
};

/** On any type. */
export const LABEL_NEEDS: Needs = {
  tags: TAGGING,
  default_tags: TAGGING,
  custom_attributes: ["Global.SetCustomField"],
};

/** What calls for each privilege, given the words that each type's blocks use. */
export function neededPrivileges(resources: ReadonlyMap<string, ReadonlySet<string>>): Map<string, string[]> {
  const reasons = new Map<string, string[]>();
  for (const [type, words] of resources) {
    for (const [word, privileges] of Object.entries({ ...NEEDS[type], ...LABEL_NEEDS })) {
      if (word !== "always" && !words.has(word)) continue;
      const reason = word === "always" ? type : `${type} (${word})`;
      for (const id of privileges) reasons.set(id, [...(reasons.get(id) ?? []), reason]);
    }
  }
  return reasons;
}
