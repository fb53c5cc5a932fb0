package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

const defaultPrivilege = "System.Read"

// A Ban stands for a missing privilege: on a method, a property or a whole object, or on the first two of one object.
type Ban struct {
	Method, Property, Object, PrivilegeID string
}

// An Authority holds a user to their roles. Bans apply on top of it, to the administrator too.
type Authority interface {
	// Check refuses a SOAP call that the user may not make.
	Check(c *Call)
	// Withhold is Call.Withhold for what the user may not read.
	Withhold(c *Call, objects []types.ObjectContent, named map[Ref]bool) []types.ObjectContent
}

// isRestricted is false for the administrator, and for a call that is not SOAP.
func (c *Call) isRestricted() bool {
	return c.Authority != nil && c.Ctx != nil && !c.Exempt && c.Ctx.Session.UserName != User
}

func (s *Server) addBanControls() {
	Control(s, "forbid", func(b Ban) any {
		s.Bans = append(s.Bans, b)
		return nil
	})
	Control(s, "allowAll", func(any) any {
		s.Bans = nil
		return nil
	})
	// A search leaves out what the user cannot see, so "forbidden" looks like "deleted".
	Handle(s, "", func(c *Call, _ *types.FindByUuid) any {
		response := c.Next().(*types.FindByUuidResponse)
		if c.hides(Value(response.Returnval)) {
			return nil
		}
		return response
	})
}

func (b Ban) fault(object Ref) *types.NoPermission {
	return &types.NoPermission{Object: &object, PrivilegeId: cmp.Or(b.PrivilegeID, defaultPrivilege)}
}

func (b Ban) Covers(object Ref) bool {
	return b.Object == "" || b.Object == object.Value
}

func (c *Call) checkAllowed() {
	if c.isRestricted() {
		c.Authority.Check(c)
	}
	for _, b := range c.Bans {
		if !c.Exempt && b.Property == "" && b.Covers(c.This) && c.is(b.Method) {
			Refuse(b.fault(c.This), "Permission to perform this operation was denied.")
		}
	}
}

func (c *Call) hides(object Ref) bool {
	return !c.Exempt && slices.ContainsFunc(c.Bans, func(b Ban) bool { return b.Method == "" && b.Property == "" && b.Covers(object) })
}

// Withhold moves forbidden properties to missingSet (MissingProperty), and drops hidden objects that were not named.
func (c *Call) Withhold(objects []types.ObjectContent, specs []types.PropertyFilterSpec) []types.ObjectContent {
	if c.Exempt || len(c.Bans) == 0 && !c.isRestricted() {
		return objects
	}
	named := map[Ref]bool{}
	for _, spec := range specs {
		for _, object := range spec.ObjectSet {
			named[object.Obj] = true
		}
	}
	if c.isRestricted() {
		objects = c.Authority.Withhold(c, objects, named)
	}
	objects = slices.DeleteFunc(objects, func(object types.ObjectContent) bool { return !named[object.Obj] && c.hides(object.Obj) })
	for i := range objects {
		object := &objects[i]
		object.PropSet = slices.DeleteFunc(object.PropSet, func(property types.DynamicProperty) bool {
			for _, b := range c.Bans {
				if b.Method == "" && b.Covers(object.Obj) && (b.Property == "" || strings.HasPrefix(property.Name+".", b.Property+".")) {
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
