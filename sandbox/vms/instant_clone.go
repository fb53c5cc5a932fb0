package vms

import (
	"cmp"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

func InstantCloneDomain(s *core.Server) {
	// The source must run, and the location takes few settings (VirtualMachineInstantCloneSpec). Disks are copied, not shared.
	core.HandleTask(s, "", func(c *core.Call, req *types.InstantClone_Task) any {
		source, place := c.VM(), req.Spec.Location
		if s.ESX {
			core.RefuseUnsupported()
		}
		machine.RequireState(source, types.VirtualMachinePowerStatePoweredOn)
		if place.Host != nil || len(place.Disk) > 0 || place.DiskMoveType != "" {
			core.RefuseArgument("spec.location")
		}
		for _, change := range place.DeviceChange {
			change := change.GetVirtualDeviceConfigSpec()
			if _, disk := change.Device.(*types.VirtualDisk); disk || change.Operation != types.VirtualDeviceConfigSpecOperationEdit {
				core.RefuseArgument("spec.location.deviceChange")
			}
		}
		spec := &types.VirtualMachineCloneSpec{Location: place, Config: &types.VirtualMachineConfigSpec{ExtraConfig: req.Spec.Config}}
		vm := Clone(s, source, *cmp.Or(place.Folder, source.Parent), req.Spec.Name, spec, nil)
		setPower(s, vm, types.VirtualMachinePowerStatePoweredOn)
		// The override is used up by the clone (VirtualDeviceConnectInfo.migrateConnect).
		for _, card := range machine.CardsOf(vm) {
			card.Connectable.Connected = card.Connectable.Connected && card.Connectable.MigrateConnect != "disconnect"
			card.Connectable.MigrateConnect = ""
		}
		return vm.Self
	})
}
