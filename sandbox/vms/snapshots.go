package vms

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

// deltas are the disk files that snapshots made.
var deltas core.Table[string, bool]

// SnapshotDomain puts a delta on top of each disk while a VM has snapshots (VirtualDiskFlatVer2BackingInfo.parent).
func SnapshotDomain(s *core.Server) {
	revertDomain(s)
	for _, method := range []string{"CreateSnapshot_Task", "CreateSnapshotEx_Task"} {
		s.HandleNamed("", method, func(c *core.Call) any {
			response := c.Next()
			if snapshot, ok := c.TaskOf(response).Info.Result.(core.Ref); ok {
				core.Get[*simulator.VirtualMachineSnapshot](s, snapshot).Config = *core.DeepCopy(c.VM().Config)
				addDeltas(s, c.VM())
			}
			return response
		})
	}
	for _, method := range []string{"RemoveSnapshot_Task", "RemoveAllSnapshots_Task"} {
		s.HandleNamed("", method, func(c *core.Call) any {
			owner := c.This
			if snapshot, ok := c.Target().(*simulator.VirtualMachineSnapshot); ok {
				owner = snapshot.Vm
			}
			response := c.Next()
			if vm := core.Get[*core.VM](s, owner); len(core.Value(vm.Snapshot).RootSnapshotList) == 0 {
				vm.Snapshot = nil
				consolidate(s, vm)
			}
			return response
		})
	}
	core.Handle(s, "", func(c *core.Call, req *types.RenameSnapshot) any {
		var rename func(trees []types.VirtualMachineSnapshotTree)
		rename = func(trees []types.VirtualMachineSnapshotTree) {
			for i := range trees {
				if tree := &trees[i]; tree.Snapshot == c.This {
					tree.Name = cmp.Or(req.Name, tree.Name)
					if c.XML.Find("description") != nil {
						tree.Description = req.Description
					}
				}
				rename(trees[i].ChildSnapshotList)
			}
		}
		rename(core.Get[*core.VM](s, core.Get[*simulator.VirtualMachineSnapshot](s, c.This).Vm).Snapshot.RootSnapshotList)
		return nil
	})
}

func addDeltas(s *core.Server, vm *core.VM) {
	e := newEdit(s, vm)
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](e.devices()) {
		backing := diskfile.BackingOf(disk)
		if strings.HasPrefix(backing.DiskMode, "independent") {
			continue
		}
		if _, mapped := disk.Backing.(*diskfile.RawBacking); mapped {
			core.Refuse(&types.SnapshotIncompatibleDeviceInVm{}, "The sandbox takes no snapshot of a mapping.")
		}
		chain := ownChain(s, backing)
		base := diskfile.Locate(s, chain[len(chain)-1].FileName)
		backing.Parent = core.DeepCopy(backing)
		e.placeDisk(backing, base.Dir().Free(fmt.Sprintf("%s-%06d", stemOf(base), len(chain)), ".vmdk", e.planned), diskfile.Thin)
		deltas.In(s)[backing.FileName] = true
	}
	e.commit()
}

func consolidate(s *core.Server, vm *core.VM) {
	e := newEdit(s, vm)
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](e.devices()) {
		if _, mapped := disk.Backing.(*diskfile.RawBacking); mapped {
			continue
		}
		for _, backing := range ownChain(s, diskfile.BackingOf(disk)) {
			disk.Backing = backing
			if deltas.In(s)[backing.FileName] {
				diskfile.Locate(s, backing.FileName).RemoveDisk()
				delete(deltas.In(s), backing.FileName)
			}
		}
	}
	e.commit()
}

// ownChain is a disk's snapshot deltas and the file beneath them, without what a linked clone borrows.
func ownChain(s *core.Server, backing *diskfile.FlatBacking) []*diskfile.FlatBacking {
	if deltas.In(s)[backing.FileName] && backing.Parent != nil {
		return append([]*diskfile.FlatBacking{backing}, ownChain(s, backing.Parent)...)
	}
	return []*diskfile.FlatBacking{backing}
}
