package main

import (
	"cmp"
	"maps"
	"os"
	"path"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func createDomain(s *Server) {
	handleTask(s, "", func(c *Call, req *types.CreateVM_Task) any {
		return s.createVM(c.This, req.Pool, req.Host, &req.Config, c.XML.find("config")).Self
	})
	handleTask(s, "", func(c *Call, req *types.CloneVM_Task) any {
		s.nextID()
		return s.cloneVM(c.vm(), req.Folder, req.Name, &req.Spec, c.XML.find("spec", "config")).Self
	})
	handle(s, "", func(c *Call, _ *types.MarkAsTemplate) any {
		vm := c.vm()
		requireOff(vm)
		if vm.Config.Template {
			refuseUnsupported()
		}
		vm.Config.Template = true
		s.place(vm, nil, *vm.Runtime.Host)
		s.summarise(vm)
		return nil
	})
}

// birth has vcsim make a bare VM, lets shape fill it in, and leaves nothing behind if that is refused.
func (s *Server) birth(folder Ref, name string, home location, pool *Ref, host Ref, shape func(*edit)) *VM {
	name = storedName(name)
	s.checkHolds(folder, "VirtualMachine")
	s.checkNameFree(folder, name, Ref{})
	s.checkMounted(host, home.datastore)
	if home.path == "" {
		home = home.free(name, "", nil)
	}
	if path.Ext(home.path) != ".vmx" {
		home = home.join(name + ".vmx")
	}
	home.mustBeFree()
	check(os.MkdirAll(home.dir().local(), 0o700))
	vm, fault := simulator.NewVirtualMachine(s.context(), folder, &types.VirtualMachineConfigSpec{
		Name: name, Files: &types.VirtualMachineFileInfo{VmPathName: home.String()},
	})
	if fault != nil {
		refuse(fault, "vcsim could not make the VM.")
	}
	s.place(vm, pool, host)
	s.reportGuest(vm, false)
	vm.Config.Name, vm.Config.Files.VmPathName = name, home.String()
	vm.Config.Uuid, vm.Config.InstanceUuid = s.newUUID(home.String()), s.newUUID(strings.ToUpper(home.String()))

	e := s.edit(vm)
	if fault := attempt(func() { shape(e) }); fault != nil {
		s.unregister(vm)
		_ = os.Remove(home.dir().local())
		panic(fault)
	}
	check(os.WriteFile(home.local(), nil, 0o600))
	check(os.WriteFile(home.dir().join(name+".nvram").local(), nil, 0o600))
	check(os.WriteFile(home.dir().join("vmware.log").local(), nil, 0o600))
	e.commit()
	s.post(vm, &types.VmCreatedEvent{})
	return vm
}

// createVM makes a VM from a spec. sent is the spec's XML, or nil if it was built here.
func (s *Server) createVM(folder, pool Ref, host *Ref, spec *types.VirtualMachineConfigSpec, sent *element) *VM {
	if value(spec.Files).VmPathName == "" {
		refuse(&types.InvalidVmConfig{Property: "configSpec.files.vmPathName"}, "Invalid virtual machine configuration: it needs a datastore.")
	}
	pool = s.exact(pool)
	return s.birth(folder, spec.Name, s.locate(spec.Files.VmPathName), &pool, s.chooseHost(pool, host, nil), func(e *edit) {
		e.setHardware(spec.Version, hardwareNumber(s.defaultHardware()))
		e.config.GuestId, e.config.SwapPlacement = "otherGuest", "inherit"
		e.apply(spec, sent)
	})
}

// cloneVM follows VirtualMachineCloneSpec: the copy keeps everything but the source's identity.
func (s *Server) cloneVM(source *VM, folder Ref, name string, spec *types.VirtualMachineCloneSpec, sentConfig *element) *VM {
	original := source.Config
	if spec.Snapshot != nil {
		snapshot := get[*simulator.VirtualMachineSnapshot](s, *spec.Snapshot)
		if snapshot.Vm != source.Self {
			refuseArgument("spec.snapshot")
		}
		original = &snapshot.Config
	}
	pool, host := cmp.Or(spec.Location.Pool, source.ResourcePool), *cmp.Or(spec.Location.Host, source.Runtime.Host)
	if pool != nil {
		pool = types.New(s.exact(*pool))
		host = s.chooseHost(*pool, spec.Location.Host, source.Runtime.Host)
	} else if !spec.Template {
		refuseArgument("spec.location.pool")
	}
	if spec.Template {
		pool = nil
	}
	home := location{datastore: s.locate(original.Files.VmPathName).datastore}
	if spec.Location.Datastore != nil {
		home.datastore = get[*simulator.Datastore](s, *spec.Location.Datastore)
	}

	vm := s.birth(folder, name, home, pool, host, func(e *edit) {
		own := e.config
		e.config, e.profiles = deepCopy(original), maps.Clone(s.machine(source.Self).profiles)
		e.config.Name, e.config.Uuid, e.config.InstanceUuid, e.config.Files = own.Name, own.Uuid, own.InstanceUuid, own.Files
		e.config.CreateDate, e.config.Template, e.fixed = own.CreateDate, spec.Template, source.Snapshot != nil
		e.copyDevices(spec)
		e.setProfile(homeKey, spec.Location.Profile)
		e.applyDevices(spec.Location.DeviceChange)
		e.apply(types.New(value(spec.Config)), sentConfig)
		if spec.Customization != nil {
			draft := *e.vm
			draft.Config = e.config
			checkCustomization(&draft, spec.Customization)
		}
	})
	setPendingPackage(vm, "")
	setHotPlugLimits(vm)
	if spec.Customization != nil && !spec.Template {
		s.stageCustomization(vm, spec.Customization)
	}
	if spec.PowerOn && !spec.Template {
		s.powerOn(vm)
		s.machine(vm.Self).power = []string{"powerOn"}
	}
	return vm
}

// copyDevices gives the source's disks files of their own, and its cards new addresses.
func (e *edit) copyDevices(spec *types.VirtualMachineCloneSpec) {
	disks := devicesOf[*types.VirtualDisk](e.devices())
	locators := locatorFor(&spec.Location, disks)
	for _, disk := range disks {
		copyMapping(disk)
		backing, locator := backingOf(disk), locators[disk.Key]
		refuseEncryptingCopy(locator)
		datastore, wanted := e.destination(&spec.Location, locator, backing)
		var parent *flatBacking
		if cmp.Or(locator.DiskMoveType, spec.Location.DiskMoveType) == "createNewChildDiskBacking" {
			if spec.Snapshot == nil {
				refuseArgument("spec.snapshot")
			}
			parent, wanted = deepCopy(backing), thin
		}
		l := e.newDiskLocation(datastore, e.config.Name)
		e.placeDisk(backing, l, wanted)
		backing.Parent, backing.Uuid, disk.VDiskId = parent, e.newDiskUUID(l), nil
		e.setProfile(disk.Key, locator.Profile)
	}
	for i, device := range e.devices() {
		if card, ok := device.(types.BaseVirtualEthernetCard); ok {
			card := card.GetVirtualEthernetCard()
			card.AddressType, card.MacAddress = "", ""
			if e.networkOf(card) == nil {
				card.MacAddress = e.newMAC(card)
			} else {
				e.prepareCard(deviceChange{index: int32(i)}, card)
			}
		}
		if connection := device.GetVirtualDevice().Connectable; connection != nil {
			connection.Connected = false
		}
	}
}
