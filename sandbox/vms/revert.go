package vms

import (
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

// revertDomain restores what a snapshot holds. vcsim only moves the pointer to the current one.
func revertDomain(s *core.Server) {
	// A snapshot without memory records the VM as powered off (CreateSnapshot_Task, memory).
	core.Handle(s, "", func(c *core.Call, req *types.CreateSnapshot_Task) any {
		response := c.Next()
		if snapshot, ok := c.TaskOf(response).Info.Result.(core.Ref); ok && !req.Memory && machine.IsOn(c.VM()) {
			treeOf(c.VM().Snapshot.RootSnapshotList, snapshot).State = types.VirtualMachinePowerStatePoweredOff
		}
		return response
	})
	core.HandleTask(s, "", func(c *core.Call, req *types.RevertToSnapshot_Task) any {
		revert(s, core.Get[*simulator.VirtualMachineSnapshot](s, c.This), core.Value(req.SuppressPowerOn))
		return nil
	})
}

// revert gives the VM the snapshot's configuration and power state, on new deltas (RevertToSnapshot_Task).
func revert(s *core.Server, snapshot *simulator.VirtualMachineSnapshot, suppressPowerOn bool) {
	vm := core.Get[*core.VM](s, snapshot.Vm)
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
		if name := diskfile.BackingOf(disk).FileName; deltas.In(s)[name] {
			diskfile.Locate(s, name).RemoveDisk()
			delete(deltas.In(s), name)
		}
	}
	name := vm.Config.Name
	vm.Config = core.DeepCopy(&snapshot.Config)
	vm.Config.Name = name
	vm.Snapshot.CurrentSnapshot = &snapshot.Self
	addDeltas(s, vm)

	state := treeOf(vm.Snapshot.RootSnapshotList, snapshot.Self).State
	if suppressPowerOn && state == types.VirtualMachinePowerStatePoweredOn {
		state = types.VirtualMachinePowerStateSuspended
	}
	setPower(s, vm, state)
}

func treeOf(trees []types.VirtualMachineSnapshotTree, snapshot core.Ref) *types.VirtualMachineSnapshotTree {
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
