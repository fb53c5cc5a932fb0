package core

import (
	"cmp"
	"reflect"
	"slices"
	_ "unsafe" // for go:linkname

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// VM is vcsim's virtual machine.
type VM = simulator.VirtualMachine

// Get returns an object of the expected kind, or refuses the call.
func Get[T any](s *Server, ref Ref) T {
	object := s.Map.Get(ref)
	if object == nil {
		RefuseMissing(ref)
	}
	if typed, ok := object.(T); ok {
		return typed
	}
	typed, ok := Managed(object).(T)
	if !ok {
		Refuse(&types.InvalidArgument{InvalidProperty: ref.Type}, "A specified parameter was not correct: %s", ref)
	}
	return typed
}

func RefuseMissing(ref Ref) {
	Refuse(&types.ManagedObjectNotFound{Obj: ref}, "The object '%s' has already been deleted or has not been completely created", ref)
}

// All returns the objects of one type, oldest first.
func All[T mo.Reference](s *Server, kind string) []T {
	var objects []T
	for _, object := range s.Map.AllReference(kind) {
		objects = append(objects, object.(T))
	}
	slices.SortFunc(objects, func(a, b T) int {
		x, y := a.Reference().Value, b.Reference().Value
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	return objects
}

// Managed returns the API's view (a pointer to an mo type) of one of vcsim's objects.
func Managed(object mo.Reference) any {
	value := reflect.ValueOf(object).Elem()
	for value.Type().PkgPath() != reflect.TypeFor[mo.Folder]().PkgPath() && value.Kind() == reflect.Struct && value.NumField() > 0 {
		value = reflect.Indirect(value.Field(0))
	}
	return value.Addr().Interface()
}

// IsA says whether a managed object type is, or extends, another.
func IsA(kind, base string) bool {
	if kind == base {
		return true
	}
	if ManagedTypes[kind] == nil {
		return false
	}
	field, ok := ManagedTypes[kind].FieldByName(base)
	return ok && field.Anonymous
}

// ManagedTypes is govmomi's table of managed object types, of which it exports only the entities.
//
//go:linkname ManagedTypes github.com/vmware/govmomi/vim25/mo.t
var ManagedTypes map[string]reflect.Type

// VM is the VM on which the method was called.
func (c *Call) VM() *VM {
	return Get[*VM](c.Server, c.This)
}
