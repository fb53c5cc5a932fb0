package main

import (
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// machine is what the sandbox knows of a VM beyond its API object.
type machine struct {
	power    []string                 // the power operations asked of it
	boots    int                      // lets a guest's timer see that the VM was stopped meanwhile
	pending  *types.CustomizationSpec // staged for the next boot
	hostName string
	ejected  types.BaseVirtualDeviceBackingInfo       // what the OVF environment displaced from the first CD-ROM drive
	adapters map[string]types.CustomizationIPSettings // the guest's network settings, by MAC address
	profiles map[int32]string                         // storage policies by disk key; the VM's home is homeKey
}

const homeKey = 0

func (s *Server) machine(vm Ref) *machine {
	if s.machines[vm] == nil {
		s.machines[vm] = &machine{profiles: map[int32]string{}}
	}
	return s.machines[vm]
}

// vm is the VM on which the method was called.
func (c *Call) vm() *VM {
	return get[*VM](c.Server, c.This)
}

func isOn(vm *VM) bool {
	return vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn
}

func requireState(vm *VM, wanted types.VirtualMachinePowerState) {
	if vm.Runtime.PowerState != wanted {
		refusePowerState(vm, wanted)
	}
}

func requireOff(vm *VM) {
	requireState(vm, types.VirtualMachinePowerStatePoweredOff)
}

func refusePowerState(vm *VM, wanted types.VirtualMachinePowerState) {
	fault := &types.InvalidPowerState{RequestedState: wanted, ExistingState: vm.Runtime.PowerState}
	refuse(fault, "The attempted operation cannot be performed in the current state (%s).", fault.ExistingState)
}

// devicesOf returns the devices of one type, or with one interface.
func devicesOf[T any](devices object.VirtualDeviceList) (matching []T) {
	for _, device := range devices {
		if typed, ok := device.(T); ok {
			matching = append(matching, typed)
		}
	}
	return matching
}

func cardsOf(vm *VM) (cards []*types.VirtualEthernetCard) {
	for _, card := range devicesOf[types.BaseVirtualEthernetCard](vm.Config.Hardware.Device) {
		cards = append(cards, card.GetVirtualEthernetCard())
	}
	return cards
}

// post adds an event about a VM.
func (s *Server) post(vm *VM, event types.BaseVmEvent) {
	host := get[*simulator.HostSystem](s, *vm.Runtime.Host)
	about := &event.GetVmEvent().Event
	about.Vm = &types.VmEventArgument{EntityEventArgument: types.EntityEventArgument{Name: vm.Name}, Vm: vm.Self}
	about.Host = &types.HostEventArgument{EntityEventArgument: types.EntityEventArgument{Name: host.Name}, Host: host.Self}
	about.ComputeResource = &types.ComputeResourceEventArgument{ComputeResource: *host.Parent}
	about.Datacenter = &types.DatacenterEventArgument{Datacenter: s.datacenterOf(host.Self).Self}
	ctx, events := s.context(), s.Map.EventManager()
	ctx.WithLock(events, func() { events.PostEvent(ctx, &types.PostEvent{EventToPost: event.(types.BaseEvent)}) })
}

func (s *Server) datacenterOf(ref Ref) *simulator.Datacenter {
	for ref.Type != "Datacenter" {
		ref = *get[mo.Entity](s, ref).Entity().Parent
	}
	return get[*simulator.Datacenter](s, ref)
}
