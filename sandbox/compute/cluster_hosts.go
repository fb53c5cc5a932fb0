package compute

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// clusterHosts moves hosts into and out of clusters (ClusterComputeResource.MoveInto_Task, Folder.MoveIntoFolder_Task).
func clusterHosts(s *core.Server) {
	core.HandleTask(s, "ClusterComputeResource", func(c *core.Call, req *types.MoveInto_Task) any {
		cluster := clusterAt(s, c.This)
		for _, ref := range req.Host {
			if slices.Contains(cluster.Host, ref) {
				core.Refuse(&types.DuplicateName{Object: ref}, "The host is already in this cluster.")
			}
			rehomeHost(s, c, ref, &cluster.ComputeResource)
			config := clusterConfig(s, c.This)
			config.VsanHostConfig = append(config.VsanHostConfig, types.VsanHostConfigInfo{HostSystem: &ref, FaultDomainInfo: &types.VsanHostFaultDomainInfo{}})
		}
		return nil
	})
	core.HandleTask(s, "Folder", func(c *core.Call, req *types.MoveIntoFolder_Task) any {
		if len(req.List) == 0 || req.List[0].Type != "HostSystem" {
			return c.NextInline()
		}
		s.CheckHolds(c.This, "ComputeResource")
		for _, ref := range req.List {
			old := s.ComputeResource(ref)
			checkHostMayLeave(s, ref)
			owner := &mo.ComputeResource{Summary: &types.ComputeResourceSummary{}, ConfigurationEx: &types.ComputeResourceConfigInfo{}}
			owner.Name, owner.EnvironmentBrowser = core.Get[*mo.HostSystem](s, ref).Name, old.EnvironmentBrowser
			s.Map.PutEntity(core.Get[mo.Entity](s, c.This), s.Map.NewEntity(owner))
			core.AddRef(&s.Folder(c.This).ChildEntity, owner.Self)
			pool := simulator.NewResourcePool(c.Ctx)
			s.Map.PutEntity(owner, s.Map.NewEntity(pool))
			owner.ResourcePool, pool.Owner = &pool.Self, owner.Self
			rehomeHost(s, c, ref, owner)
		}
		return nil
	})
}

func checkHostMayLeave(s *core.Server, ref core.Ref) {
	if host := core.Get[*mo.HostSystem](s, ref); host.Parent.Type == "ClusterComputeResource" && !host.Runtime.InMaintenanceMode {
		core.Refuse(&types.InvalidState{}, "A host leaves a cluster only in maintenance mode.")
	}
}

// rehomeHost takes a host's VMs along, into the root pool. A standalone host's compute resource ends with its leaving.
func rehomeHost(s *core.Server, c *core.Call, ref core.Ref, owner *mo.ComputeResource) {
	checkHostMayLeave(s, ref)
	host, old := core.Get[*mo.HostSystem](s, ref), s.ComputeResource(ref)
	for _, each := range host.Vm {
		if vm := core.Get[*core.VM](s, each); vm.ResourcePool != nil {
			core.RemoveRef(&s.Pool(*vm.ResourcePool).Vm, each)
			core.AddRef(&s.Pool(*owner.ResourcePool).Vm, each)
			vm.ResourcePool = owner.ResourcePool
		}
	}
	core.RemoveRef(&old.Host, ref)
	core.AddRef(&owner.Host, ref)
	host.Parent = types.New(owner.Self)
	for _, datastore := range host.Datastore {
		core.AddRef(&owner.Datastore, datastore)
	}
	if old.Self.Type == "ClusterComputeResource" {
		config := clusterConfig(s, old.Self)
		config.VsanHostConfig = slices.DeleteFunc(config.VsanHostConfig, func(info types.VsanHostConfigInfo) bool { return *info.HostSystem == ref })
		return
	}
	core.RemoveRef(&s.Folder(*old.Parent).ChildEntity, old.Self)
	s.Map.Remove(c.Ctx, *old.ResourcePool)
	s.Map.Remove(c.Ctx, old.Self)
}
