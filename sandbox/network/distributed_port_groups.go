package network

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

type dvGroup = simulator.DistributedVirtualPortgroup

// PortGroupDomain has distributed port groups. One starts with its switch's port settings, but does not follow them.
func PortGroupDomain(s *core.Server) {
	core.HandleTask(s, SwitchType, func(c *core.Call, req *types.CreateDVPortgroup_Task) any {
		dvs := core.Get[*dvSwitch](s, c.This)
		if req.Spec.Name == "" || req.Spec.Type == "" {
			core.RefuseArgument("spec")
		}
		config := types.DVPortgroupConfigInfo{Policy: &types.VMwareDVSPortgroupPolicy{}, DefaultPortConfig: switchConfig(dvs).DefaultPortConfig}
		return addGroup(s, dvs, editedGroup(s, *dvs.Parent, core.Ref{}, config, req.Spec, c.XML.Find("spec")))
	})
	core.HandleTask(s, "DistributedVirtualPortgroup", func(c *core.Call, req *types.ReconfigureDVPortgroup_Task) any {
		group := core.Get[*dvGroup](s, c.This)
		checkConfigVersion(req.Spec.ConfigVersion, group.Config.ConfigVersion, c.Exempt)
		group.Config = editedGroup(s, *group.Parent, group.Self, group.Config, req.Spec, c.XML.Find("spec"))
		group.Name, group.Summary.GetNetworkSummary().Name = group.Config.Name, group.Config.Name
		return nil
	})
	core.HandleTask(s, "DistributedVirtualPortgroup", func(c *core.Call, _ *types.Destroy_Task) any {
		group := core.Get[*dvGroup](s, c.This)
		checkGroupUnused(s, group)
		core.RemoveRef(&core.Get[*dvSwitch](s, *group.Config.DistributedVirtualSwitch).Portgroup, group.Self)
		dropNetwork(s, group.Self)
		return nil
	})
}

func editedGroup(s *core.Server, folder, self core.Ref, config types.DVPortgroupConfigInfo, spec types.DVPortgroupConfigSpec, sent *core.Element) types.DVPortgroupConfigInfo {
	config = core.DeepCopy(config)
	if spec.Name != "" && core.StoredName(spec.Name) != config.Name {
		config.Name = core.StoredName(spec.Name)
		s.CheckNameFree(folder, config.Name, self)
	}
	config.ConfigVersion = nextConfigVersion(config.ConfigVersion)
	config.Type, config.AutoExpand = cmp.Or(spec.Type, config.Type), cmp.Or(spec.AutoExpand, config.AutoExpand)
	takeIfSent(sent, "description", &config.Description, spec.Description)
	takeIfSent(sent, "portNameFormat", &config.PortNameFormat, spec.PortNameFormat)
	takeIfSent(sent, "policy", &config.Policy, spec.Policy)
	takeIfSent(sent, "subnetId", &config.SubnetId, spec.SubnetId)
	takeIfSent(sent, "numPorts", &config.NumPorts, spec.NumPorts)
	takeIfSent(sent, "vmVnicNetworkResourcePoolKey", &config.VmVnicNetworkResourcePoolKey, spec.VmVnicNetworkResourcePoolKey)
	if config.Type == "ephemeral" {
		config.NumPorts = 0 // DVPortgroupConfigSpec.numPorts
	}
	mergePortSetting(config.DefaultPortConfig, spec.DefaultPortConfig)
	return config
}

func addGroup(s *core.Server, dvs *dvSwitch, config types.DVPortgroupConfigInfo) core.Ref {
	group := &dvGroup{}
	group.Self = core.Ref{Type: "DistributedVirtualPortgroup", Value: "dvportgroup-" + s.NextID()}
	config.Key, config.DistributedVirtualSwitch = group.Self.Value, &dvs.Self
	group.Key, group.Config = config.Key, config
	addNetwork(s, group, &group.Network, config.Name, *dvs.Parent)
	core.AddRef(&dvs.Portgroup, group.Self)
	offerGroup(s, dvs, group)
	return group.Self
}

func addNetwork(s *core.Server, entity mo.Entity, network *mo.Network, name string, folder core.Ref) {
	network.Name, network.ManagedEntity.Name = name, name
	network.Summary = &types.NetworkSummary{Network: &network.Self, Name: name, Accessible: true}
	s.Map.Put(entity)
	s.Move(entity, folder)
	core.AddRef(&s.DatacenterOf(folder).Network, network.Self)
}

func offerGroup(s *core.Server, dvs *dvSwitch, group *dvGroup) {
	group.Host = slices.Clone(dvs.Summary.HostMember)
	for _, ref := range group.Host {
		if host, ok := s.Map.Get(ref).(*simulator.HostSystem); ok {
			offerNetwork(s, host, group.Self)
		}
	}
}

// offerNetwork copies the lists, which vcsim shares between hosts.
func offerNetwork(s *core.Server, host *simulator.HostSystem, network core.Ref) {
	for _, list := range []*[]core.Ref{&host.Network, &s.ComputeResource(host.Self).Network} {
		*list = slices.Clone(*list)
		core.AddRef(list, network)
	}
}

func checkGroupUnused(s *core.Server, group *dvGroup) {
	for _, vm := range core.All[*core.VM](s, "VirtualMachine") {
		if slices.Contains(vm.Network, group.Self) {
			RefuseInUse(group.Name)
		}
	}
	for _, host := range core.All[*simulator.HostSystem](s, "HostSystem") {
		for _, adapter := range networkInfoOf(s, host).Vnic {
			if core.Value(adapter.Spec.DistributedVirtualPort).PortgroupKey == group.Key {
				RefuseInUse(group.Name)
			}
		}
	}
}

// dropNetwork takes a network or a switch out of the inventory.
func dropNetwork(s *core.Server, ref core.Ref) {
	for _, host := range core.All[*simulator.HostSystem](s, "HostSystem") {
		core.RemoveRef(&host.Network, ref)
		core.RemoveRef(&s.ComputeResource(host.Self).Network, ref)
	}
	core.RemoveRef(&s.DatacenterOf(ref).Network, ref)
	core.RemoveRef(&s.Folder(*core.Get[mo.Entity](s, ref).Entity().Parent).ChildEntity, ref)
	s.Map.Remove(s.Context(), ref)
}
