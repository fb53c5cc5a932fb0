package main

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// vAppContainerDomain follows the API reference of VirtualApp.
func vAppContainerDomain(s *Server) {
	handle(s, "ResourcePool", func(c *Call, req *types.CreateVApp) any {
		if c.This.Type == "VirtualApp" && req.VmFolder != nil {
			refuseArgument("vmFolder")
		}
		req.Name = storedName(req.Name)
		response := c.Next().(*types.CreateVAppResponse)
		addRef(&s.pool(c.This).ResourcePool, response.Returnval) // vcsim adds it to a copy of a parent vApp
		s.nest(get[*mo.VirtualApp](s, response.Returnval))
		return response
	})
	handleTask(s, "VirtualApp", func(c *Call, req *types.CreateChildVM_Task) any {
		return s.createVM(s.datacenterOf(c.This).VmFolder, c.This, req.Host, &req.Config, c.XML.find("config")).Self
	})
	handle(s, "VirtualApp", func(c *Call, req *types.UpdateVAppConfig) any {
		for _, entry := range req.Spec.EntityConfig {
			s.configureMember(get[*mo.VirtualApp](s, c.This).VAppConfig, entry)
		}
		return nil
	})
	// A vApp keeps its pool when it moves to another folder (Folder.MoveIntoFolder_Task).
	handleTask(s, "Folder", func(c *Call, req *types.MoveIntoFolder_Task) any {
		req.List = slices.DeleteFunc(req.List, func(ref Ref) bool {
			if ref.Type == "VirtualApp" {
				s.checkHolds(c.This, ref.Type)
				get[*mo.VirtualApp](s, ref).ParentFolder = &c.This
			}
			return ref.Type == "VirtualApp"
		})
		return c.nextInline()
	})
	// A VM in a vApp has no parent (ManagedEntity.parent). vcsim needs one, so it is only hidden.
	handle(s, "", func(c *Call, _ *types.RetrievePropertiesEx) any {
		response := c.Next()
		if found, ok := response.(*types.RetrievePropertiesExResponse); ok {
			for i, object := range value(found.Returnval).Objects {
				if vm, ok := s.Map.Get(object.Obj).(*VM); ok && vm.ParentVApp != nil {
					found.Returnval.Objects[i].PropSet = slices.DeleteFunc(object.PropSet, func(p types.DynamicProperty) bool { return p.Name == "parent" })
				}
			}
		}
		return response
	})
}

// nest gives a vApp either a parent vApp or a folder (VirtualApp.parentFolder).
func (s *Server) nest(app *mo.VirtualApp) {
	if app.Parent.Type == "VirtualApp" {
		app.ParentVApp, app.ParentFolder = app.Parent, nil
	} else {
		app.ParentVApp, app.ParentFolder = nil, cmp.Or(app.ParentFolder, &s.datacenterOf(app.Self).VmFolder)
	}
}

// configureMember allows the values that the reference of VAppEntityConfigInfo lists.
func (s *Server) configureMember(config *types.VAppConfigInfo, entry types.VAppEntityConfigInfo) {
	stopActions := []string{"", "none", "powerOff", "guestShutdown", "suspend"}
	if member := value(entry.Key); s.Map.Get(member) == nil {
		refuseMissing(member)
	} else if member.Type == "VirtualApp" {
		stopActions = stopActions[:3]
	}
	if entry.StartOrder < 0 || !slices.Contains([]string{"", "none", "powerOn"}, entry.StartAction) || !slices.Contains(stopActions, entry.StopAction) {
		refuseArgument("spec.entityConfig")
	}
	config.EntityConfig = append(slices.DeleteFunc(config.EntityConfig, func(old types.VAppEntityConfigInfo) bool {
		return *old.Key == *entry.Key
	}), entry)
}

// destroyVApp takes the vApp's members with it (VirtualApp.Destroy_Task). Unlike vCenter, it leaves their files.
func (s *Server) destroyVApp(c *Call, app *mo.ResourcePool) {
	for _, child := range slices.Clone(app.ResourcePool) {
		s.destroyVApp(c, s.pool(child))
	}
	for _, ref := range slices.Clone(app.Vm) {
		vm := get[*VM](s, ref)
		requireOff(vm)
		s.unregister(vm)
	}
	removeRef(&s.pool(*app.Parent).ResourcePool, app.Self)
	s.Map.Remove(c.Ctx, app.Self)
}
