package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	_ "unsafe" // for go:linkname

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// VM is vcsim's virtual machine.
type VM = simulator.VirtualMachine

// get returns an object of the expected kind, or refuses the call.
func get[T any](s *Server, ref Ref) T {
	object := s.Map.Get(ref)
	if object == nil {
		refuseMissing(ref)
	}
	if typed, ok := object.(T); ok {
		return typed
	}
	typed, ok := managed(object).(T)
	if !ok {
		refuse(&types.InvalidArgument{InvalidProperty: ref.Type}, "A specified parameter was not correct: %s", ref)
	}
	return typed
}

func refuseMissing(ref Ref) {
	refuse(&types.ManagedObjectNotFound{Obj: ref}, "The object '%s' has already been deleted or has not been completely created", ref)
}

// all returns the objects of one type, oldest first.
func all[T mo.Reference](s *Server, kind string) []T {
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

// managed returns the API's view (a pointer to an mo type) of one of vcsim's objects.
func managed(object mo.Reference) any {
	value := reflect.ValueOf(object).Elem()
	for value.Type().PkgPath() != reflect.TypeFor[mo.Folder]().PkgPath() && value.Kind() == reflect.Struct && value.NumField() > 0 {
		value = reflect.Indirect(value.Field(0))
	}
	return value.Addr().Interface()
}

// isA says whether a managed object type is, or extends, another.
func isA(kind, base string) bool {
	if kind == base {
		return true
	}
	if managedTypes[kind] == nil {
		return false
	}
	field, ok := managedTypes[kind].FieldByName(base)
	return ok && field.Anonymous
}

// managedTypes is govmomi's table of managed object types, of which it exports only the entities.
//
//go:linkname managedTypes github.com/vmware/govmomi/vim25/mo.t
var managedTypes map[string]reflect.Type

// deepCopy shares nothing with its argument. Unexported fields, as in time.Time, are copied as they are.
func deepCopy[T any](source T) T {
	detach(reflect.ValueOf(&source).Elem())
	return source
}

func detach(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		if value.IsNil() {
			return
		}
		fresh := reflect.New(value.Elem().Type())
		fresh.Elem().Set(value.Elem())
		detach(fresh.Elem())
		if value.Kind() == reflect.Interface {
			fresh = fresh.Elem()
		}
		value.Set(fresh)
	case reflect.Slice:
		if value.IsNil() {
			return
		}
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			detach(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanSet() {
				detach(field)
			}
		}
	}
}

func optionValue(options []types.BaseOptionValue, key string) string {
	for _, option := range options {
		if option := option.GetOptionValue(); option.Key == key {
			return fmt.Sprint(option.Value)
		}
	}
	return ""
}

func addRef(refs *[]Ref, ref Ref) {
	if !slices.Contains(*refs, ref) {
		*refs = append(*refs, ref)
	}
}

func removeRef(refs *[]Ref, ref Ref) {
	*refs = slices.DeleteFunc(slices.Clone(*refs), func(other Ref) bool { return other == ref })
}

// value reads an optional field.
func value[T any](pointer *T) (result T) {
	if pointer != nil {
		result = *pointer
	}
	return result
}

// must is for errors that only a defect of the sandbox can cause.
func must[T any](result T, err error) T {
	check(err)
	return result
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
