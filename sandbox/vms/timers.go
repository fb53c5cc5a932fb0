package vms

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

// checkTimer judges a watchdog timer or a precision clock that is added (old is nil) or edited.
//
// "Add a Virtual Watchdog Timer Device to a Virtual Machine", in vSphere Virtual Machine Administration, wants the VM
// off. That this also holds for an edit, for a removal and for the clock is assumed.
func (e *edit) checkTimer(change deviceChange, old types.BaseVirtualDevice) {
	e.needOff()
	// VirtualHardwareOption limits both (numWDTDevices, numPrecisionClockDevices). That the limit is one is assumed.
	if old == nil && len(e.devices().SelectByType(change.Device)) > 0 {
		change.refuse("a VM can have one " + core.TypeName(change.Device))
	}
	// The protocol is optional, and one of HostDateTimeInfoProtocol (VirtualPrecisionClockSystemClockBackingInfo).
	clock, ok := change.Device.GetVirtualDevice().Backing.(*types.VirtualPrecisionClockSystemClockBackingInfo)
	if ok && clock.Protocol != "" && !slices.Contains(types.HostDateTimeInfoProtocol("").Strings(), clock.Protocol) {
		change.refuse("the protocol must be ptp, ntp or unset")
	}
}

// reportWatchdog sets "running", which is the device's state and not a setting. A timer starts in that state only
// with runOnBoot (VirtualWDT), and no guest of the sandbox starts or stops it.
func reportWatchdog(vm *core.VM) {
	for _, timer := range machine.DevicesOf[*types.VirtualWDT](vm.Config.Hardware.Device) {
		timer.Running = timer.RunOnBoot && machine.IsOn(vm)
	}
}
