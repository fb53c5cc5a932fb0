package network

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// HostNetworkDomain has standard switches and their port groups.
func HostNetworkDomain(s *core.Server) {
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.AddVirtualSwitch) any {
		if slices.ContainsFunc(info.Vswitch, func(v types.HostVirtualSwitch) bool { return v.Name == req.VswitchName }) {
			core.Refuse(&types.AlreadyExists{Name: req.VswitchName}, "The specified key, name, or identifier '%s' already exists.", req.VswitchName)
		}
		added := types.HostVirtualSwitch{Name: req.VswitchName, Key: "key-vim.host.VirtualSwitch-" + req.VswitchName, Mtu: 1500}
		configureStandardSwitch(host, &added, core.Value(req.Spec))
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
				removeStandardGroup(s, host, info, group.Spec.Name)
			}
		}
		info.Vswitch = slices.Delete(info.Vswitch, i, i+1)
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.AddPortGroup) any {
		spec := req.Portgrp
		standardSwitchIndex(info, spec.VswitchName)
		if slices.ContainsFunc(info.Portgroup, func(g types.HostPortGroup) bool { return g.Spec.Name == spec.Name }) {
			core.Refuse(&types.AlreadyExists{Name: spec.Name}, "The specified key, name, or identifier '%s' already exists.", spec.Name)
		}
		info.Portgroup = append(info.Portgroup, types.HostPortGroup{Key: "key-vim.host.PortGroup-" + spec.Name, Spec: spec})
		// The hosts of a datacenter share one network for each name.
		network := standardNetworkOf(s, host, spec.Name)
		if network == nil {
			network = &mo.Network{}
			network.Self = core.Ref{Type: "Network", Value: "network-" + s.NextID()}
			addNetwork(s, network, network, core.EscapeName(spec.Name), s.DatacenterOf(host.Self).NetworkFolder)
		}
		core.AddRef(&network.Host, host.Self)
		offerNetwork(s, host, network.Self)
		return nil
	})
	hostCall(s, func(_ *simulator.HostSystem, info *types.HostNetworkInfo, req *types.UpdatePortGroup) any {
		standardSwitchIndex(info, req.Portgrp.VswitchName)
		info.Portgroup[standardGroupIndex(info, req.PgName)].Spec = req.Portgrp
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.RemovePortGroup) any {
		removeStandardGroup(s, host, info, req.PgName)
		return nil
	})
}

// hostCall serves a method of a connected host's network system, and then updates what follows from it.
func hostCall[R any](s *core.Server, serve func(*simulator.HostSystem, *types.HostNetworkInfo, *R) any) {
	core.Handle(s, "HostNetworkSystem", func(c *core.Call, req *R) any {
		host := HostWith(s, c.This, func(m types.HostConfigManager) *core.Ref { return m.NetworkSystem })
		info := networkInfoOf(s, host)
		response := serve(host, info, req)
		for i := range info.Vswitch {
			info.Vswitch[i].Portgroup = nil
		}
		for i := range info.Portgroup {
			group := &info.Portgroup[i]
			owner := &info.Vswitch[standardSwitchIndex(info, group.Spec.VswitchName)]
			owner.Portgroup = append(owner.Portgroup, group.Key)
			group.Vswitch, group.ComputedPolicy = owner.Key, core.DeepCopy(core.Value(owner.Spec.Policy))
			overrideHostPolicy(reflect.ValueOf(&group.ComputedPolicy).Elem(), reflect.ValueOf(core.DeepCopy(group.Spec.Policy)))
		}
		return response
	})
}

func networkInfoOf(s *core.Server, host *simulator.HostSystem) *types.HostNetworkInfo {
	return core.Get[*simulator.HostNetworkSystem](s, *host.ConfigManager.NetworkSystem).NetworkInfo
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
				core.RefuseArgument("spec.bridge.nicDevice")
			}
		}
	}
	spec.Policy = cmp.Or(spec.Policy, target.Spec.Policy)
	target.Spec, target.NumPorts, target.Mtu = spec, spec.NumPorts, cmp.Or(spec.Mtu, target.Mtu)
}

func IndexOrNotFound[T any](items []T, matches func(T) bool) int {
	i := slices.IndexFunc(items, matches)
	if i < 0 {
		core.Refuse(&types.NotFound{}, "The object or item referred to could not be found.")
	}
	return i
}

func standardSwitchIndex(info *types.HostNetworkInfo, name string) int {
	return IndexOrNotFound(info.Vswitch, func(v types.HostVirtualSwitch) bool { return v.Name == name })
}

func standardGroupIndex(info *types.HostNetworkInfo, name string) int {
	return IndexOrNotFound(info.Portgroup, func(g types.HostPortGroup) bool { return g.Spec.Name == name })
}

func standardNetworkOf(s *core.Server, host *simulator.HostSystem, name string) *mo.Network {
	for _, network := range core.All[*mo.Network](s, "Network") {
		if network.Name == core.EscapeName(name) && s.DatacenterOf(network.Self) == s.DatacenterOf(host.Self) {
			return network
		}
	}
	return nil
}

func removeStandardGroup(s *core.Server, host *simulator.HostSystem, info *types.HostNetworkInfo, name string) {
	i := standardGroupIndex(info, name)
	if slices.ContainsFunc(info.Vnic, func(adapter types.HostVirtualNic) bool { return adapter.Portgroup == name }) {
		RefuseInUse(name)
	}
	info.Portgroup = slices.Delete(info.Portgroup, i, i+1)
	if network := standardNetworkOf(s, host, name); network != nil {
		core.RemoveRef(&host.Network, network.Self)
		if core.RemoveRef(&network.Host, host.Self); len(network.Host) == 0 {
			dropNetwork(s, network.Self)
		}
	}
}

// HostWith finds the host of a manager, which answers only while that host is connected.
func HostWith(s *core.Server, manager core.Ref, pick func(types.HostConfigManager) *core.Ref) *simulator.HostSystem {
	hosts := core.All[*simulator.HostSystem](s, "HostSystem")
	host := hosts[IndexOrNotFound(hosts, func(host *simulator.HostSystem) bool { return core.Value(pick(host.ConfigManager)) == manager })]
	if host.Runtime.ConnectionState != types.HostSystemConnectionStateConnected {
		core.Refuse(&types.HostNotConnected{}, "Unable to communicate with the remote host, since it is disconnected.")
	}
	return host
}
