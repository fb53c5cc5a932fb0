package main

import (
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// firstClassDiskDomain makes AttachDisk_Task add a device, as it does for a Kubernetes volume. vcsim's adds none.
func firstClassDiskDomain(s *Server) {
	change := func(c *Call, operation types.VirtualDeviceConfigSpecOperation, disk *types.VirtualDisk) any {
		s.reconfigure(c.vm(), &types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{
			&types.VirtualDeviceConfigSpec{Operation: operation, Device: disk},
		}}, nil)
		return nil
	}
	handleTask(s, "", func(c *Call, req *types.AttachDisk_Task) any {
		query := &types.RetrieveVStorageObject{Id: req.DiskId, Datastore: req.Datastore}
		config := unwrap(s.Map.VStorageObjectManager().RetrieveVStorageObject(c.Ctx, query)).(*types.RetrieveVStorageObjectResponse).Returnval.Config
		devices := object.VirtualDeviceList(deepCopy(c.vm().Config.Hardware.Device))
		controller, ok := devices.FindByKey(req.ControllerKey).(types.BaseVirtualController)
		if !ok {
			controller = devices.PickController((*types.VirtualSCSIController)(nil))
		}
		if controller == nil {
			refuse(&types.MissingController{}, "The virtual machine has no controller with a free slot.")
		}
		disk := devices.CreateDisk(controller, req.Datastore, config.Backing.(*types.BaseConfigInfoDiskFileBackingInfo).FilePath)
		disk.VDiskId = &req.DiskId
		if req.UnitNumber != nil {
			disk.UnitNumber = req.UnitNumber
		}
		return change(c, types.VirtualDeviceConfigSpecOperationAdd, disk)
	})
	handleTask(s, "", func(c *Call, req *types.DetachDisk_Task) any {
		for _, disk := range devicesOf[*types.VirtualDisk](c.vm().Config.Hardware.Device) {
			if value(disk.VDiskId).Id == req.DiskId.Id {
				return change(c, types.VirtualDeviceConfigSpecOperationRemove, disk)
			}
		}
		refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		return nil
	})
}
