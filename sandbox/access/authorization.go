// Package access has roles, permissions, licenses and Single Sign-On.
package access

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// AuthorizationDomain corrects roles, permissions and licenses.
func AuthorizationDomain(s *core.Server) {
	addRoleRules(s)
	addPermissionRules(s)
	addAliasRules(s)
	addLicenseRules(s)
}

func authorization(s *core.Server) *simulator.AuthorizationManager {
	return core.All[*simulator.AuthorizationManager](s, "AuthorizationManager")[0]
}

func roles(s *core.Server) object.AuthorizationRoleList {
	return authorization(s).RoleList
}

func addRoleRules(s *core.Server) {
	// The administrator holds every privilege that the server has (AuthorizationManager.privilegeList).
	for _, id := range roles(s).ByName("Admin").Privilege {
		dot := strings.LastIndex(id, ".")
		privilege := types.AuthorizationPrivilege{PrivId: id, PrivGroupName: id[:dot], Name: id[dot+1:]}
		authorization(s).PrivilegeList = append(authorization(s).PrivilegeList, privilege)
	}
	// vcsim always answers 0.
	core.Handle(s, "", func(c *core.Call, req *types.AddAuthorizationRole) any {
		c.Next()
		return &types.AddAuthorizationRoleResponse{Returnval: roles(s).ByName(req.Name).RoleId}
	})
	// RemoveAuthorizationRole: "RemoveFailed if failIfUsed is true and the role has permissions".
	core.Handle(s, "", func(c *core.Call, req *types.RemoveAuthorizationRole) any {
		uses := core.Unwrap(authorization(s).RetrieveRolePermissions(&types.RetrieveRolePermissions{RoleId: req.RoleId}))
		for _, use := range uses.(*types.RetrieveRolePermissionsResponse).Returnval {
			if req.FailIfUsed && c.Ctx.Map.Get(core.Value(use.Entity)) != nil {
				core.Refuse(&types.RemoveFailed{}, "The role is in use.")
			}
		}
		return c.Next()
	})
}

func addPermissionRules(s *core.Server) {
	permissionsOn := func(c *core.Call, entity core.Ref) []types.Permission {
		core.Get[mo.Entity](s, entity)
		held := core.Unwrap(authorization(s).RetrieveEntityPermissions(c.Ctx, &types.RetrieveEntityPermissions{Entity: entity}))
		return slices.Clone(held.(*types.RetrieveEntityPermissionsResponse).Returnval)
	}
	heldBy := func(principal string, group bool) func(types.Permission) bool {
		return func(held types.Permission) bool {
			return held.Group == group && strings.EqualFold(held.Principal, principal)
		}
	}
	core.Handle(s, "", func(c *core.Call, req *types.RetrieveEntityPermissions) any {
		core.Get[mo.Entity](s, req.Entity)
		return c.Next()
	})
	// SetEntityPermissions adds or updates the rules given, in order, and keeps those before one that fails.
	// vcsim replaces all of the entity's rules, which is what ResetEntityPermissions does.
	core.Handle(s, "", func(c *core.Call, req *types.SetEntityPermissions) any {
		for _, permission := range req.Permission {
			held := permissionsOn(c, req.Entity)
			if roles(s).ById(permission.RoleId) == nil {
				core.Refuse(&types.NotFound{}, "The role %d does not exist.", permission.RoleId)
			}
			permission.Principal = reportedName(s, permission.Principal, permission.Group)
			permission.Entity = &req.Entity
			held = append(slices.DeleteFunc(held, heldBy(permission.Principal, permission.Group)), permission)
			authorization(s).SetEntityPermissions(&types.SetEntityPermissions{Entity: req.Entity, Permission: held})
		}
		return nil
	})
	// RemoveEntityPermission: "NotFound if a permission for this entity and user or group does not exist".
	core.Handle(s, "", func(c *core.Call, req *types.RemoveEntityPermission) any {
		held := permissionsOn(c, req.Entity)
		index := slices.IndexFunc(held, heldBy(req.User, req.IsGroup))
		if index < 0 {
			core.Refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		}
		req.User = held[index].Principal
		return c.Next()
	})
}

var licenseKeyFormat = regexp.MustCompile(`^\w{5}(-\w{5}){4}$`)

func addLicenseRules(s *core.Server) {
	manager := func(c *core.Call) *simulator.LicenseManager { return core.Get[*simulator.LicenseManager](s, c.This) }
	// A bad key is answered with a "diagnostic" property and no fault, which vmware/vsphere relies on.
	invalid := types.LicenseManagerLicenseInfo{Properties: []types.KeyAnyValue{{Key: "diagnostic", Value: "License is not valid for this product"}}}
	core.Handle(s, "", func(c *core.Call, req *types.AddLicense) any {
		if !licenseKeyFormat.MatchString(req.LicenseKey) {
			return &types.AddLicenseResponse{Returnval: invalid}
		}
		return c.Next()
	})
	// A host has one license, which UpdateLicense replaces.
	core.Handle(s, "", func(c *core.Call, req *types.UpdateLicense) any {
		if !s.ESX {
			return c.Next()
		}
		if !licenseKeyFormat.MatchString(req.LicenseKey) {
			return &types.UpdateLicenseResponse{Returnval: invalid}
		}
		manager(c).Licenses = []types.LicenseManagerLicenseInfo{{LicenseKey: req.LicenseKey, Labels: req.Labels}}
		return &types.UpdateLicenseResponse{Returnval: manager(c).Licenses[0]}
	})
	core.Handle(s, "", func(c *core.Call, req *types.RemoveLicenseLabel) any {
		for i, license := range manager(c).Licenses {
			if license.LicenseKey == req.LicenseKey {
				manager(c).Licenses[i].Labels = slices.DeleteFunc(license.Labels, func(label types.KeyValue) bool { return label.Key == req.LabelKey })
			}
		}
		return nil
	})
}
