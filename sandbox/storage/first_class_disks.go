package storage

import (
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

// FirstClassDiskDomain makes AttachDisk_Task add a device, as it does for a Kubernetes volume. vcsim's adds none.
func FirstClassDiskDomain(s *core.Server) {
	change := func(c *core.Call, operation types.VirtualDeviceConfigSpecOperation, disk *types.VirtualDisk) any {
		vms.Reconfigure(s, c.VM(), &types.VirtualMachineConfigSpec{DeviceChange: []types.BaseVirtualDeviceConfigSpec{
			&types.VirtualDeviceConfigSpec{Operation: operation, Device: disk},
		}}, nil)
		return nil
	}
	core.HandleTask(s, "", func(c *core.Call, req *types.AttachDisk_Task) any {
		query := &types.RetrieveVStorageObject{Id: req.DiskId, Datastore: req.Datastore}
		retrieve := func() any { return core.Unwrap(s.Map.VStorageObjectManager().RetrieveVStorageObject(c.Ctx, query)) }
		config := diskfile.AsPlainDirectories(s, retrieve).(*types.RetrieveVStorageObjectResponse).Returnval.Config
		devices := object.VirtualDeviceList(core.DeepCopy(c.VM().Config.Hardware.Device))
		controller, ok := devices.FindByKey(req.ControllerKey).(types.BaseVirtualController)
		if !ok {
			controller = devices.PickController((*types.VirtualSCSIController)(nil))
		}
		if controller == nil {
			core.Refuse(&types.MissingController{}, "The virtual machine has no controller with a free slot.")
		}
		disk := devices.CreateDisk(controller, req.Datastore, config.Backing.(*types.BaseConfigInfoDiskFileBackingInfo).FilePath)
		disk.VDiskId = &req.DiskId
		if req.UnitNumber != nil {
			disk.UnitNumber = req.UnitNumber
		}
		return change(c, types.VirtualDeviceConfigSpecOperationAdd, disk)
	})
	core.HandleTask(s, "", func(c *core.Call, req *types.DetachDisk_Task) any {
		for _, disk := range machine.DevicesOf[*types.VirtualDisk](c.VM().Config.Hardware.Device) {
			if core.Value(disk.VDiskId).Id == req.DiskId.Id {
				return change(c, types.VirtualDeviceConfigSpecOperationRemove, disk)
			}
		}
		core.Refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		return nil
	})
}
