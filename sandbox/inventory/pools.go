package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms"
)

// PoolDomain follows the API reference of ResourcePool.
func PoolDomain(s *core.Server) {
	core.Handle(s, "ResourcePool", func(c *core.Call, req *types.CreateResourcePool) any {
		req.Name = core.StoredName(req.Name)
		response := c.Next().(*types.CreateResourcePoolResponse)
		s.Pool(response.Returnval).Config.ScaleDescendantsShares = req.Spec.ScaleDescendantsShares
		return response
	})
	core.Handle(s, "ResourcePool", func(c *core.Call, req *types.UpdateConfig) any {
		pool := s.Pool(c.This)
		if req.Name != "" {
			checkPoolNameFree(s, *pool.Parent, core.StoredName(req.Name), c.This)
			pool.Name = core.StoredName(req.Name)
		}
		if spec := req.Config; spec != nil {
			reallocate(&pool.Config.CpuAllocation, spec.CpuAllocation)
			reallocate(&pool.Config.MemoryAllocation, spec.MemoryAllocation)
			pool.Config.ScaleDescendantsShares = cmp.Or(spec.ScaleDescendantsShares, pool.Config.ScaleDescendantsShares)
		}
		return nil
	})
	core.Handle(s, "ResourcePool", func(c *core.Call, req *types.MoveIntoResourcePool) any {
		for _, ref := range req.List {
			if ref = s.Exact(ref); ref.Type == "VirtualMachine" {
				moveVMToPool(s, core.Get[*core.VM](s, ref), c.This)
			} else {
				movePool(s, ref, c.This)
			}
		}
		return nil
	})
	// vcsim crashes on a parent that is a vApp.
	core.HandleTask(s, "VirtualApp", func(c *core.Call, _ *types.Destroy_Task) any {
		destroyVApp(s, c, s.Pool(c.This))
		return nil
	})
}

// reallocate leaves alone what the spec does not set (ResourcePool.UpdateConfig).
func reallocate(allocation *types.ResourceAllocationInfo, spec types.ResourceAllocationInfo) {
	if core.Value(spec.Reservation) < 0 || core.Value(spec.Limit) < -1 || core.Value(spec.Shares).Shares < 0 || spec.OverheadLimit != nil {
		core.RefuseArgument("config")
	}
	allocation.Reservation = cmp.Or(spec.Reservation, allocation.Reservation)
	allocation.ExpandableReservation = cmp.Or(spec.ExpandableReservation, allocation.ExpandableReservation)
	allocation.Limit = cmp.Or(spec.Limit, allocation.Limit)
	allocation.Shares = cmp.Or(spec.Shares, allocation.Shares)
}

func checkPoolNameFree(s *core.Server, parent core.Ref, name string, self core.Ref) {
	if !core.IsA(parent.Type, "ResourcePool") {
		return
	}
	for _, sibling := range s.Pool(parent).ResourcePool {
		if sibling != self && strings.EqualFold(s.Pool(sibling).Name, name) {
			core.Refuse(&types.DuplicateName{Name: name, Object: sibling}, "The name '%s' already exists.", name)
		}
	}
}

// Everything that moves must stay in its compute resource (ResourcePool.MoveIntoResourcePool).
func moveVMToPool(s *core.Server, vm *core.VM, target core.Ref) {
	if vm.ResourcePool == nil || !slices.Contains(s.ComputeResource(target).Host, *vm.Runtime.Host) {
		core.RefuseArgument("list")
	}
	vms.Place(s, vm, &target, *vm.Runtime.Host)
	// A member of a vApp is in no folder (ManagedEntity.parent), so it waits in the root one.
	if target.Type == "VirtualApp" {
		s.Move(vm, s.DatacenterOf(target).VmFolder)
	}
	vms.Summarise(s, vm)
}

func movePool(s *core.Server, ref, target core.Ref) {
	pool := s.Pool(ref)
	if s.ComputeResource(ref).Self != s.ComputeResource(target).Self {
		core.RefuseArgument("list")
	}
	for above := target; core.IsA(above.Type, "ResourcePool"); above = *s.Pool(above).Parent {
		if above == ref {
			core.RefuseArgument("list")
		}
	}
	checkPoolNameFree(s, target, pool.Name, ref)
	core.RemoveRef(&s.Pool(*pool.Parent).ResourcePool, ref)
	core.AddRef(&s.Pool(target).ResourcePool, ref)
	pool.Parent = &target
	if ref.Type == "VirtualApp" {
		nest(s, core.Get[*mo.VirtualApp](s, ref))
	}
}
