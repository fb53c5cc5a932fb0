package main

import (
	"cmp"
	"os"
	"path"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func relocateDomain(s *Server) {
	handleTask(s, "", func(c *Call, req *types.RelocateVM_Task) any {
		s.relocate(c.vm(), &req.Spec)
		return nil
	})
}

// relocate follows VirtualMachineRelocateSpec.
func (s *Server) relocate(vm *VM, spec *types.VirtualMachineRelocateSpec) {
	e := s.edit(vm)
	pool := cmp.Or(spec.Pool, vm.ResourcePool)
	if pool == nil || vm.Config.Template {
		refuseUnsupported()
	}
	pool = types.New(s.exact(*pool))
	e.host = s.chooseHost(*pool, spec.Host, vm.Runtime.Host)
	if spec.Folder != nil {
		s.checkMove(vm, *spec.Folder)
	}
	if spec.Datastore != nil {
		e.moveHome(get[*simulator.Datastore](s, *spec.Datastore))
	}
	s.checkMounted(e.host, e.homeDirectory().datastore)
	e.setProfile(homeKey, spec.Profile)

	disks := devicesOf[*types.VirtualDisk](e.devices())
	locators := locatorFor(spec, disks)
	for _, disk := range disks {
		e.setProfile(disk.Key, locators[disk.Key].Profile)
		datastore, wanted := s.destination(spec, locators[disk.Key], backingOf(disk))
		s.checkMounted(e.host, datastore)
		e.moveDisk(disk, datastore, wanted)
	}
	e.applyDevices(spec.DeviceChange)

	old := s.locate(vm.Config.Files.VmPathName).dir()
	s.place(vm, pool, e.host)
	if spec.Folder != nil {
		s.nextID()
		s.move(vm, *spec.Folder)
	}
	e.commit()
	_ = os.Remove(old.local()) // only if it is empty
	s.post(vm, &types.VmRelocatedEvent{})
}

func (e *edit) moveHome(datastore *simulator.Datastore) {
	vmx := e.locate(e.config.Files.VmPathName)
	if vmx.datastore == datastore {
		return
	}
	target := location{datastore: datastore}.join(e.config.Name)
	if target.join(path.Base(vmx.path)).exists() {
		target = target.dir().free(e.config.Name, "", nil)
	}
	directory := target.String()
	e.config.Files = types.VirtualMachineFileInfo{
		VmPathName:   target.join(path.Base(vmx.path)).String(),
		LogDirectory: directory, SnapshotDirectory: directory, SuspendDirectory: directory,
	}
	e.effects = append(e.effects, func() {
		check(os.MkdirAll(target.local(), 0o700))
		for _, name := range homeFiles(vmx.dir()) {
			check(os.Rename(vmx.dir().join(name).local(), target.join(name).local()))
		}
	})
}

// moveDisk converts a disk only if it changes datastore; otherwise it succeeds and does nothing
// (terraform-provider-vsphere#935). A linked clone's base stays where it is.
func (e *edit) moveDisk(disk *types.VirtualDisk, datastore *simulator.Datastore, wanted format) {
	if raw, ok := disk.Backing.(*rawBacking); ok {
		e.moveMapping(disk, raw, datastore)
		return
	}
	for _, backing := range e.ownChain(backingOf(disk)) {
		from := e.locate(backing.FileName)
		if from.datastore == datastore {
			continue
		}
		to := e.newDiskLocation(datastore, stemOf(from))
		e.placeDisk(backing, to, wanted)
		if backing.Parent != nil {
			setFormat(backing, thin)
		}
		e.effects = append(e.effects, func() {
			e.deltas[to.String()] = e.deltas[from.String()]
			delete(e.deltas, from.String())
			to.writeDisk(fileOf(disk))
			from.removeDisk()
		})
	}
}
