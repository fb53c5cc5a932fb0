package vms

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

// deviceChange is one entry of a spec.
type deviceChange struct {
	*types.VirtualDeviceConfigSpec
	index int32
}

func (d deviceChange) fault() types.InvalidDeviceSpec {
	return types.InvalidDeviceSpec{DeviceIndex: d.index, InvalidVmConfig: types.InvalidVmConfig{Property: "virtualDeviceSpec.device"}}
}

func (d deviceChange) refuse(why string) {
	core.Refuse(types.New(d.fault()), "Invalid configuration for device '%d': %s.", d.index, why)
}

func (d deviceChange) refuseOperation(why string) {
	core.Refuse(&types.InvalidDeviceOperation{InvalidDeviceSpec: d.fault()}, "Invalid operation for device '%d': %s.", d.index, why)
}

func (e *edit) devices() object.VirtualDeviceList {
	return e.config.Hardware.Device
}

// applyDevices follows VirtualDeviceConfigSpec. Slots are judged once all changes are in.
func (e *edit) applyDevices(specs []types.BaseVirtualDeviceConfigSpec) {
	var placed []deviceChange
	var onNewSlots []types.BaseVirtualDevice
	realKeys, edited := map[int32]int32{}, map[int32]bool{}
	for i, spec := range specs {
		change := deviceChange{spec.GetVirtualDeviceConfigSpec(), int32(i)}
		key := change.Device.GetVirtualDevice().Key
		old := e.devices().FindByKey(key)
		switch change.Operation {
		case types.VirtualDeviceConfigSpecOperationAdd:
			if _, taken := realKeys[key]; taken {
				change.refuse("two new devices have the same key")
			}
			if !e.adoptBuiltIn(change) {
				e.addDevice(change)
				placed, onNewSlots = append(placed, change), append(onNewSlots, change.Device)
			}
			if key < 0 {
				realKeys[key] = change.Device.GetVirtualDevice().Key
			}
		case types.VirtualDeviceConfigSpecOperationEdit:
			// Two edits of one device fail (terraform-provider-vsphere#1809).
			if old == nil || edited[key] || reflect.TypeOf(old) != reflect.TypeOf(change.Device) {
				change.refuseOperation("the edit must name an existing device of the same type, once")
			}
			edited[key] = true
			e.editDevice(change, old)
			placed = append(placed, change)
			if !slices.Equal(slotOf(old), slotOf(change.Device)) {
				onNewSlots = append(onNewSlots, change.Device)
			}
		case types.VirtualDeviceConfigSpecOperationRemove:
			if old == nil {
				change.refuseOperation("no such device")
			}
			e.removeDevice(change, old)
		default:
			change.refuseOperation("no operation")
		}
	}
	for _, change := range placed {
		device := change.Device.GetVirtualDevice()
		device.ControllerKey = cmp.Or(realKeys[device.ControllerKey], device.ControllerKey)
	}
	for _, change := range placed {
		e.checkSlot(change)
		if device := change.Device.GetVirtualDevice(); device.DeviceInfo == nil {
			label := e.devices().Name(change.Device)
			device.DeviceInfo = &types.Description{Label: label, Summary: label}
		}
	}
	e.linkControllers()
	if e.Awkward || e.RealKeys {
		e.giveRealKeys(onNewSlots)
	}
}

// adoptBuiltIn takes the addition of a device that every VM has as meaning that device.
func (e *edit) adoptBuiltIn(change deviceChange) bool {
	switch change.Device.(type) {
	case *types.VirtualIDEController, *types.VirtualPCIController, *types.VirtualPS2Controller, *types.VirtualSIOController,
		*types.VirtualKeyboard, *types.VirtualPointingDevice, *types.VirtualMachineVMCIDevice, *types.VirtualMachineVideoCard:
		for _, existing := range e.devices().SelectByType(change.Device) {
			if busOf(existing) == busOf(change.Device) {
				change.Device.GetVirtualDevice().Key = existing.GetVirtualDevice().Key
				if _, ok := existing.(*types.VirtualMachineVideoCard); ok {
					e.editDevice(change, existing)
				}
				return true
			}
		}
	}
	return false
}

func (e *edit) addDevice(change deviceChange) {
	device := change.Device.GetVirtualDevice()
	// Keys are vcsim's, because the incumbent's recorded requests name them. The awkward profile then changes them.
	if device.Key <= 0 {
		device.Key = 201
	}
	for e.devices().FindByKey(device.Key) != nil {
		device.Key++
	}
	e.checkHardwareSupports(change)
	e.checkHotPlug(change.Device)
	e.placeOnPCIBus(change.Device)
	e.prepare(change, nil)
	e.config.Hardware.Device = append(e.config.Hardware.Device, change.Device)
}

func (e *edit) editDevice(change deviceChange, old types.BaseVirtualDevice) {
	device, before := change.Device.GetVirtualDevice(), old.GetVirtualDevice()
	if before.Backing != nil && (device.Backing == nil || device.ControllerKey == 0 && before.ControllerKey != 0) {
		change.refuse("an edit must carry the whole device")
	}
	device.ControllerKey = cmp.Or(device.ControllerKey, before.ControllerKey)
	device.UnitNumber = cmp.Or(device.UnitNumber, before.UnitNumber)
	device.Connectable = cmp.Or(device.Connectable, before.Connectable)
	device.DeviceInfo = before.DeviceInfo
	if card, ok := old.(*types.VirtualMachineVideoCard); ok {
		merged := core.DeepCopy(card)
		merge(reflect.ValueOf(merged), reflect.ValueOf(change.Device), nil)
		*change.Device.(*types.VirtualMachineVideoCard) = *merged
	}
	e.prepare(change, old)
	if !reflect.DeepEqual(coldProperties(old), coldProperties(change.Device)) {
		e.needOff()
	}
	e.config.Hardware.Device[slices.Index(e.devices(), old)] = change.Device
}

func (e *edit) removeDevice(change deviceChange, old types.BaseVirtualDevice) {
	e.checkHotPlug(old)
	if disk, ok := old.(*types.VirtualDisk); ok {
		e.removeDisk(change, disk)
	}
	e.config.Hardware.Device = slices.DeleteFunc(e.config.Hardware.Device, func(device types.BaseVirtualDevice) bool { return device == old })
}

// prepare fills in what the server decides. old is nil for a new device.
func (e *edit) prepare(change deviceChange, old types.BaseVirtualDevice) {
	switch device := change.Device.(type) {
	case *types.VirtualDisk:
		e.prepareDisk(change, device, old)
	case types.BaseVirtualEthernetCard:
		e.prepareCard(change, device.GetVirtualEthernetCard())
		e.connect(change.Device)
	case *types.VirtualCdrom:
		e.locateFile(device.Backing)
		e.connect(device)
	case *types.VirtualSerialPort:
		e.locateFile(device.Backing)
	case types.BaseVirtualSCSIController:
		device.GetVirtualSCSIController().ScsiCtlrUnitNumber = 7
	case *types.VirtualWDT, *types.VirtualPrecisionClock:
		e.checkTimer(change, old)
	}
}

// connect: "connected" counts only while the VM runs (VirtualDeviceConnectInfo).
func (e *edit) connect(device types.BaseVirtualDevice) {
	base := device.GetVirtualDevice()
	base.Connectable = cmp.Or(base.Connectable, &types.VirtualDeviceConnectInfo{StartConnected: true, Connected: true})
	base.Connectable.Connected = base.Connectable.Connected && machine.IsOn(e.vm)
}

// coldProperties cannot change while the VM runs.
func coldProperties(device types.BaseVirtualDevice) []any {
	base := device.GetVirtualDevice()
	properties := []any{base.ControllerKey, core.Value(base.UnitNumber)}
	switch device := device.(type) {
	case *types.VirtualDisk:
		return append(properties, diskfile.BackingOf(device).DiskMode, cmp.Or(diskfile.BackingOf(device).Sharing, "sharingNone"))
	case types.BaseVirtualSCSIController:
		return append(properties, device.GetVirtualSCSIController().SharedBus)
	case *types.VirtualMachineVideoCard:
		return append(properties, device.VideoRamSizeInKB, device.NumDisplays, core.Value(device.Enable3DSupport))
	case *types.VirtualSriovEthernetCard:
		return append(properties, device.SriovBacking)
	}
	return properties
}

func (e *edit) checkHotPlug(device types.BaseVirtualDevice) {
	switch device.(type) {
	case *types.VirtualTPM, *types.VirtualPCIPassthrough, *types.VirtualSriovEthernetCard, *types.VirtualSerialPort, *types.VirtualFloppy,
		*types.VirtualWDT, *types.VirtualPrecisionClock:
		e.needOff()
	}
	if _, ide := e.devices().FindByKey(device.GetVirtualDevice().ControllerKey).(*types.VirtualIDEController); ide {
		e.needOff()
	}
}

// checkHardwareSupports has the oldest hardware version of each device (VMware KB 2051652).
func (e *edit) checkHardwareSupports(change deviceChange) {
	needed := map[string]int{
		"VirtualAHCIController": 10, "VirtualNVMEController": 13, "VirtualVmxnet3Vrdma": 13, "VirtualTPM": 14,
		// The watchdog's is in its page of the manual (see checkTimer). The clock came with it, in 7.0, whose hardware is 17.
		"VirtualWDT": 17, "VirtualPrecisionClock": 17,
	}[core.TypeName(change.Device)]
	if core.HardwareNumber(e.config.Version) < needed {
		fault := &types.DeviceUnsupportedForVmVersion{InvalidDeviceSpec: change.fault(), CurrentVersion: e.config.Version}
		core.Refuse(fault, "The device '%d' needs virtual machine version %d.", change.index, needed)
	}
	if _, tpm := change.Device.(*types.VirtualTPM); tpm && (e.config.Firmware != "efi" || len(e.devices().SelectByType(change.Device)) > 0) {
		change.refuse("a VM can have one TPM, and only with EFI firmware")
	}
}
