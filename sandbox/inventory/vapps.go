package inventory

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms"
	"holdfast/sandbox/vms/machine"
)

// VAppContainerDomain follows the API reference of VirtualApp.
func VAppContainerDomain(s *core.Server) {
	core.Handle(s, "ResourcePool", func(c *core.Call, req *types.CreateVApp) any {
		if c.This.Type == "VirtualApp" && req.VmFolder != nil {
			core.RefuseArgument("vmFolder")
		}
		req.Name = core.StoredName(req.Name)
		response := c.Next().(*types.CreateVAppResponse)
		core.AddRef(&s.Pool(c.This).ResourcePool, response.Returnval) // vcsim adds it to a copy of a parent vApp
		nest(s, core.Get[*mo.VirtualApp](s, response.Returnval))
		return response
	})
	core.HandleTask(s, "VirtualApp", func(c *core.Call, req *types.CreateChildVM_Task) any {
		return vms.Create(s, s.DatacenterOf(c.This).VmFolder, c.This, req.Host, &req.Config, c.XML.Find("config")).Self
	})
	core.Handle(s, "VirtualApp", func(c *core.Call, req *types.UpdateVAppConfig) any {
		for _, entry := range req.Spec.EntityConfig {
			configureMember(s, core.Get[*mo.VirtualApp](s, c.This).VAppConfig, entry)
		}
		return nil
	})
	// A vApp keeps its pool when it moves to another folder (Folder.MoveIntoFolder_Task).
	core.HandleTask(s, "Folder", func(c *core.Call, req *types.MoveIntoFolder_Task) any {
		req.List = slices.DeleteFunc(req.List, func(ref core.Ref) bool {
			if ref.Type == "VirtualApp" {
				s.CheckHolds(c.This, ref.Type)
				file(s, core.Get[*mo.VirtualApp](s, ref), &c.This)
			}
			return ref.Type == "VirtualApp"
		})
		return c.NextInline()
	})
	// A VM in a vApp has no parent (ManagedEntity.parent). vcsim needs one, so it is only hidden.
	core.Handle(s, "", func(c *core.Call, _ *types.RetrievePropertiesEx) any {
		response := c.Next()
		if found, ok := response.(*types.RetrievePropertiesExResponse); ok {
			for i, object := range core.Value(found.Returnval).Objects {
				if vm, ok := s.Map.Get(object.Obj).(*core.VM); ok && vm.ParentVApp != nil {
					found.Returnval.Objects[i].PropSet = slices.DeleteFunc(object.PropSet, func(p types.DynamicProperty) bool { return p.Name == "parent" })
				}
			}
		}
		return response
	})
}

// nest gives a vApp either a parent vApp or a folder (VirtualApp.parentFolder).
func nest(s *core.Server, app *mo.VirtualApp) {
	if app.Parent.Type == "VirtualApp" {
		app.ParentVApp = app.Parent
		file(s, app, nil)
	} else {
		app.ParentVApp = nil
		file(s, app, cmp.Or(app.ParentFolder, &s.DatacenterOf(app.Self).VmFolder))
	}
}

// file lists a vApp among the children of its folder (Folder.childType), where govmomi's finder looks for it.
func file(s *core.Server, app *mo.VirtualApp, folder *core.Ref) {
	if app.ParentFolder != nil {
		core.RemoveRef(&s.Folder(*app.ParentFolder).ChildEntity, app.Self)
	}
	if app.ParentFolder = folder; folder != nil {
		core.AddRef(&s.Folder(*folder).ChildEntity, app.Self)
	}
}

// configureMember allows the values that the reference of VAppEntityConfigInfo lists.
func configureMember(s *core.Server, config *types.VAppConfigInfo, entry types.VAppEntityConfigInfo) {
	stopActions := []string{"", "none", "powerOff", "guestShutdown", "suspend"}
	if member := core.Value(entry.Key); s.Map.Get(member) == nil {
		core.RefuseMissing(member)
	} else if member.Type == "VirtualApp" {
		stopActions = stopActions[:3]
	}
	if entry.StartOrder < 0 || !slices.Contains([]string{"", "none", "powerOn"}, entry.StartAction) || !slices.Contains(stopActions, entry.StopAction) {
		core.RefuseArgument("spec.entityConfig")
	}
	config.EntityConfig = append(slices.DeleteFunc(config.EntityConfig, func(old types.VAppEntityConfigInfo) bool {
		return *old.Key == *entry.Key
	}), entry)
}

// destroyVApp takes the vApp's members with it (VirtualApp.Destroy_Task). Unlike vCenter, it leaves their files.
func destroyVApp(s *core.Server, c *core.Call, app *mo.ResourcePool) {
	for _, child := range slices.Clone(app.ResourcePool) {
		destroyVApp(s, c, s.Pool(child))
	}
	for _, ref := range slices.Clone(app.Vm) {
		vm := core.Get[*core.VM](s, ref)
		machine.RequireOff(vm)
		vms.Unregister(s, vm)
	}
	if app.Self.Type == "VirtualApp" {
		file(s, core.Get[*mo.VirtualApp](s, app.Self), nil)
	}
	core.RemoveRef(&s.Pool(*app.Parent).ResourcePool, app.Self)
	s.Map.Remove(c.Ctx, app.Self)
}
