package vms

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/guest"
	"holdfast/sandbox/vms/machine"
)

// shadowedKeys are dropped from extraConfig without a word, because a spec field owns them (VirtualMachineConfigSpec;
// for logging, ansible-collections/community.vmware#1835).
var shadowedKeys = strings.Fields("memsize numvcpus displayname guestos annotation firmware logging")

// diskUUIDKey is where the VMX file holds flags.diskUuidEnabled. It is not dropped, and beats a flag that is sent with
// it (kubermatic/kubeone#2749).
const diskUUIDKey = "disk.EnableUUID"

// respelled stands for a server that stores a boolean as its VMX files do. Recorded replies hold both spellings, and
// none shows which was sent, so a client has to cope with either.
func (e *edit) respelled(value string) string {
	if upper := strings.ToUpper(value); e.Awkward && (upper == "TRUE" || upper == "FALSE") {
		return upper
	}
	return value
}

func (e *edit) applyExtraConfig(spec *types.VirtualMachineConfigSpec) {
	for _, option := range e.config.ExtraConfig {
		option, flag := option.GetOptionValue(), core.Value(spec.Flags).DiskUuidEnabled
		if flag != nil && strings.EqualFold(option.Key, diskUUIDKey) {
			option.Value = strings.ToUpper(fmt.Sprint(*flag))
		}
	}
	for _, option := range spec.ExtraConfig {
		option := option.GetOptionValue()
		if slices.Contains(shadowedKeys, strings.ToLower(option.Key)) {
			continue
		}
		value := fmt.Sprint(cmp.Or[any](option.Value, ""))
		guest.SetExtraConfig(e.config, option.Key, e.respelled(value))
		if strings.EqualFold(option.Key, diskUUIDKey) {
			e.config.Flags.DiskUuidEnabled = types.NewBool(value == "1" || strings.EqualFold(value, "true"))
		}
		e.withdrawCustomization(option)
		e.effects = append(e.effects, func() { guest.NoteLiveWrite(e.Server, e.vm, option.Key) })
	}
}

func (e *edit) applySettings(spec *types.VirtualMachineConfigSpec, sent *core.Element) {
	hardware := &e.config.Hardware
	merge(reflect.ValueOf(e.config), reflect.ValueOf(spec), sent, "changeVersion", "name", "version", "files", "extraConfig")
	merge(reflect.ValueOf(hardware), reflect.ValueOf(spec), sent)
	hardware.NumCPU = cmp.Or(spec.NumCPUs, hardware.NumCPU)
	hardware.MemoryMB = cmp.Or(int32(spec.MemoryMB), hardware.MemoryMB)
	if cores := spec.NumCoresPerSocket; cores != nil {
		hardware.NumCoresPerSocket, hardware.AutoCoresPerSocket = types.NewInt32(max(*cores, 1)), types.NewBool(*cores == 0)
	}
	if numa := spec.VirtualNuma; numa != nil {
		info := core.Value(e.config.NumaInfo)
		if cores := numa.CoresPerNumaNode; cores != nil {
			info.CoresPerNumaNode, info.AutoCoresPerNumaNode = cores, types.NewBool(*cores == 0)
		}
		info.VnumaOnCpuHotaddExposed = cmp.Or(numa.ExposeVnumaOnCpuHotadd, info.VnumaOnCpuHotaddExposed)
		e.config.NumaInfo = &info
	}
	if spec.GuestId != "" {
		if !slices.Contains(simulator.GuestID, types.VirtualMachineGuestOsIdentifier(spec.GuestId)) {
			core.RefuseArgument("configSpec.guestId")
		}
		e.config.GuestFullName = spec.GuestId
	}
	e.applyExtraConfig(spec)
	if core.Value(e.config.MemoryReservationLockedToMax) {
		e.config.MemoryAllocation.Reservation = types.NewInt64(int64(hardware.MemoryMB))
	}
	core.FollowLevel(e.config.CpuAllocation.Shares, 1000*hardware.NumCPU)
	core.FollowLevel(e.config.MemoryAllocation.Shares, 10*hardware.MemoryMB)
}

// merge copies the fields that were sent to the fields of the same name and type. Unset means "leave alone".
func merge(target, source reflect.Value, sent *core.Element, except ...string) {
	target, source = reflect.Indirect(target), reflect.Indirect(source)
	for _, field := range core.FieldsOf(source.Type()) {
		from, to := source.FieldByIndex(field.Index), target.FieldByName(source.Type().FieldByIndex(field.Index).Name)
		if !to.IsValid() || slices.Contains(except, field.Name) || from.IsZero() && sent.Find(field.Name) == nil {
			continue
		}
		inner, existing := reflect.Indirect(from), reflect.Indirect(to)
		if inner.Kind() == reflect.Struct && existing.IsValid() && existing.Type() == inner.Type() && len(core.FieldsOf(inner.Type())) > 0 {
			merge(existing, inner, sent.Find(field.Name))
		} else if from.Type() == to.Type() {
			to.Set(from)
		}
	}
}

func (e *edit) setHardware(version string, fallback int) {
	e.config.Version = cmp.Or(version, fmt.Sprintf("vmx-%02d", fallback))
	if number := core.HardwareNumber(e.config.Version); number < 4 || number > e.NewestHardware() {
		core.Refuse(&types.NotSupported{}, "The virtual machine version %s is not compatible with the version of the host.", version)
	}
}

func (e *edit) checkSettings() {
	hardware := e.config.Hardware
	switch {
	case hardware.NumCPU < 1:
		core.RefuseArgument("configSpec.numCPUs")
	case hardware.NumCPU%max(core.Value(hardware.NumCoresPerSocket), 1) != 0:
		core.RefuseArgument("configSpec.numCoresPerSocket")
	case hardware.MemoryMB < 4 || hardware.MemoryMB%4 != 0:
		core.RefuseArgument("configSpec.memoryMB")
	case core.Value(e.config.MemoryAllocation.Reservation) > int64(hardware.MemoryMB):
		core.RefuseArgument("configSpec.memoryAllocation")
	case e.config.Firmware != "bios" && e.config.Firmware != "efi":
		core.RefuseArgument("configSpec.firmware")
	case core.Value(e.config.BootOptions.EfiSecureBootEnabled) && e.config.Firmware != "efi":
		core.Refuse(&types.InvalidVmConfig{Property: "configSpec.bootOptions.efiSecureBootEnabled"}, "EFI secure boot can be enabled only on EFI firmware.")
	}
}

// coldSettings cannot change while the VM runs (VirtualMachineConfigSpec).
func coldSettings(c *types.VirtualMachineConfigInfo) []any {
	return []any{
		c.GuestId, c.Firmware, max(core.Value(c.Hardware.NumCoresPerSocket), 1), core.Value(core.Value(c.NumaInfo).CoresPerNumaNode),
		core.Value(c.CpuHotAddEnabled), core.Value(c.CpuHotRemoveEnabled), core.Value(c.MemoryHotAddEnabled), core.Value(c.VPMCEnabled),
		core.Value(c.NestedHVEnabled), core.Value(c.Flags.VbsEnabled), core.Value(c.Flags.VvtdEnabled), core.Value(c.BootOptions.EfiSecureBootEnabled),
	}
}

// coldKeys stands for "most advanced parameters", which a running VM refuses from 7.0 U3 (the vSphere 8 Security
// Configuration Guide; vmware/dod-compliance-and-automation#94). No list is published: these are the host's own families.
var coldKeys = regexp.MustCompile(`(?i)^(isolation|tools|log|mks|svga|remotedisplay|sched|numa|disk|time|answer|(ethernet|scsi)[\d:]+)\.`)

// checkLiveSettings goes by the hot-plug flags as they were before this call.
func (e *edit) checkLiveSettings(spec *types.VirtualMachineConfigSpec) {
	old := e.vm.Config
	if !slices.Equal(coldSettings(old), coldSettings(e.config)) || spec.NumCoresPerSocket != nil && *spec.NumCoresPerSocket == 0 {
		e.needOff()
	}
	for _, option := range spec.ExtraConfig {
		if e.Awkward && !e.Release.Before("7.0.3") && coldKeys.MatchString(option.GetOptionValue().Key) {
			e.needOff()
		}
	}
	cpus, memory := e.config.Hardware.NumCPU-old.Hardware.NumCPU, int64(e.config.Hardware.MemoryMB-old.Hardware.MemoryMB)
	switch {
	// Removal also needs GuestOsDescriptor.supportsCpuHotRemove, which no guest here has (terraform-provider-vsphere#2337).
	case cpus > 0 && !core.Value(old.CpuHotAddEnabled), cpus < 0:
		core.Refuse(&types.CpuHotPlugNotSupported{}, "CPU hot plug is not supported for this virtual machine.")
	case memory < 0:
		e.needOff()
	case memory > 0 && !core.Value(old.MemoryHotAddEnabled):
		core.Refuse(&types.MemoryHotPlugNotSupported{}, "Memory hot plug is not supported for this virtual machine.")
	case memory > 0 && (int64(e.config.Hardware.MemoryMB) > old.HotPlugMemoryLimit || memory%old.HotPlugMemoryIncrementSize != 0):
		core.RefuseArgument("configSpec.memoryMB")
	}
}

// setHotPlugLimits: memory can grow 16-fold, but Linux that started with 3 GB or less cannot pass 3 GB (VMware KB 2008405).
func setHotPlugLimits(vm *core.VM) {
	config := vm.Config
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 0, 0
	if vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff || !core.Value(config.MemoryHotAddEnabled) {
		return
	}
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 16*int64(config.Hardware.MemoryMB), 128
	if config.Hardware.MemoryMB <= 3072 && guest.Family(vm) == string(types.VirtualMachineGuestOsFamilyLinuxGuest) {
		config.HotPlugMemoryLimit = 3072
	}
}

// withdrawCustomization: emptying the key that names the package is how administrators cancel one (PowerCLI's Set-AdvancedSetting).
func (e *edit) withdrawCustomization(option *types.OptionValue) {
	if strings.EqualFold(option.Key, guest.PendingPackageKey) && cmp.Or[any](option.Value, "") == "" {
		e.config.Tools.PendingCustomization = ""
		e.effects = append(e.effects, func() { machine.Of(e.Server, e.vm.Self).Pending = nil })
	}
}

// checkBootOrder wants a new order to name devices that exist (VirtualMachineBootOptionsBootableDiskDevice).
// An entry of the base type clears the order (govmomi, VirtualDeviceList.BootOrder).
func (e *edit) checkBootOrder(spec *types.VirtualMachineConfigSpec) {
	for _, entry := range core.Value(spec.BootOptions).BootOrder {
		exists := true
		switch entry := entry.(type) {
		case *types.VirtualMachineBootOptionsBootableDevice:
			e.config.BootOptions.BootOrder = nil
		case *types.VirtualMachineBootOptionsBootableDiskDevice:
			_, exists = e.devices().FindByKey(entry.DeviceKey).(*types.VirtualDisk)
		case *types.VirtualMachineBootOptionsBootableEthernetDevice:
			_, exists = e.devices().FindByKey(entry.DeviceKey).(types.BaseVirtualEthernetCard)
		}
		if !exists {
			core.RefuseArgument("configSpec.bootOptions.bootOrder")
		}
	}
}
