package main

import "github.com/vmware/govmomi/vim25/types"

// connectionDomain lets tests cut a VM off, as a lost host does. Its config can then be unset (VirtualMachine.config).
func connectionDomain(s *Server) {
	withheld := map[Ref]*types.VirtualMachineConfigInfo{}
	control(s, "disconnectVm", func(name string) any {
		vm := s.requireVM(name)
		withheld[vm.Self], vm.Config = vm.Config, nil
		vm.Runtime.ConnectionState = types.VirtualMachineConnectionStateDisconnected
		return nil
	})
	control(s, "reconnectVm", func(name string) any {
		vm := s.requireVM(name)
		vm.Config = withheld[vm.Self]
		vm.Runtime.ConnectionState = types.VirtualMachineConnectionStateConnected
		return nil
	})
}
