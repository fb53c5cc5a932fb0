package main

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// vmFeatureDomain turns templates into VMs, makes instant clones, and offers vGPUs.
func vmFeatureDomain(s *Server) {
	handle(s, "", func(c *Call, req *types.MarkAsVirtualMachine) any {
		vm := c.vm()
		if !vm.Config.Template {
			refuseUnsupported()
		}
		pool := s.exact(req.Pool)
		s.place(vm, &pool, s.chooseHost(pool, req.Host, vm.Runtime.Host))
		vm.Config.Template = false
		s.summarise(vm)
		return nil
	})
	// The source must run, and the location takes few settings (VirtualMachineInstantCloneSpec). Disks are copied, not shared.
	handleTask(s, "", func(c *Call, req *types.InstantClone_Task) any {
		source, place := c.vm(), req.Spec.Location
		if s.ESX {
			refuseUnsupported()
		}
		requireState(source, types.VirtualMachinePowerStatePoweredOn)
		if place.Host != nil || len(place.Disk) > 0 || place.DiskMoveType != "" {
			refuseArgument("spec.location")
		}
		for _, change := range place.DeviceChange {
			change := change.GetVirtualDeviceConfigSpec()
			if _, disk := change.Device.(*types.VirtualDisk); disk || change.Operation != types.VirtualDeviceConfigSpecOperationEdit {
				refuseArgument("spec.location.deviceChange")
			}
		}
		spec := &types.VirtualMachineCloneSpec{Location: place, Config: &types.VirtualMachineConfigSpec{ExtraConfig: req.Spec.Config}}
		vm := s.cloneVM(source, *cmp.Or(place.Folder, source.Parent), req.Spec.Name, spec, nil)
		s.setPower(vm, types.VirtualMachinePowerStatePoweredOn)
		// The override is used up by the clone (VirtualDeviceConnectInfo.migrateConnect).
		for _, card := range cardsOf(vm) {
			card.Connectable.Connected = card.Connectable.Connected && card.Connectable.MigrateConnect != "disconnect"
			card.Connectable.MigrateConnect = ""
		}
		return vm.Self
	})
	// A host with the GPU of addHostDevices offers two of its profiles.
	handle(s, "", func(c *Call, req *types.QueryConfigTarget) any {
		response := c.Next().(*types.QueryConfigTargetResponse)
		if slices.ContainsFunc(all[*simulator.HostSystem](s, "HostSystem"), hasGPU) {
			for _, profile := range []string{"grid_t4-4q", "grid_t4-8q"} {
				info := types.VirtualMachinePciSharedGpuPassthroughInfo{Vgpu: profile}
				info.Name = profile
				response.Returnval.SharedGpuPassthroughTypes = append(response.Returnval.SharedGpuPassthroughTypes, info)
			}
		}
		return response
	})
}

func hasGPU(host *simulator.HostSystem) bool {
	return slices.ContainsFunc(host.Hardware.PciDevice, func(device types.HostPciDevice) bool { return device.Id == passthroughAddress })
}

// checkBootOrder wants a new order to name devices that exist (VirtualMachineBootOptionsBootableDiskDevice).
// An entry of the base type clears the order (govmomi, VirtualDeviceList.BootOrder).
func (e *edit) checkBootOrder(spec *types.VirtualMachineConfigSpec) {
	for _, entry := range value(spec.BootOptions).BootOrder {
		exists := true
		switch entry := entry.(type) {
		case *types.VirtualMachineBootOptionsBootableDevice:
			e.config.BootOptions.BootOrder = nil
		case *types.VirtualMachineBootOptionsBootableDiskDevice:
			_, exists = e.devices().FindByKey(entry.DeviceKey).(*types.VirtualDisk)
		case *types.VirtualMachineBootOptionsBootableEthernetDevice:
			_, exists = e.devices().FindByKey(entry.DeviceKey).(types.BaseVirtualEthernetCard)
		}
		if !exists {
			refuseArgument("configSpec.bootOptions.bootOrder")
		}
	}
}
