package vms

import (
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// applyVApp follows VmConfigSpec. Standalone ESXi keeps no vApp configuration (ansible/ansible#50299).
func (e *edit) applyVApp(vmSpec *types.VirtualMachineConfigSpec, sent *core.Element) {
	if core.Value(vmSpec.VAppConfigRemoved) {
		e.config.VAppConfig = nil
	}
	if vmSpec.VAppConfig == nil || e.ESX {
		return
	}
	if e.config.VAppConfig == nil {
		e.config.VAppConfig = &types.VmConfigInfo{}
	}
	spec, info := vmSpec.VAppConfig.GetVmConfigSpec(), e.config.VAppConfig.GetVmConfigInfo()
	if spec.OvfEnvironmentTransport != nil {
		info.OvfEnvironmentTransport = slices.DeleteFunc(spec.OvfEnvironmentTransport, func(name string) bool { return name == "" })
	}
	for i, change := range spec.Property {
		updateArray(&info.Property, change.ArrayUpdateSpec, change.Info, sent.Nth("property", i).Find("info"))
	}
	for i, change := range spec.Product {
		updateArray(&info.Product, change.ArrayUpdateSpec, change.Info, sent.Nth("product", i).Find("info"))
	}
}

// updateArray applies one ArrayUpdateSpec to items that have an integer Key.
func updateArray[T any](items *[]T, change types.ArrayUpdateSpec, item *T, sent *core.Element) {
	keyOf := func(item T) any { return reflect.ValueOf(item).FieldByName("Key").Interface() }
	key, removing := change.RemoveKey, change.Operation == types.ArrayUpdateOperationRemove
	if !removing && item != nil {
		key = keyOf(*item)
	}
	i := slices.IndexFunc(*items, func(existing T) bool { return keyOf(existing) == key })
	switch {
	case removing && i >= 0:
		*items = slices.Delete(*items, i, i+1)
	case change.Operation == types.ArrayUpdateOperationAdd && item != nil && i < 0:
		*items = append(*items, *item)
	case change.Operation == types.ArrayUpdateOperationEdit && item != nil && i >= 0:
		merge(reflect.ValueOf(&(*items)[i]), reflect.ValueOf(item), sent)
	default:
		core.RefuseArgument("vAppConfig.key")
	}
}
