package main

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// clusterHosts moves hosts into and out of clusters (ClusterComputeResource.MoveInto_Task, Folder.MoveIntoFolder_Task).
func clusterHosts(s *Server) {
	handleTask(s, "ClusterComputeResource", func(c *Call, req *types.MoveInto_Task) any {
		cluster := s.clusterAt(c.This)
		for _, ref := range req.Host {
			if slices.Contains(cluster.Host, ref) {
				refuse(&types.DuplicateName{Object: ref}, "The host is already in this cluster.")
			}
			s.rehomeHost(c, ref, &cluster.ComputeResource)
			config := s.clusterConfig(c.This)
			config.VsanHostConfig = append(config.VsanHostConfig, types.VsanHostConfigInfo{HostSystem: &ref, FaultDomainInfo: &types.VsanHostFaultDomainInfo{}})
		}
		return nil
	})
	handleTask(s, "Folder", func(c *Call, req *types.MoveIntoFolder_Task) any {
		if len(req.List) == 0 || req.List[0].Type != "HostSystem" {
			return c.nextInline()
		}
		s.checkHolds(c.This, "ComputeResource")
		for _, ref := range req.List {
			old := s.computeResource(ref)
			s.checkHostMayLeave(ref)
			owner := &mo.ComputeResource{Summary: &types.ComputeResourceSummary{}, ConfigurationEx: &types.ComputeResourceConfigInfo{}}
			owner.Name, owner.EnvironmentBrowser = get[*mo.HostSystem](s, ref).Name, old.EnvironmentBrowser
			s.Map.PutEntity(get[mo.Entity](s, c.This), s.Map.NewEntity(owner))
			addRef(&s.folder(c.This).ChildEntity, owner.Self)
			pool := simulator.NewResourcePool(c.Ctx)
			s.Map.PutEntity(owner, s.Map.NewEntity(pool))
			owner.ResourcePool, pool.Owner = &pool.Self, owner.Self
			s.rehomeHost(c, ref, owner)
		}
		return nil
	})
}

func (s *Server) checkHostMayLeave(ref Ref) {
	if host := get[*mo.HostSystem](s, ref); host.Parent.Type == "ClusterComputeResource" && !host.Runtime.InMaintenanceMode {
		refuse(&types.InvalidState{}, "A host leaves a cluster only in maintenance mode.")
	}
}

// rehomeHost takes a host's VMs along, into the root pool. A standalone host's compute resource ends with its leaving.
func (s *Server) rehomeHost(c *Call, ref Ref, owner *mo.ComputeResource) {
	s.checkHostMayLeave(ref)
	host, old := get[*mo.HostSystem](s, ref), s.computeResource(ref)
	for _, each := range host.Vm {
		if vm := get[*VM](s, each); vm.ResourcePool != nil {
			removeRef(&s.pool(*vm.ResourcePool).Vm, each)
			addRef(&s.pool(*owner.ResourcePool).Vm, each)
			vm.ResourcePool = owner.ResourcePool
		}
	}
	removeRef(&old.Host, ref)
	addRef(&owner.Host, ref)
	host.Parent = types.New(owner.Self)
	for _, datastore := range host.Datastore {
		addRef(&owner.Datastore, datastore)
	}
	if old.Self.Type == "ClusterComputeResource" {
		config := s.clusterConfig(old.Self)
		config.VsanHostConfig = slices.DeleteFunc(config.VsanHostConfig, func(info types.VsanHostConfigInfo) bool { return *info.HostSystem == ref })
		return
	}
	removeRef(&s.folder(*old.Parent).ChildEntity, old.Self)
	s.Map.Remove(c.Ctx, *old.ResourcePool)
	s.Map.Remove(c.Ctx, old.Self)
}
