package main

import (
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

// oddityDomain lets tests give a VM what no call of the sandbox can.
func oddityDomain(s *Server) {
	control(s, "mapRawDevice", func(name string) any {
		disks := object.VirtualDeviceList(s.requireVM(name).Config.Hardware.Device).SelectByType((*types.VirtualDisk)(nil))
		last := disks[len(disks)-1].GetVirtualDevice()
		file := last.Backing.(*types.VirtualDiskFlatVer2BackingInfo).VirtualDeviceFileBackingInfo
		last.Backing = &types.VirtualDiskRawDiskMappingVer1BackingInfo{
			VirtualDeviceFileBackingInfo: file, CompatibilityMode: "physicalMode", DeviceName: "naa.600",
		}
		return nil
	})

	// A snapshot that is deleted while its disks are locked leaves their deltas (VirtualMachineRuntimeInfo.consolidationNeeded).
	control(s, "loseSnapshots", func(name string) any {
		s.requireVM(name).Snapshot = nil
		return nil
	})

	// The config of a VM whose host is lost can be unset (VirtualMachine.config).
	withheld := map[Ref]*types.VirtualMachineConfigInfo{}
	control(s, "disconnectVm", func(name string) any {
		vm := s.requireVM(name)
		withheld[vm.Self], vm.Config = vm.Config, nil
		vm.Runtime.ConnectionState = types.VirtualMachineConnectionStateDisconnected
		return nil
	})
	// vcsim's search reads the config of every VM.
	handle(s, "", func(c *Call, _ *types.FindAllByUuid) any {
		for ref, config := range withheld {
			vm := get[*VM](s, ref)
			vm.Config = config
			defer func() { vm.Config = nil }()
		}
		return c.Next()
	})
	control(s, "reconnectVm", func(name string) any {
		vm := s.requireVM(name)
		vm.Config = withheld[vm.Self]
		delete(withheld, vm.Self)
		vm.Runtime.ConnectionState = types.VirtualMachineConnectionStateConnected
		return nil
	})
}
