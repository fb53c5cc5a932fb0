package main

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func (s *Server) pool(ref Ref) *mo.ResourcePool {
	if ref.Type == "VirtualApp" {
		return &get[*mo.VirtualApp](s, ref).ResourcePool
	}
	return get[*mo.ResourcePool](s, ref)
}

func (s *Server) computeResource(ref Ref) *mo.ComputeResource {
	for !isA(ref.Type, "ComputeResource") {
		ref = *get[mo.Entity](s, ref).Entity().Parent
	}
	if ref.Type == "ClusterComputeResource" {
		return &get[*mo.ClusterComputeResource](s, ref).ComputeResource
	}
	return get[*mo.ComputeResource](s, ref)
}

// chooseHost wants a host of the pool. Without one it keeps the present host if it can, or takes the first that is up.
func (s *Server) chooseHost(pool Ref, wanted, present *Ref) Ref {
	hosts := s.computeResource(s.pool(pool).Self).Host
	if wanted != nil {
		if !slices.Contains(hosts, get[*mo.HostSystem](s, *wanted).Self) {
			refuseArgument("host")
		}
		return *wanted
	}
	if slices.Contains(hosts, value(present)) {
		return *present
	}
	for _, host := range hosts {
		if !get[*mo.HostSystem](s, host).Runtime.InMaintenanceMode {
			return host
		}
	}
	refuse(&types.NoCompatibleHost{}, "No host is compatible with the virtual machine.")
	return Ref{}
}

func (s *Server) checkMounted(host Ref, datastore *simulator.Datastore) {
	if !slices.Contains(get[*mo.HostSystem](s, host).Datastore, datastore.Self) {
		refuse(&types.InvalidDatastore{Datastore: &datastore.Self, Name: datastore.Name}, "The host cannot reach the datastore '%s'.", datastore.Name)
	}
}

// backlinks are the lists in which other objects name this VM.
func (s *Server) backlinks(vm *VM) (lists []*[]Ref) {
	for _, ref := range slices.Concat([]Ref{value(vm.Runtime.Host), value(vm.ResourcePool)}, vm.Datastore, vm.Network) {
		switch object := s.Map.Get(ref).(type) {
		case *simulator.HostSystem:
			lists = append(lists, &object.Vm)
		case *simulator.ResourcePool:
			lists = append(lists, &object.Vm)
		case *simulator.VirtualApp:
			lists = append(lists, &object.Vm)
		case *simulator.Datastore:
			lists = append(lists, &object.Vm)
		case *simulator.DistributedVirtualPortgroup:
			lists = append(lists, &object.Vm)
		case *mo.Network:
			lists = append(lists, &object.Vm)
		}
	}
	return lists
}

func (s *Server) unlink(vm *VM) {
	for _, list := range s.backlinks(vm) {
		removeRef(list, vm.Self)
	}
}

// place puts a VM on a host and, unless it is a template, in a pool. Call summarise afterwards.
func (s *Server) place(vm *VM, pool *Ref, host Ref) {
	s.unlink(vm)
	vm.ResourcePool, vm.ParentVApp, vm.Runtime.Host = pool, nil, &host
	if value(pool).Type == "VirtualApp" {
		vm.ParentVApp = pool
	}
	vm.EnvironmentBrowser = *s.computeResource(host).EnvironmentBrowser
}

// summarise derives the properties that repeat a VM's configuration, on it and on the objects that it uses.
func (s *Server) summarise(vm *VM) {
	s.unlink(vm)
	config, cards := vm.Config, cardsOf(vm)
	vm.Name, vm.Network = config.Name, nil
	vm.Datastore = []Ref{s.locate(config.Files.VmPathName).datastore.Self}
	disks := devicesOf[*types.VirtualDisk](config.Hardware.Device)
	for _, disk := range disks {
		if raw, mapped := disk.Backing.(*rawBacking); mapped {
			addRef(&vm.Datastore, *raw.Datastore)
		}
		for backing, _ := disk.Backing.(*flatBacking); backing != nil; backing = backing.Parent {
			addRef(&vm.Datastore, s.locate(backing.FileName).datastore.Self)
		}
	}
	for _, card := range cards {
		if network := s.networkOf(card); network != nil {
			addRef(&vm.Network, *network)
		}
	}
	for _, list := range s.backlinks(vm) {
		addRef(list, vm.Self)
	}
	vm.Summary.Runtime = vm.Runtime
	vm.Summary.Config = types.VirtualMachineConfigSummary{
		Name: config.Name, Template: config.Template, VmPathName: config.Files.VmPathName, Annotation: config.Annotation,
		Uuid: config.Uuid, InstanceUuid: config.InstanceUuid, GuestId: config.GuestId, GuestFullName: config.GuestFullName,
		NumCpu: config.Hardware.NumCPU, MemorySizeMB: config.Hardware.MemoryMB, HwVersion: config.Version, ManagedBy: config.ManagedBy,
		NumEthernetCards: int32(len(cards)), NumVirtualDisks: int32(len(disks)),
		TpmPresent: types.NewBool(len(devicesOf[*types.VirtualTPM](config.Hardware.Device)) > 0),
	}
}
