const ADDS_DEVICES = ["VirtualMachine.Config.AddRemoveDevice"];

/** By recorded case, what Holdfast takes beyond the incumbent. Each is in docs/switching.md. */
export const FURTHER_PRIVILEGES = {
  "vm-blank-iso": [...ADDS_DEVICES, "VirtualMachine.Interact.DeviceConnection"],
  "vm-disks-out-of-order": ADDS_DEVICES,
  "vm-many-disks": ADDS_DEVICES,
  "vm-standalone-esxi": ADDS_DEVICES,
  "vm-datastore-cluster": [
    "VirtualMachine.Inventory.Create",
    "VirtualMachine.Inventory.CreateFromExisting",
    "VirtualMachine.Provisioning.Clone",
    "VirtualMachine.Config.AddNewDisk",
    "Resource.AssignVMToPool",
  ],
  "content-library": ["ContentLibrary.UpdateLibraryItem"],
  "content-library-subscription": ["ContentLibrary.UpdateSubscribedLibrary"],
  "resource-pool": ["Global.SetCustomField"],
  "vapp-container": ["Global.SetCustomField"],
  "vmfs-datastore": ["Datastore.Browse"],
};
