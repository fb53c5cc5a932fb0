package vms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

// The awkward profile has a real server's keys and labels, as replies recorded from ESXi 6.7 to 8.0 show them. A key
// follows from the slot, so it changes when a device moves, and a device's successor gets it again (VirtualDevice.key).

// keyForSlot is 0 for the devices that every VM has, whose keys vcsim has right.
func (e *edit) keyForSlot(device types.BaseVirtualDevice) int32 {
	unit := core.Value(device.GetVirtualDevice().UnitNumber)
	switch device.(type) {
	case *types.VirtualDisk, *types.VirtualCdrom:
		return keyOnController(e.devices().FindByKey(device.GetVirtualDevice().ControllerKey), unit)
	case *types.VirtualSriovEthernetCard:
		return 13000 + 45 - unit
	case types.BaseVirtualEthernetCard:
		return 4000 + unit - 7
	case types.BaseVirtualSCSIController:
		return 1000 + busOf(device)
	case types.BaseVirtualSATAController:
		return 15000 + busOf(device)
	case *types.VirtualNVMEController:
		return 31000 + busOf(device)
	}
	return map[string]int32{
		"VirtualUSBController": 7000, "VirtualFloppy": 8000, "VirtualSerialPort": 9000, "VirtualTPM": 11000, "VirtualPCIPassthrough": 13000,
		"VirtualUSBXHCIController": 14000, "VirtualWDT": 18000, "VirtualPrecisionClock": 19000,
	}[core.TypeName(device)]
}

func keyOnController(controller types.BaseVirtualDevice, unit int32) int32 {
	bus := busOf(controller)
	switch controller.(type) {
	case types.BaseVirtualSCSIController:
		if unit > 15 {
			return 131072 + 256*bus + unit
		}
		return 2000 + 16*bus + unit
	case types.BaseVirtualSATAController:
		return 16000 + 30*bus + unit
	case *types.VirtualNVMEController:
		return 32000 + 15*bus + unit
	}
	return 3000 + 2*bus + unit
}

// giveRealKeys renumbers the devices that are new or on another slot, all at once, since two may have changed places.
func (e *edit) giveRealKeys(placed []types.BaseVirtualDevice) {
	placed = slices.DeleteFunc(slices.Clone(placed), func(device types.BaseVirtualDevice) bool { return e.keyForSlot(device) == 0 })
	taken, renumbered := map[int32]bool{}, map[int32]int32{}
	for _, device := range e.devices() {
		taken[device.GetVirtualDevice().Key] = !slices.Contains(placed, device)
	}
	for _, device := range placed {
		key := e.keyForSlot(device)
		for taken[key] {
			key++
		}
		taken[key], renumbered[device.GetVirtualDevice().Key] = true, key
	}
	profiles := maps.Clone(e.profiles)
	clear(e.profiles)
	for key, profile := range profiles {
		e.profiles[cmp.Or(renumbered[key], key)] = profile
	}
	for _, device := range e.devices() {
		base := device.GetVirtualDevice()
		base.Key, base.ControllerKey = cmp.Or(renumbered[base.Key], base.Key), cmp.Or(renumbered[base.ControllerKey], base.ControllerKey)
	}
	e.linkControllers()
	e.giveRealLabels()
}

// giveRealLabels counts disks and drives in the order of their keys, so a removal relabels those that follow.
func (e *edit) giveRealLabels() {
	slices.SortStableFunc(e.config.Hardware.Device, func(a, b types.BaseVirtualDevice) int {
		return cmp.Compare(a.GetVirtualDevice().Key, b.GetVirtualDevice().Key)
	})
	counts := map[string]int32{}
	next := func(family string) string {
		counts[family]++
		return fmt.Sprintf("%s %d", family, counts[family])
	}
	for _, device := range e.devices() {
		var label string
		switch device.(type) {
		case *types.VirtualDisk:
			label = next("Hard disk")
		case *types.VirtualCdrom:
			label = next("CD/DVD drive")
		case *types.VirtualSerialPort:
			label = next("Serial port")
		case *types.VirtualSriovEthernetCard:
			label = next("SR-IOV network adapter")
		case types.BaseVirtualEthernetCard:
			label = fmt.Sprintf("Network adapter %d", device.GetVirtualDevice().Key-3999)
		case types.BaseVirtualSCSIController:
			label = fmt.Sprintf("SCSI controller %d", busOf(device))
		case types.BaseVirtualSATAController:
			label = fmt.Sprintf("SATA controller %d", busOf(device))
		case *types.VirtualNVMEController:
			label = fmt.Sprintf("NVME controller %d", busOf(device))
		default:
			continue
		}
		device.GetVirtualDevice().DeviceInfo = &types.Description{Label: label, Summary: label}
	}
}

// renumberStockVMs gives real keys to the VMs that vcsim made.
func renumberStockVMs(s *core.Server) {
	for _, vm := range core.All[*core.VM](s, "VirtualMachine") {
		e := newEdit(s, vm)
		for _, device := range e.devices() {
			e.placeOnPCIBus(device)
		}
		e.giveRealKeys(e.devices())
		vm.Config, machine.Of(s, vm.Self).Profiles = e.config, e.profiles
	}
}
