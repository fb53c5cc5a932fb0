package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// snapshotDomain puts a delta on top of each disk while a VM has snapshots (VirtualDiskFlatVer2BackingInfo.parent).
func snapshotDomain(s *Server) {
	revertDomain(s)
	for _, method := range []string{"CreateSnapshot_Task", "CreateSnapshotEx_Task"} {
		s.handleNamed("", method, func(c *Call) any {
			response := c.Next()
			if snapshot, ok := c.taskOf(response).Info.Result.(Ref); ok {
				get[*simulator.VirtualMachineSnapshot](s, snapshot).Config = *deepCopy(c.vm().Config)
				s.addDeltas(c.vm())
			}
			return response
		})
	}
	for _, method := range []string{"RemoveSnapshot_Task", "RemoveAllSnapshots_Task"} {
		s.handleNamed("", method, func(c *Call) any {
			owner := c.This
			if snapshot, ok := c.target().(*simulator.VirtualMachineSnapshot); ok {
				owner = snapshot.Vm
			}
			response := c.Next()
			if vm := get[*VM](s, owner); len(value(vm.Snapshot).RootSnapshotList) == 0 {
				vm.Snapshot = nil
				s.consolidate(vm)
			}
			return response
		})
	}
	handle(s, "", func(c *Call, req *types.RenameSnapshot) any {
		var rename func(trees []types.VirtualMachineSnapshotTree)
		rename = func(trees []types.VirtualMachineSnapshotTree) {
			for i := range trees {
				if tree := &trees[i]; tree.Snapshot == c.This {
					tree.Name = cmp.Or(req.Name, tree.Name)
					if c.XML.find("description") != nil {
						tree.Description = req.Description
					}
				}
				rename(trees[i].ChildSnapshotList)
			}
		}
		rename(get[*VM](s, get[*simulator.VirtualMachineSnapshot](s, c.This).Vm).Snapshot.RootSnapshotList)
		return nil
	})
}

func (s *Server) addDeltas(vm *VM) {
	e := s.edit(vm)
	for _, disk := range devicesOf[*types.VirtualDisk](e.devices()) {
		backing := backingOf(disk)
		if strings.HasPrefix(backing.DiskMode, "independent") {
			continue
		}
		if _, mapped := disk.Backing.(*rawBacking); mapped {
			refuse(&types.SnapshotIncompatibleDeviceInVm{}, "The sandbox takes no snapshot of a mapping.")
		}
		chain := s.ownChain(backing)
		base := s.locate(chain[len(chain)-1].FileName)
		backing.Parent = deepCopy(backing)
		e.placeDisk(backing, base.dir().free(fmt.Sprintf("%s-%06d", stemOf(base), len(chain)), ".vmdk", e.planned), thin)
		s.deltas[backing.FileName] = true
	}
	e.commit()
}

func (s *Server) consolidate(vm *VM) {
	e := s.edit(vm)
	for _, disk := range devicesOf[*types.VirtualDisk](e.devices()) {
		if _, mapped := disk.Backing.(*rawBacking); mapped {
			continue
		}
		for _, backing := range s.ownChain(backingOf(disk)) {
			disk.Backing = backing
			if s.deltas[backing.FileName] {
				s.locate(backing.FileName).removeDisk()
				delete(s.deltas, backing.FileName)
			}
		}
	}
	e.commit()
}

// ownChain is a disk's snapshot deltas and the file beneath them, without what a linked clone borrows.
func (s *Server) ownChain(backing *flatBacking) []*flatBacking {
	if s.deltas[backing.FileName] && backing.Parent != nil {
		return append([]*flatBacking{backing}, s.ownChain(backing.Parent)...)
	}
	return []*flatBacking{backing}
}
