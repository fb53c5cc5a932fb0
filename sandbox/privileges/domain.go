// Package privileges holds every user but the administrator to their roles.
// What VMware's type information declares is in generated; what its API reference leaves to the arguments is written here.
package privileges

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

const (
	view = "System.View"
	read = "System.Read"
)

// authority also keeps, for tests, the calls that took each privilege and those that lacked it.
type authority struct {
	Used, Refused map[string][]string
}

func Domain(s *core.Server) {
	a := &authority{map[string][]string{}, map[string][]string{}}
	s.Authority = a
	core.Control(s, "takePrivilegeRecord", func(any) any {
		record := *a
		a.Used, a.Refused = map[string][]string{}, map[string][]string{}
		return record
	})
	a.guardHTTP(s)
	hideFromSearches(s)
	answerQuestions(s)
}

func (a *authority) Check(c *core.Call) {
	needs := &needs{Server: c.Server}
	isDeclared := needs.ofDeclaredMethod(c)
	if !needs.ofArguments(c) && !isDeclared {
		core.Refuse(&types.NotImplemented{}, "The sandbox does not know which privileges %s takes, so only the administrator may call it.", c.Method)
	}
	if lacking := a.judge(callerOf(c), c.Method, needs); len(lacking) > 0 {
		core.Refuse(denial(c, lacking), "Permission to perform this operation was denied.")
	}
}

// judge returns the needs that the user does not meet.
func (a *authority) judge(user *user, call string, needs *needs) (lacking []need) {
	lacking = slices.DeleteFunc(slices.Clone(needs.list), func(n need) bool { return user.holds(n.privilege, n.on) })
	record, entries := a.Used, needs.list
	if len(lacking) > 0 {
		record, entries = a.Refused, lacking
	}
	for _, n := range entries {
		if !slices.Contains(record[n.privilege], call) {
			record[n.privilege] = append(record[n.privilege], call)
		}
	}
	return lacking
}

// denial has the first privilege in the old fields, and from 7.0.3.2 all of them in missingPrivileges (NoPermission).
func denial(c *core.Call, lacking []need) *types.NoPermission {
	fault := &types.NoPermission{Object: &lacking[0].on, PrivilegeId: lacking[0].privilege}
	if c.Version.Before("7.0.3.2") {
		return fault
	}
	for _, n := range lacking {
		i := slices.IndexFunc(fault.MissingPrivileges, func(it types.NoPermissionEntityPrivileges) bool { return it.Entity == n.on })
		if i < 0 {
			i = len(fault.MissingPrivileges)
			fault.MissingPrivileges = append(fault.MissingPrivileges, types.NoPermissionEntityPrivileges{Entity: n.on})
		}
		fault.MissingPrivileges[i].PrivilegeIds = append(fault.MissingPrivileges[i].PrivilegeIds, n.privilege)
	}
	return fault
}

// Withhold leaves out of a traversal what the user cannot view, and moves what they cannot read to missingSet (ObjectContent).
func (a *authority) Withhold(c *core.Call, objects []types.ObjectContent, named map[core.Ref]bool) []types.ObjectContent {
	user := callerOf(c)
	objects = slices.DeleteFunc(objects, func(it types.ObjectContent) bool {
		return !named[it.Obj] && !user.holds(view, ownerOf(c.Server, it.Obj))
	})
	for i := range objects {
		object, owner := &objects[i], ownerOf(c.Server, objects[i].Obj)
		object.PropSet = slices.DeleteFunc(object.PropSet, func(property types.DynamicProperty) bool {
			needs := &needs{Server: c.Server}
			needs.add(privilegeToRead(c.Server, object.Obj, owner, property.Name), owner)
			lacking := a.judge(user, object.Obj.Type+"."+property.Name, needs)
			if len(lacking) > 0 {
				fault := types.LocalizedMethodFault{Fault: denial(c, lacking)}
				object.MissingSet = append(object.MissingSet, types.MissingProperty{Path: property.Name, Fault: fault})
			}
			return len(lacking) > 0
		})
	}
	return objects
}

// hideFromSearches leaves out what the user cannot view (SearchIndex), so that "forbidden" looks like "deleted".
func hideFromSearches(s *core.Server) {
	isHidden := func(c *core.Call, object core.Ref) bool {
		return object.Value != "" && !callerOf(c).holds(view, object)
	}
	only := func(c *core.Call, response any, found *core.Ref) any {
		if isHidden(c, core.Value(found)) {
			return nil
		}
		return response
	}
	core.Handle(s, "", func(c *core.Call, _ *types.FindByUuid) any {
		response := c.Next().(*types.FindByUuidResponse)
		return only(c, response, response.Returnval)
	})
	core.Handle(s, "", func(c *core.Call, _ *types.FindChild) any {
		response, _ := c.Next().(*types.FindChildResponse)
		return only(c, response, core.Value(response).Returnval)
	})
	core.Handle(s, "", func(c *core.Call, _ *types.FindByInventoryPath) any {
		response, _ := c.Next().(*types.FindByInventoryPathResponse)
		return only(c, response, core.Value(response).Returnval)
	})
	core.Handle(s, "", func(c *core.Call, _ *types.FindAllByUuid) any {
		response, _ := c.Next().(*types.FindAllByUuidResponse)
		found := slices.DeleteFunc(core.Value(response).Returnval, func(it core.Ref) bool { return isHidden(c, it) })
		return &types.FindAllByUuidResponse{Returnval: found}
	})
}

// answerQuestions makes the answers agree with the roles and the bans. vcsim grants everything to everyone.
func answerQuestions(s *core.Server) {
	isGranted := func(c *core.Call, privilege string, on core.Ref) bool {
		isBanned := slices.ContainsFunc(c.Bans, func(b core.Ban) bool { return b.PrivilegeID == privilege && b.Covers(on) })
		return c.Exempt || !isBanned && callerOf(c).holds(privilege, s.Exact(on))
	}
	core.Handle(s, "", func(c *core.Call, _ *types.HasPrivilegeOnEntities) any {
		response := c.Next().(*types.HasPrivilegeOnEntitiesResponse)
		for _, entity := range response.Returnval {
			for i, privilege := range entity.PrivAvailability {
				entity.PrivAvailability[i].IsGranted = isGranted(c, privilege.PrivId, entity.Entity)
			}
		}
		return response
	})
	core.Handle(s, "", func(c *core.Call, req *types.HasPrivilegeOnEntity) any {
		response := &types.HasPrivilegeOnEntityResponse{}
		for _, privilege := range req.PrivId {
			response.Returnval = append(response.Returnval, isGranted(c, privilege, req.Entity))
		}
		return response
	})
}
