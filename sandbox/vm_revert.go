package main

import (
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// revertDomain restores what a snapshot holds. vcsim only moves the pointer to the current one.
func revertDomain(s *Server) {
	// A snapshot without memory records the VM as powered off (CreateSnapshot_Task, memory).
	handle(s, "", func(c *Call, req *types.CreateSnapshot_Task) any {
		response := c.Next()
		if snapshot, ok := c.taskOf(response).Info.Result.(Ref); ok && !req.Memory && isOn(c.vm()) {
			treeOf(c.vm().Snapshot.RootSnapshotList, snapshot).State = types.VirtualMachinePowerStatePoweredOff
		}
		return response
	})
	handleTask(s, "", func(c *Call, req *types.RevertToSnapshot_Task) any {
		s.revert(get[*simulator.VirtualMachineSnapshot](s, c.This), value(req.SuppressPowerOn))
		return nil
	})
}

// revert gives the VM the snapshot's configuration and power state, on new deltas (RevertToSnapshot_Task).
func (s *Server) revert(snapshot *simulator.VirtualMachineSnapshot, suppressPowerOn bool) {
	vm := get[*VM](s, snapshot.Vm)
	for _, disk := range devicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
		if name := backingOf(disk).FileName; s.deltas[name] {
			s.locate(name).removeDisk()
			delete(s.deltas, name)
		}
	}
	name := vm.Config.Name
	vm.Config = deepCopy(&snapshot.Config)
	vm.Config.Name = name
	vm.Snapshot.CurrentSnapshot = &snapshot.Self
	s.addDeltas(vm)

	state := treeOf(vm.Snapshot.RootSnapshotList, snapshot.Self).State
	if suppressPowerOn && state == types.VirtualMachinePowerStatePoweredOn {
		state = types.VirtualMachinePowerStateSuspended
	}
	s.setPower(vm, state)
}

func treeOf(trees []types.VirtualMachineSnapshotTree, snapshot Ref) *types.VirtualMachineSnapshotTree {
	for i := range trees {
		if trees[i].Snapshot == snapshot {
			return &trees[i]
		}
		if found := treeOf(trees[i].ChildSnapshotList, snapshot); found != nil {
			return found
		}
	}
	return nil
}
