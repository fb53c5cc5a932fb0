package core

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// DeepCopy shares nothing with its argument. Unexported fields, as in time.Time, are copied as they are.
func DeepCopy[T any](source T) T {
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

func OptionValue(options []types.BaseOptionValue, key string) string {
	for _, option := range options {
		if option := option.GetOptionValue(); option.Key == key {
			return fmt.Sprint(option.Value)
		}
	}
	return ""
}

func AddRef(refs *[]Ref, ref Ref) {
	if !slices.Contains(*refs, ref) {
		*refs = append(*refs, ref)
	}
}

func RemoveRef(refs *[]Ref, ref Ref) {
	*refs = slices.DeleteFunc(slices.Clone(*refs), func(other Ref) bool { return other == ref })
}

// Value reads an optional field.
func Value[T any](pointer *T) (result T) {
	if pointer != nil {
		result = *pointer
	}
	return result
}

// Must is for errors that only a defect of the sandbox can cause.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// FollowLevel ignores the number unless the level is custom (SharesInfo).
func FollowLevel(shares *types.SharesInfo, normal int32) {
	switch Value(shares).Level {
	case types.SharesLevelLow:
		shares.Shares = normal / 2
	case types.SharesLevelNormal:
		shares.Shares = normal
	case types.SharesLevelHigh:
		shares.Shares = normal * 2
	}
}
