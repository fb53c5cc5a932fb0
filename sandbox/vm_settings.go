package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// shadowedKeys are dropped from extraConfig without a word, because a spec field owns them (VirtualMachineConfigSpec).
var shadowedKeys = strings.Fields("memsize numvcpus displayname guestos annotation firmware")

func (e *edit) applySettings(spec *types.VirtualMachineConfigSpec, sent *element) {
	hardware := &e.config.Hardware
	merge(reflect.ValueOf(e.config), reflect.ValueOf(spec), sent, "changeVersion", "name", "version", "files", "extraConfig")
	merge(reflect.ValueOf(hardware), reflect.ValueOf(spec), sent)
	hardware.NumCPU = cmp.Or(spec.NumCPUs, hardware.NumCPU)
	hardware.MemoryMB = cmp.Or(int32(spec.MemoryMB), hardware.MemoryMB)
	if cores := spec.NumCoresPerSocket; cores != nil {
		hardware.NumCoresPerSocket, hardware.AutoCoresPerSocket = types.NewInt32(max(*cores, 1)), types.NewBool(*cores == 0)
	}
	if numa := spec.VirtualNuma; numa != nil {
		info := value(e.config.NumaInfo)
		if cores := numa.CoresPerNumaNode; cores != nil {
			info.CoresPerNumaNode, info.AutoCoresPerNumaNode = cores, types.NewBool(*cores == 0)
		}
		info.VnumaOnCpuHotaddExposed = cmp.Or(numa.ExposeVnumaOnCpuHotadd, info.VnumaOnCpuHotaddExposed)
		e.config.NumaInfo = &info
	}
	if spec.GuestId != "" {
		if !slices.Contains(simulator.GuestID, types.VirtualMachineGuestOsIdentifier(spec.GuestId)) {
			refuseArgument("configSpec.guestId")
		}
		e.config.GuestFullName = spec.GuestId
	}
	for _, option := range spec.ExtraConfig {
		if option := option.GetOptionValue(); !slices.Contains(shadowedKeys, strings.ToLower(option.Key)) {
			setExtraConfig(e.config, option.Key, fmt.Sprint(cmp.Or[any](option.Value, "")))
			e.withdrawCustomization(option)
		}
	}
	if value(e.config.MemoryReservationLockedToMax) {
		e.config.MemoryAllocation.Reservation = types.NewInt64(int64(hardware.MemoryMB))
	}
	followLevel(e.config.CpuAllocation.Shares, 1000*hardware.NumCPU)
	followLevel(e.config.MemoryAllocation.Shares, 10*hardware.MemoryMB)
}

// merge copies the fields that were sent to the fields of the same name and type. Unset means "leave alone".
func merge(target, source reflect.Value, sent *element, except ...string) {
	target, source = reflect.Indirect(target), reflect.Indirect(source)
	for _, field := range fieldsOf(source.Type()) {
		from, to := source.FieldByIndex(field.index), target.FieldByName(source.Type().FieldByIndex(field.index).Name)
		if !to.IsValid() || slices.Contains(except, field.name) || from.IsZero() && sent.find(field.name) == nil {
			continue
		}
		inner, existing := reflect.Indirect(from), reflect.Indirect(to)
		if inner.Kind() == reflect.Struct && existing.IsValid() && existing.Type() == inner.Type() && len(fieldsOf(inner.Type())) > 0 {
			merge(existing, inner, sent.find(field.name))
		} else if from.Type() == to.Type() {
			to.Set(from)
		}
	}
}

// followLevel ignores the number unless the level is custom (SharesInfo).
func followLevel(shares *types.SharesInfo, normal int32) {
	switch value(shares).Level {
	case types.SharesLevelLow:
		shares.Shares = normal / 2
	case types.SharesLevelNormal:
		shares.Shares = normal
	case types.SharesLevelHigh:
		shares.Shares = normal * 2
	}
}

func (e *edit) setHardware(version string, fallback int) {
	e.config.Version = cmp.Or(version, fmt.Sprintf("vmx-%02d", fallback))
	if number := hardwareNumber(e.config.Version); number < 4 || number > e.newestHardware() {
		refuse(&types.NotSupported{}, "The virtual machine version %s is not compatible with the version of the host.", version)
	}
}

func (e *edit) checkSettings() {
	hardware := e.config.Hardware
	switch {
	case hardware.NumCPU < 1:
		refuseArgument("configSpec.numCPUs")
	case hardware.NumCPU%max(value(hardware.NumCoresPerSocket), 1) != 0:
		refuseArgument("configSpec.numCoresPerSocket")
	case hardware.MemoryMB < 4 || hardware.MemoryMB%4 != 0:
		refuseArgument("configSpec.memoryMB")
	case value(e.config.MemoryAllocation.Reservation) > int64(hardware.MemoryMB):
		refuseArgument("configSpec.memoryAllocation")
	case e.config.Firmware != "bios" && e.config.Firmware != "efi":
		refuseArgument("configSpec.firmware")
	case value(e.config.BootOptions.EfiSecureBootEnabled) && e.config.Firmware != "efi":
		refuse(&types.InvalidVmConfig{Property: "configSpec.bootOptions.efiSecureBootEnabled"}, "EFI secure boot can be enabled only on EFI firmware.")
	}
}

// coldSettings cannot change while the VM runs (VirtualMachineConfigSpec).
func coldSettings(c *types.VirtualMachineConfigInfo) []any {
	return []any{
		c.GuestId, c.Firmware, max(value(c.Hardware.NumCoresPerSocket), 1), value(value(c.NumaInfo).CoresPerNumaNode),
		value(c.CpuHotAddEnabled), value(c.CpuHotRemoveEnabled), value(c.MemoryHotAddEnabled), value(c.VPMCEnabled),
		value(c.NestedHVEnabled), value(c.Flags.VbsEnabled), value(c.Flags.VvtdEnabled), value(c.BootOptions.EfiSecureBootEnabled),
	}
}

// checkLiveSettings goes by the hot-plug flags as they were before this call.
func (e *edit) checkLiveSettings(spec *types.VirtualMachineConfigSpec) {
	old := e.vm.Config
	if !slices.Equal(coldSettings(old), coldSettings(e.config)) || spec.NumCoresPerSocket != nil && *spec.NumCoresPerSocket == 0 {
		e.needOff()
	}
	cpus, memory := e.config.Hardware.NumCPU-old.Hardware.NumCPU, int64(e.config.Hardware.MemoryMB-old.Hardware.MemoryMB)
	switch {
	case cpus > 0 && !value(old.CpuHotAddEnabled), cpus < 0 && !value(old.CpuHotRemoveEnabled):
		refuse(&types.CpuHotPlugNotSupported{}, "CPU hot plug is not supported for this virtual machine.")
	case memory < 0:
		e.needOff()
	case memory > 0 && !value(old.MemoryHotAddEnabled):
		refuse(&types.MemoryHotPlugNotSupported{}, "Memory hot plug is not supported for this virtual machine.")
	case memory > 0 && (int64(e.config.Hardware.MemoryMB) > old.HotPlugMemoryLimit || memory%old.HotPlugMemoryIncrementSize != 0):
		refuseArgument("configSpec.memoryMB")
	}
}

// setHotPlugLimits: memory can grow 16-fold, but Linux that started with 3 GB or less cannot pass 3 GB (VMware KB 2008405).
func setHotPlugLimits(vm *VM) {
	config := vm.Config
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 0, 0
	if vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff || !value(config.MemoryHotAddEnabled) {
		return
	}
	config.HotPlugMemoryLimit, config.HotPlugMemoryIncrementSize = 16*int64(config.Hardware.MemoryMB), 128
	if config.Hardware.MemoryMB <= 3072 && guestFamily(vm) == string(types.VirtualMachineGuestOsFamilyLinuxGuest) {
		config.HotPlugMemoryLimit = 3072
	}
}
