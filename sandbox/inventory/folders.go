// Package inventory has what groups and labels objects: folders, resource pools, vApps, tags and alarms.
package inventory

import (
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms"
)

func EntityDomain(s *core.Server) {
	// vcsim escapes the name itself, and would escape an escape.
	core.Handle(s, "", func(c *core.Call, req *types.CreateFolder) any {
		req.Name = core.UnescapeName(req.Name)
		s.CheckNameFree(c.This, core.EscapeName(req.Name), core.Ref{})
		return c.Next()
	})
	rename := func(c *core.Call, req *types.Rename_Task) any {
		entity, name := core.Get[mo.Entity](s, c.This).Entity(), core.StoredName(req.NewName)
		s.CheckNameFree(core.Value(entity.Parent), name, c.This)
		entity.Name = name
		if c.This.Type == "VirtualMachine" {
			c.VM().Config.Name = name
			vms.Summarise(s, c.VM())
		}
		return nil
	}
	core.HandleTask(s, "VirtualMachine", rename)
	core.HandleTask(s, "Folder", rename)
	core.HandleTask(s, "", func(c *core.Call, req *types.MoveIntoFolder_Task) any {
		if c.This.Type == "StoragePod" {
			s.NextID()
		}
		for _, ref := range req.List {
			entity := core.Get[mo.Entity](s, s.Exact(ref))
			s.CheckMove(entity, c.This)
			s.Move(entity, c.This)
		}
		return nil
	})
}
