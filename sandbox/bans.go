package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

const defaultPrivilege = "System.Read"

// A ban stands for a missing privilege: on a method, a property or a whole object, or on the first two of one object.
type ban struct {
	Method, Property, Object, PrivilegeID string
}

func (s *Server) addBanControls() {
	control(s, "forbid", func(b ban) any {
		s.bans = append(s.bans, b)
		return nil
	})
	control(s, "allowAll", func(any) any {
		s.bans = nil
		return nil
	})
	// A search leaves out what the user cannot see, so "forbidden" looks like "deleted".
	handle(s, "", func(c *Call, _ *types.FindByUuid) any {
		response := c.Next().(*types.FindByUuidResponse)
		if c.hides(value(response.Returnval)) {
			return nil
		}
		return response
	})
}

func (b ban) fault(object Ref) *types.NoPermission {
	return &types.NoPermission{Object: &object, PrivilegeId: cmp.Or(b.PrivilegeID, defaultPrivilege)}
}

func (b ban) covers(object Ref) bool {
	return b.Object == "" || b.Object == object.Value
}

func (c *Call) checkAllowed() {
	for _, b := range c.bans {
		if !c.exempt && b.Property == "" && b.covers(c.This) && c.is(b.Method) {
			refuse(b.fault(c.This), "Permission to perform this operation was denied.")
		}
	}
}

func (c *Call) hides(object Ref) bool {
	return !c.exempt && slices.ContainsFunc(c.bans, func(b ban) bool { return b.Method == "" && b.Property == "" && b.covers(object) })
}

// withhold moves forbidden properties to missingSet (MissingProperty), and drops hidden objects that were not named.
func (c *Call) withhold(objects []types.ObjectContent, specs []types.PropertyFilterSpec) []types.ObjectContent {
	if c.exempt || len(c.bans) == 0 {
		return objects
	}
	named := map[Ref]bool{}
	for _, spec := range specs {
		for _, object := range spec.ObjectSet {
			named[object.Obj] = true
		}
	}
	objects = slices.DeleteFunc(objects, func(object types.ObjectContent) bool { return !named[object.Obj] && c.hides(object.Obj) })
	for i := range objects {
		object := &objects[i]
		object.PropSet = slices.DeleteFunc(object.PropSet, func(property types.DynamicProperty) bool {
			for _, b := range c.bans {
				if b.Method == "" && b.covers(object.Obj) && (b.Property == "" || strings.HasPrefix(property.Name+".", b.Property+".")) {
					fault := types.LocalizedMethodFault{Fault: b.fault(object.Obj)}
					object.MissingSet = append(object.MissingSet, types.MissingProperty{Path: property.Name, Fault: fault})
					return true
				}
			}
			return false
		})
	}
	return objects
}
