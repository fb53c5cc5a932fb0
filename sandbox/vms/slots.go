package vms

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

const pciControllerKey = 100

func busOf(device types.BaseVirtualDevice) int32 {
	if controller, ok := device.(types.BaseVirtualController); ok {
		return controller.GetVirtualController().BusNumber
	}
	return 0
}

func slotOf(device types.BaseVirtualDevice) []int32 {
	base := device.GetVirtualDevice()
	return []int32{base.ControllerKey, core.Value(base.UnitNumber)}
}

// pciUnits gives the first unit, and the step to the next, of each family of devices on the PCI bus.
func pciUnits(device types.BaseVirtualDevice) (first, step int32) {
	switch device.(type) {
	case *types.VirtualSriovEthernetCard:
		return 45, -1
	case types.BaseVirtualEthernetCard:
		return 7, 1
	case types.BaseVirtualSCSIController:
		return 3, 1
	case *types.VirtualPCIPassthrough:
		return 18, 1
	case types.BaseVirtualSATAController:
		return 24, 1
	case *types.VirtualNVMEController:
		return 30, 1
	}
	return 0, 0
}

func (e *edit) placeOnPCIBus(device types.BaseVirtualDevice) {
	base := device.GetVirtualDevice()
	if first, step := pciUnits(device); step != 0 {
		base.ControllerKey = cmp.Or(base.ControllerKey, pciControllerKey)
		if _, controller := device.(types.BaseVirtualController); controller {
			base.UnitNumber = types.NewInt32(first + busOf(device))
		}
		e.assignUnit(base, first, step)
	}
}

func (e *edit) assignUnit(device *types.VirtualDevice, first, step int32) {
	if device.UnitNumber == nil {
		for device.UnitNumber = &first; e.slotTaken(device); {
			first += step
		}
	}
}

func (e *edit) slotTaken(device *types.VirtualDevice) bool {
	return slices.ContainsFunc(e.devices(), func(other types.BaseVirtualDevice) bool {
		base := other.GetVirtualDevice()
		return base != device && base.ControllerKey == device.ControllerKey && base.UnitNumber != nil && *base.UnitNumber == *device.UnitNumber
	})
}

func (e *edit) checkSlot(change deviceChange) {
	device := change.Device.GetVirtualDevice()
	family, step := pciUnits(change.Device)
	switch change.Device.(type) {
	case types.BaseVirtualController:
		if step != 0 && (busOf(change.Device) > 3 || slices.ContainsFunc(e.devices(), func(other types.BaseVirtualDevice) bool {
			otherFamily, _ := pciUnits(other)
			return other != change.Device && otherFamily == family && busOf(other) == busOf(change.Device)
		})) {
			change.refuse("the bus number is taken or above 3")
		}
		return
	case types.BaseVirtualEthernetCard:
		if position := (core.Value(device.UnitNumber) - family) * step; position < 0 || position > 9 {
			change.refuse("a VM has ten slots for network cards")
		}
	case *types.VirtualDisk, *types.VirtualCdrom:
		controller := e.devices().FindByKey(device.ControllerKey)
		if controller == nil {
			core.Refuse(&types.MissingController{InvalidDeviceSpec: change.fault()}, "Device '%d' requires a controller.", change.index)
		}
		e.assignUnit(device, 0, 1)
		if !e.hasUnit(controller, *device.UnitNumber) {
			change.refuse("the controller has no such unit")
		}
	}
	if device.UnitNumber != nil && device.ControllerKey != 0 && e.slotTaken(device) {
		change.refuse("another device has that unit")
	}
}

// hasUnit has the limits of VMware's configuration maximums. A SCSI controller keeps unit 7 for itself.
func (e *edit) hasUnit(controller types.BaseVirtualDevice, unit int32) bool {
	last, hardware := int32(-1), core.HardwareNumber(e.config.Version)
	switch controller.(type) {
	case types.BaseVirtualSCSIController:
		last = 15
		if _, paravirtual := controller.(*types.ParaVirtualSCSIController); paravirtual && hardware >= 14 {
			last = 64
		}
		if unit == 7 {
			return false
		}
	case types.BaseVirtualSATAController:
		last = 29
	case *types.VirtualNVMEController:
		last = 14
		if hardware >= 21 {
			last = 63
		}
	case *types.VirtualIDEController:
		last = 1
	}
	return unit >= 0 && unit <= last
}

// linkControllers lists each controller's devices, and refuses to leave a disk or a drive without one.
func (e *edit) linkControllers() {
	for _, controller := range machine.DevicesOf[types.BaseVirtualController](e.devices()) {
		controller.GetVirtualController().Device = nil
	}
	for _, device := range e.devices() {
		base := device.GetVirtualDevice()
		if controller, ok := e.devices().FindByKey(base.ControllerKey).(types.BaseVirtualController); ok {
			controller.GetVirtualController().Device = append(controller.GetVirtualController().Device, base.Key)
		} else if base.ControllerKey != 0 {
			core.Refuse(&types.MissingController{}, "The device with key %d requires a controller.", base.Key)
		}
	}
}
