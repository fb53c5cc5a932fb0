package main

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// hostNetworkDomain has standard switches and their port groups.
func hostNetworkDomain(s *Server) {
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.AddVirtualSwitch) any {
		if slices.ContainsFunc(info.Vswitch, func(v types.HostVirtualSwitch) bool { return v.Name == req.VswitchName }) {
			refuse(&types.AlreadyExists{Name: req.VswitchName}, "The specified key, name, or identifier '%s' already exists.", req.VswitchName)
		}
		added := types.HostVirtualSwitch{Name: req.VswitchName, Key: "key-vim.host.VirtualSwitch-" + req.VswitchName, Mtu: 1500}
		configureStandardSwitch(host, &added, value(req.Spec))
		info.Vswitch = append(info.Vswitch, added)
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.UpdateVirtualSwitch) any {
		configureStandardSwitch(host, &info.Vswitch[standardSwitchIndex(info, req.VswitchName)], req.Spec)
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.RemoveVirtualSwitch) any {
		i := standardSwitchIndex(info, req.VswitchName)
		for _, group := range slices.Clone(info.Portgroup) {
			if group.Spec.VswitchName == req.VswitchName {
				s.removeStandardGroup(host, info, group.Spec.Name)
			}
		}
		info.Vswitch = slices.Delete(info.Vswitch, i, i+1)
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.AddPortGroup) any {
		spec := req.Portgrp
		standardSwitchIndex(info, spec.VswitchName)
		if slices.ContainsFunc(info.Portgroup, func(g types.HostPortGroup) bool { return g.Spec.Name == spec.Name }) {
			refuse(&types.AlreadyExists{Name: spec.Name}, "The specified key, name, or identifier '%s' already exists.", spec.Name)
		}
		info.Portgroup = append(info.Portgroup, types.HostPortGroup{Key: "key-vim.host.PortGroup-" + spec.Name, Spec: spec})
		// The hosts of a datacenter share one network for each name.
		network := s.standardNetworkOf(host, spec.Name)
		if network == nil {
			network = &mo.Network{}
			network.Self = Ref{Type: "Network", Value: "network-" + s.nextID()}
			s.addNetwork(network, network, escapeName(spec.Name), s.datacenterOf(host.Self).NetworkFolder)
		}
		addRef(&network.Host, host.Self)
		s.offerNetwork(host, network.Self)
		return nil
	})
	hostCall(s, func(_ *simulator.HostSystem, info *types.HostNetworkInfo, req *types.UpdatePortGroup) any {
		standardSwitchIndex(info, req.Portgrp.VswitchName)
		info.Portgroup[standardGroupIndex(info, req.PgName)].Spec = req.Portgrp
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.RemovePortGroup) any {
		s.removeStandardGroup(host, info, req.PgName)
		return nil
	})
}

// hostCall serves a method of a connected host's network system, and then updates what follows from it.
func hostCall[R any](s *Server, serve func(*simulator.HostSystem, *types.HostNetworkInfo, *R) any) {
	handle(s, "HostNetworkSystem", func(c *Call, req *R) any {
		host := s.hostWith(c.This, func(m types.HostConfigManager) *Ref { return m.NetworkSystem })
		info := s.networkInfoOf(host)
		response := serve(host, info, req)
		for i := range info.Vswitch {
			info.Vswitch[i].Portgroup = nil
		}
		for i := range info.Portgroup {
			group := &info.Portgroup[i]
			owner := &info.Vswitch[standardSwitchIndex(info, group.Spec.VswitchName)]
			owner.Portgroup = append(owner.Portgroup, group.Key)
			group.Vswitch, group.ComputedPolicy = owner.Key, deepCopy(value(owner.Spec.Policy))
			overrideHostPolicy(reflect.ValueOf(&group.ComputedPolicy).Elem(), reflect.ValueOf(deepCopy(group.Spec.Policy)))
		}
		return response
	})
}

func (s *Server) networkInfoOf(host *simulator.HostSystem) *types.HostNetworkInfo {
	return get[*simulator.HostNetworkSystem](s, *host.ConfigManager.NetworkSystem).NetworkInfo
}

func overrideHostPolicy(target, overrides reflect.Value) {
	for i := range overrides.NumField() {
		field, override := target.Field(i), overrides.Field(i)
		_, isOrder := override.Interface().(*types.HostNicOrderPolicy)
		switch {
		case override.IsZero():
		case override.Kind() == reflect.Pointer && override.Elem().Kind() == reflect.Struct && !field.IsNil() && !isOrder:
			overrideHostPolicy(field.Elem(), override.Elem())
		default:
			field.Set(override)
		}
	}
}

// configureStandardSwitch keeps the policy if none is sent (HostVirtualSwitchSpec.policy).
func configureStandardSwitch(host *simulator.HostSystem, target *types.HostVirtualSwitch, spec types.HostVirtualSwitchSpec) {
	if bridge, ok := spec.Bridge.(*types.HostVirtualSwitchBondBridge); ok {
		for _, device := range bridge.NicDevice {
			if !slices.ContainsFunc(host.Config.Network.Pnic, func(nic types.PhysicalNic) bool { return nic.Device == device }) {
				refuseArgument("spec.bridge.nicDevice")
			}
		}
	}
	spec.Policy = cmp.Or(spec.Policy, target.Spec.Policy)
	target.Spec, target.NumPorts, target.Mtu = spec, spec.NumPorts, cmp.Or(spec.Mtu, target.Mtu)
}

func indexOrNotFound[T any](items []T, matches func(T) bool) int {
	i := slices.IndexFunc(items, matches)
	if i < 0 {
		refuse(&types.NotFound{}, "The object or item referred to could not be found.")
	}
	return i
}

func standardSwitchIndex(info *types.HostNetworkInfo, name string) int {
	return indexOrNotFound(info.Vswitch, func(v types.HostVirtualSwitch) bool { return v.Name == name })
}

func standardGroupIndex(info *types.HostNetworkInfo, name string) int {
	return indexOrNotFound(info.Portgroup, func(g types.HostPortGroup) bool { return g.Spec.Name == name })
}

func (s *Server) standardNetworkOf(host *simulator.HostSystem, name string) *mo.Network {
	for _, network := range all[*mo.Network](s, "Network") {
		if network.Name == escapeName(name) && s.datacenterOf(network.Self) == s.datacenterOf(host.Self) {
			return network
		}
	}
	return nil
}

func (s *Server) removeStandardGroup(host *simulator.HostSystem, info *types.HostNetworkInfo, name string) {
	i := standardGroupIndex(info, name)
	if slices.ContainsFunc(info.Vnic, func(adapter types.HostVirtualNic) bool { return adapter.Portgroup == name }) {
		refuseInUse(name)
	}
	info.Portgroup = slices.Delete(info.Portgroup, i, i+1)
	if network := s.standardNetworkOf(host, name); network != nil {
		removeRef(&host.Network, network.Self)
		if removeRef(&network.Host, host.Self); len(network.Host) == 0 {
			s.dropNetwork(network.Self)
		}
	}
}
