package main

import (
	"os"
	"path"
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

func destroyDomain(s *Server) {
	// Destroy_Task deletes every attached disk, wherever it lives (ManagedEntity.Destroy_Task).
	handleTask(s, "VirtualMachine", func(c *Call, _ *types.Destroy_Task) any {
		vm := c.vm()
		requireOff(vm)
		s.post(vm, &types.VmRemovedEvent{})
		s.unregister(vm)
		for _, disk := range devicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
			for _, backing := range s.ownChain(backingOf(disk)) {
				s.deleteUnlessNeeded(s.locate(backing.FileName))
			}
		}
		home := s.locate(vm.Config.Files.VmPathName).dir()
		for _, name := range homeFiles(home) {
			check(os.Remove(home.join(name).local()))
		}
		if home.path != "" {
			_ = os.Remove(home.local()) // a detached disk keeps the directory
		}
		return nil
	})
}

// deleteUnlessNeeded spares the base of a linked clone, and a file that a running VM has locked.
func (s *Server) deleteUnlessNeeded(l location) {
	needed := false
	s.eachUse(l, func(vm *VM, disk *types.VirtualDisk) {
		needed = needed || isOn(vm) || backingOf(disk).FileName != l.String()
	})
	if !needed {
		l.removeDisk()
		delete(s.deltas, l.String())
		if l.dir().path != "" && homeFiles(l.dir()) == nil && stemOf(l) == path.Base(l.dir().path) {
			_ = os.Remove(l.dir().local()) // the VM's directory on another datastore, if now empty
		}
	}
}

func (s *Server) unregister(vm *VM) {
	s.unlink(vm)
	if folder := s.folder(value(vm.Parent)); folder != nil {
		removeRef(&folder.ChildEntity, vm.Self)
	}
	s.Map.Remove(s.context(), vm.Self)
	delete(s.machines, vm.Self)
}

// homeFiles are a VM's own files other than its disks.
func homeFiles(directory location) (names []string) {
	entries, _ := os.ReadDir(directory.local())
	for _, entry := range entries {
		if slices.Contains([]string{".vmx", ".nvram", ".log", ".vmsn", ".vmsd"}, path.Ext(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}
