package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// poolDomain follows the API reference of ResourcePool.
func poolDomain(s *Server) {
	handle(s, "ResourcePool", func(c *Call, req *types.CreateResourcePool) any {
		req.Name = storedName(req.Name)
		response := c.Next().(*types.CreateResourcePoolResponse)
		s.pool(response.Returnval).Config.ScaleDescendantsShares = req.Spec.ScaleDescendantsShares
		return response
	})
	handle(s, "ResourcePool", func(c *Call, req *types.UpdateConfig) any {
		pool := s.pool(c.This)
		if req.Name != "" {
			s.checkPoolNameFree(*pool.Parent, storedName(req.Name), c.This)
			pool.Name = storedName(req.Name)
		}
		if spec := req.Config; spec != nil {
			reallocate(&pool.Config.CpuAllocation, spec.CpuAllocation)
			reallocate(&pool.Config.MemoryAllocation, spec.MemoryAllocation)
			pool.Config.ScaleDescendantsShares = cmp.Or(spec.ScaleDescendantsShares, pool.Config.ScaleDescendantsShares)
		}
		return nil
	})
	handle(s, "ResourcePool", func(c *Call, req *types.MoveIntoResourcePool) any {
		for _, ref := range req.List {
			if ref = s.exact(ref); ref.Type == "VirtualMachine" {
				s.moveVMToPool(get[*VM](s, ref), c.This)
			} else {
				s.movePool(ref, c.This)
			}
		}
		return nil
	})
	// vcsim crashes on a parent that is a vApp.
	handleTask(s, "VirtualApp", func(c *Call, _ *types.Destroy_Task) any {
		s.destroyVApp(c, s.pool(c.This))
		return nil
	})
}

// reallocate leaves alone what the spec does not set (ResourcePool.UpdateConfig).
func reallocate(allocation *types.ResourceAllocationInfo, spec types.ResourceAllocationInfo) {
	if value(spec.Reservation) < 0 || value(spec.Limit) < -1 || value(spec.Shares).Shares < 0 || spec.OverheadLimit != nil {
		refuseArgument("config")
	}
	allocation.Reservation = cmp.Or(spec.Reservation, allocation.Reservation)
	allocation.ExpandableReservation = cmp.Or(spec.ExpandableReservation, allocation.ExpandableReservation)
	allocation.Limit = cmp.Or(spec.Limit, allocation.Limit)
	allocation.Shares = cmp.Or(spec.Shares, allocation.Shares)
}

func (s *Server) checkPoolNameFree(parent Ref, name string, self Ref) {
	if !isA(parent.Type, "ResourcePool") {
		return
	}
	for _, sibling := range s.pool(parent).ResourcePool {
		if sibling != self && strings.EqualFold(s.pool(sibling).Name, name) {
			refuse(&types.DuplicateName{Name: name, Object: sibling}, "The name '%s' already exists.", name)
		}
	}
}

// Everything that moves must stay in its compute resource (ResourcePool.MoveIntoResourcePool).
func (s *Server) moveVMToPool(vm *VM, target Ref) {
	if vm.ResourcePool == nil || !slices.Contains(s.computeResource(target).Host, *vm.Runtime.Host) {
		refuseArgument("list")
	}
	s.place(vm, &target, *vm.Runtime.Host)
	// A member of a vApp is in no folder (ManagedEntity.parent), so it waits in the root one.
	if target.Type == "VirtualApp" {
		s.move(vm, s.datacenterOf(target).VmFolder)
	}
	s.summarise(vm)
}

func (s *Server) movePool(ref, target Ref) {
	pool := s.pool(ref)
	if s.computeResource(ref).Self != s.computeResource(target).Self {
		refuseArgument("list")
	}
	for above := target; isA(above.Type, "ResourcePool"); above = *s.pool(above).Parent {
		if above == ref {
			refuseArgument("list")
		}
	}
	s.checkPoolNameFree(target, pool.Name, ref)
	removeRef(&s.pool(*pool.Parent).ResourcePool, ref)
	addRef(&s.pool(target).ResourcePool, ref)
	pool.Parent = &target
	if ref.Type == "VirtualApp" {
		s.nest(get[*mo.VirtualApp](s, ref))
	}
}
