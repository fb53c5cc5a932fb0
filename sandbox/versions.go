package main

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	_ "unsafe" // for go:linkname
)

const defaultVersion = "8.0.3.0"

// releases are the version ids that servers list, newest first.
var releases = []string{
	"9.1.0.0", "9.0.0.0", "8.0.3.0", "8.0.2.0", "8.0.1.0", "8.0.0.2", "8.0.0.1", "8.0.0.0",
	"7.0.3.2", "7.0.3.1", "7.0.3.0", "7.0.2.1", "7.0.2.0", "7.0.1.1", "7.0.1.0", "7.0.0.2", "7.0.0.0",
	"6.9.1", "6.8.7", "6.7.3", "6.7.2", "6.7.1", "6.7", "6.5", "6.0", "5.5", "5.1", "5.0", "4.1", "4.0",
}

type version [4]int

func parseVersion(id string) (v version) {
	for i, part := range strings.SplitN(id, ".", len(v)) {
		v[i], _ = strconv.Atoi(part)
	}
	return v
}

func parseRelease(id string) (version, error) {
	v := parseVersion(id)
	if v.id() == "" || v.before("5.5") {
		return v, fmt.Errorf("unknown API version %q: use one of %s", id, strings.Join(releases[:slices.Index(releases, "5.1")], ", "))
	}
	return v, nil
}

// id is empty for a version that was never released.
func (v version) id() string {
	for _, id := range releases {
		if parseVersion(id) == v {
			return id
		}
	}
	return ""
}

func (v version) before(id string) bool {
	if id == "" {
		return false
	}
	other := parseVersion(id)
	return slices.Compare(v[:], other[:]) < 0
}

// govmomi records the release of each type after 7.0, but exports no way to read it.
//
//go:linkname govmomiTypeVersions github.com/vmware/govmomi/vim25/types.minAPIVersionForType
var govmomiTypeVersions map[string]string

// typeSince returns the release that added a type or a method, or "" if it has always been there.
func typeSince(name string) string {
	for _, since := range []string{gates[name], govmomiTypeVersions[name], govmomiTypeVersions[strings.TrimSuffix(name, "_Task")+"RequestType"]} {
		if since != "" {
			return since
		}
	}
	return ""
}

// prune clears, in a copy that is about to be sent, the fields that a version lacks.
func (v version) prune(data reflect.Value) {
	switch data.Kind() {
	case reflect.Pointer:
		v.prune(data.Elem())
	case reflect.Interface:
		if data.Elem().Kind() == reflect.Struct && data.CanSet() {
			settable := reflect.New(data.Elem().Type()).Elem()
			settable.Set(data.Elem())
			v.prune(settable)
			data.Set(settable)
		} else {
			v.prune(data.Elem())
		}
	case reflect.Slice:
		for i := range data.Len() {
			v.prune(data.Index(i))
		}
	case reflect.Struct:
		for _, field := range fieldsOf(data.Type()) {
			if child := data.FieldByIndex(field.index); v.before(field.since) {
				child.SetZero()
			} else {
				v.prune(child)
			}
		}
	}
}
