package main

import (
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

var powerOperations = map[string]string{
	"PowerOnVM_Task": "powerOn", "PowerOffVM_Task": "powerOff", "ShutdownGuest": "shutdown",
	"ResetVM_Task": "reset", "RebootGuest": "reboot", "SuspendVM_Task": "suspend",
}

func (c *Call) recordPower() {
	if operation := powerOperations[c.Method]; operation != "" {
		m := c.machine(c.This)
		m.power = append(m.power, operation)
	}
}

func powerDomain(s *Server) {
	s.addGuestControl()
	for _, vm := range all[*VM](s, "VirtualMachine") {
		s.setPower(vm, vm.Runtime.PowerState)
	}
	handleTask(s, "", func(c *Call, _ *types.PowerOnVM_Task) any {
		s.powerOn(c.vm())
		return nil
	})
	handleTask(s, "", func(c *Call, _ *types.PowerOffVM_Task) any {
		if vm := c.vm(); vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff {
			refusePowerState(vm, types.VirtualMachinePowerStatePoweredOn)
		}
		s.powerOff(c.vm())
		return nil
	})
	handleTask(s, "", func(c *Call, _ *types.SuspendVM_Task) any {
		requireState(c.vm(), types.VirtualMachinePowerStatePoweredOn)
		s.setPower(c.vm(), types.VirtualMachinePowerStateSuspended)
		return nil
	})
	handleTask(s, "", func(c *Call, _ *types.ResetVM_Task) any {
		requireState(c.vm(), types.VirtualMachinePowerStatePoweredOn)
		s.setPower(c.vm(), types.VirtualMachinePowerStatePoweredOn)
		return nil
	})
	handle(s, "", func(c *Call, _ *types.RebootGuest) any {
		requireTools(c.vm())
		s.setPower(c.vm(), types.VirtualMachinePowerStatePoweredOn)
		return nil
	})
	// ShutdownGuest returns at once, with no task (VirtualMachine.ShutdownGuest).
	handle(s, "", func(c *Call, _ *types.ShutdownGuest) any {
		vm := c.vm()
		requireTools(vm)
		s.nextID()
		s.post(vm, &types.VmGuestShutdownEvent{})
		if s.behaviour(vm).Shutdown != "hang" {
			s.duringThisBoot(vm, func() { s.powerOff(vm) })
		}
		return nil
	})
}

func requireTools(vm *VM) {
	requireState(vm, types.VirtualMachinePowerStatePoweredOn)
	if vm.Guest.ToolsRunningStatus != string(types.VirtualMachineToolsRunningStatusGuestToolsRunning) {
		refuse(&types.ToolsUnavailable{}, "Cannot complete operation because VMware Tools is not running in this virtual machine.")
	}
}

func (s *Server) powerOn(vm *VM) {
	if vm.Config.Template {
		refuseUnsupported()
	}
	if isOn(vm) {
		refusePowerState(vm, types.VirtualMachinePowerStatePoweredOff)
	}
	if get[*simulator.HostSystem](s, *vm.Runtime.Host).Runtime.InMaintenanceMode {
		refuse(&types.InvalidState{}, "The operation is not allowed in the current state: the host is in maintenance mode.")
	}
	s.setPower(vm, types.VirtualMachinePowerStatePoweredOn)
	s.post(vm, &types.VmPoweredOnEvent{})
}

func (s *Server) powerOff(vm *VM) {
	s.setPower(vm, types.VirtualMachinePowerStatePoweredOff)
	s.post(vm, &types.VmPoweredOffEvent{})
}

func (s *Server) setPower(vm *VM, state types.VirtualMachinePowerState) {
	s.machine(vm.Self).boots++
	vm.Runtime.PowerState, vm.Runtime.BootTime = state, nil
	for _, device := range vm.Config.Hardware.Device {
		if connection := device.GetVirtualDevice().Connectable; connection != nil {
			connection.Connected = isOn(vm) && connection.StartConnected
		}
	}
	s.deliverEnvironment(vm)
	s.reportGuest(vm, false)
	setHotPlugLimits(vm)
	if isOn(vm) {
		vm.Runtime.BootTime = types.NewTime(time.Now())
		s.duringThisBoot(vm, func() { s.bootGuest(vm) })
	}
	vm.Summary.Runtime = vm.Runtime
}

// duringThisBoot does something shortly, unless the VM's power changes first.
func (s *Server) duringThisBoot(vm *VM, work func()) {
	m := s.machine(vm.Self)
	boot := m.boots
	s.later(func() {
		if m.boots == boot {
			work()
		}
	})
}
