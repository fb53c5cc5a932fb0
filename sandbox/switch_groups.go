package main

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type dvGroup = simulator.DistributedVirtualPortgroup

// portGroupDomain has distributed port groups. One starts with its switch's port settings, but does not follow them.
func portGroupDomain(s *Server) {
	handleTask(s, switchType, func(c *Call, req *types.CreateDVPortgroup_Task) any {
		dvs := get[*dvSwitch](s, c.This)
		if req.Spec.Name == "" || req.Spec.Type == "" {
			refuseArgument("spec")
		}
		config := types.DVPortgroupConfigInfo{Policy: &types.VMwareDVSPortgroupPolicy{}, DefaultPortConfig: switchConfig(dvs).DefaultPortConfig}
		return s.addGroup(dvs, s.editedGroup(*dvs.Parent, Ref{}, config, req.Spec, c.XML.find("spec")))
	})
	handleTask(s, "DistributedVirtualPortgroup", func(c *Call, req *types.ReconfigureDVPortgroup_Task) any {
		group := get[*dvGroup](s, c.This)
		checkConfigVersion(req.Spec.ConfigVersion, group.Config.ConfigVersion, c.exempt)
		group.Config = s.editedGroup(*group.Parent, group.Self, group.Config, req.Spec, c.XML.find("spec"))
		group.Name, group.Summary.GetNetworkSummary().Name = group.Config.Name, group.Config.Name
		return nil
	})
	handleTask(s, "DistributedVirtualPortgroup", func(c *Call, _ *types.Destroy_Task) any {
		group := get[*dvGroup](s, c.This)
		s.checkGroupUnused(group)
		removeRef(&get[*dvSwitch](s, *group.Config.DistributedVirtualSwitch).Portgroup, group.Self)
		s.dropNetwork(group.Self)
		return nil
	})
}

func (s *Server) editedGroup(folder, self Ref, config types.DVPortgroupConfigInfo, spec types.DVPortgroupConfigSpec, sent *element) types.DVPortgroupConfigInfo {
	config = deepCopy(config)
	if spec.Name != "" && storedName(spec.Name) != config.Name {
		config.Name = storedName(spec.Name)
		s.checkNameFree(folder, config.Name, self)
	}
	config.ConfigVersion = nextConfigVersion(config.ConfigVersion)
	config.Type, config.AutoExpand = cmp.Or(spec.Type, config.Type), cmp.Or(spec.AutoExpand, config.AutoExpand)
	takeIfSent(sent, "description", &config.Description, spec.Description)
	takeIfSent(sent, "portNameFormat", &config.PortNameFormat, spec.PortNameFormat)
	takeIfSent(sent, "policy", &config.Policy, spec.Policy)
	takeIfSent(sent, "numPorts", &config.NumPorts, spec.NumPorts)
	takeIfSent(sent, "vmVnicNetworkResourcePoolKey", &config.VmVnicNetworkResourcePoolKey, spec.VmVnicNetworkResourcePoolKey)
	if config.Type == "ephemeral" {
		config.NumPorts = 0 // DVPortgroupConfigSpec.numPorts
	}
	mergePortSetting(config.DefaultPortConfig, spec.DefaultPortConfig)
	return config
}

func (s *Server) addGroup(dvs *dvSwitch, config types.DVPortgroupConfigInfo) Ref {
	group := &dvGroup{}
	group.Self = Ref{Type: "DistributedVirtualPortgroup", Value: "dvportgroup-" + s.nextID()}
	config.Key, config.DistributedVirtualSwitch = group.Self.Value, &dvs.Self
	group.Key, group.Config = config.Key, config
	s.addNetwork(group, &group.Network, config.Name, *dvs.Parent)
	addRef(&dvs.Portgroup, group.Self)
	s.offerGroup(dvs, group)
	return group.Self
}

func (s *Server) addNetwork(entity mo.Entity, network *mo.Network, name string, folder Ref) {
	network.Name, network.ManagedEntity.Name = name, name
	network.Summary = &types.NetworkSummary{Network: &network.Self, Name: name, Accessible: true}
	s.Map.Put(entity)
	s.move(entity, folder)
	addRef(&s.datacenterOf(folder).Network, network.Self)
}

func (s *Server) offerGroup(dvs *dvSwitch, group *dvGroup) {
	group.Host = slices.Clone(dvs.Summary.HostMember)
	for _, ref := range group.Host {
		if host, ok := s.Map.Get(ref).(*simulator.HostSystem); ok {
			s.offerNetwork(host, group.Self)
		}
	}
}

// offerNetwork copies the lists, which vcsim shares between hosts.
func (s *Server) offerNetwork(host *simulator.HostSystem, network Ref) {
	for _, list := range []*[]Ref{&host.Network, &s.computeResource(host.Self).Network} {
		*list = slices.Clone(*list)
		addRef(list, network)
	}
}

func (s *Server) checkGroupUnused(group *dvGroup) {
	for _, vm := range all[*VM](s, "VirtualMachine") {
		if slices.Contains(vm.Network, group.Self) {
			refuseInUse(group.Name)
		}
	}
	for _, host := range all[*simulator.HostSystem](s, "HostSystem") {
		for _, adapter := range s.networkInfoOf(host).Vnic {
			if value(adapter.Spec.DistributedVirtualPort).PortgroupKey == group.Key {
				refuseInUse(group.Name)
			}
		}
	}
}

// dropNetwork takes a network or a switch out of the inventory.
func (s *Server) dropNetwork(ref Ref) {
	for _, host := range all[*simulator.HostSystem](s, "HostSystem") {
		removeRef(&host.Network, ref)
		removeRef(&s.computeResource(host.Self).Network, ref)
	}
	removeRef(&s.datacenterOf(ref).Network, ref)
	removeRef(&s.folder(*get[mo.Entity](s, ref).Entity().Parent).ChildEntity, ref)
	s.Map.Remove(s.context(), ref)
}
