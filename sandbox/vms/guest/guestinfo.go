package guest

import (
	"strings"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

// NoteLiveWrite makes a guestinfo key volatile: one that the API writes while the VM runs is deleted at power-off, and
// its earlier value with it (vmware/vic#1337, #4110, #8637).
func NoteLiveWrite(s *core.Server, vm *core.VM, key string) {
	if s.Awkward && machine.IsOn(vm) && strings.HasPrefix(strings.ToLower(key), "guestinfo.") {
		m := machine.Of(s, vm.Self)
		m.Volatile = append(m.Volatile, key)
	}
}

func EraseVolatile(s *core.Server, vm *core.VM) {
	m := machine.Of(s, vm.Self)
	for _, key := range m.Volatile {
		SetExtraConfig(vm.Config, key, "")
	}
	m.Volatile = nil
}
