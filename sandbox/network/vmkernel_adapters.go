package network

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// AdapterDomain has VMkernel adapters and their services.
func AdapterDomain(s *core.Server) {
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.AddVirtualNic) any {
		number := 0
		for slices.ContainsFunc(info.Vnic, isAdapter(fmt.Sprint("vmk", number))) {
			number++
		}
		device := fmt.Sprint("vmk", number)
		adapter := types.HostVirtualNic{Device: device, Key: "key-vim.host.VirtualNic-" + device, Spec: types.HostVirtualNicSpec{
			Ip: &types.HostIpConfig{}, Mac: fmt.Sprintf("00:50:56:6f:00:%02x", number),
			NetStackInstanceKey: cmp.Or(req.Nic.NetStackInstanceKey, "defaultTcpipStack"),
		}}
		if req.Nic.Portgroup = req.Portgroup; req.Portgroup == "" && req.Nic.DistributedVirtualPort == nil {
			core.RefuseArgument("portgroup")
		}
		info.Vnic = append(info.Vnic, editedAdapter(s, host, adapter, req.Nic))
		ListAdapters(s, host)
		return &types.AddVirtualNicResponse{Returnval: device}
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.UpdateVirtualNic) any {
		i := IndexOrNotFound(info.Vnic, isAdapter(req.Device))
		if req.Nic.Ip == nil {
			core.RefuseArgument("nic.ip") // UpdateVirtualNic: "The IP configuration is required"
		}
		info.Vnic[i] = editedAdapter(s, host, core.DeepCopy(info.Vnic[i]), req.Nic)
		ListAdapters(s, host)
		return nil
	})
	hostCall(s, func(host *simulator.HostSystem, info *types.HostNetworkInfo, req *types.RemoveVirtualNic) any {
		i := IndexOrNotFound(info.Vnic, isAdapter(req.Device))
		info.Vnic = slices.Delete(info.Vnic, i, i+1)
		ListAdapters(s, host)
		return nil
	})
	choose := func(c *core.Call, service, device string, selected bool) any {
		configs := core.Get[*simulator.HostVirtualNicManager](s, c.This).Info.NetConfig
		i := slices.IndexFunc(configs, func(config types.VirtualNicManagerNetConfig) bool { return config.NicType == service })
		if i < 0 {
			core.RefuseArgument("nicType")
		}
		config := &configs[i]
		key := config.CandidateVnic[IndexOrNotFound(config.CandidateVnic, isAdapter(device))].Key
		config.SelectedVnic = slices.DeleteFunc(config.SelectedVnic, func(other string) bool { return other == key })
		if selected {
			config.SelectedVnic = append(config.SelectedVnic, key)
		}
		return nil
	}
	core.Handle(s, "", func(c *core.Call, req *types.SelectVnicForNicType) any {
		return choose(c, req.NicType, req.Device, true)
	})
	core.Handle(s, "", func(c *core.Call, req *types.DeselectVnicForNicType) any {
		return choose(c, req.NicType, req.Device, false)
	})
}

func isAdapter(device string) func(types.HostVirtualNic) bool {
	return func(adapter types.HostVirtualNic) bool { return adapter.Device == device }
}

// editedAdapter follows HostVirtualNicSpec: one connection at most, and defaults for an MTU and offloading that are left out.
func editedAdapter(s *core.Server, host *simulator.HostSystem, adapter types.HostVirtualNic, spec types.HostVirtualNicSpec) types.HostVirtualNic {
	now := &adapter.Spec
	switch port := spec.DistributedVirtualPort; {
	case port != nil && spec.Portgroup != "":
		core.RefuseArgument("nic.portgroup")
	case port != nil:
		group := core.Get[*dvGroup](s, core.Ref{Type: "DistributedVirtualPortgroup", Value: port.PortgroupKey})
		if core.Get[*dvSwitch](s, *group.Config.DistributedVirtualSwitch).Uuid != port.SwitchUuid || !slices.Contains(group.Host, host.Self) {
			core.RefuseArgument("nic.distributedVirtualPort")
		}
		now.Portgroup, now.DistributedVirtualPort = "", port
	case spec.Portgroup != "":
		standardGroupIndex(networkInfoOf(s, host), spec.Portgroup)
		now.Portgroup, now.DistributedVirtualPort = spec.Portgroup, nil
	}
	adapter.Portgroup = now.Portgroup
	now.Mac, now.IpRouteSpec = cmp.Or(spec.Mac, now.Mac), cmp.Or(spec.IpRouteSpec, now.IpRouteSpec)
	now.Mtu, now.TsoEnabled = cmp.Or(spec.Mtu, 1500), cmp.Or(spec.TsoEnabled, types.NewBool(true))
	if ip := spec.Ip; ip != nil {
		now.Ip.Dhcp, now.Ip.IpAddress, now.Ip.SubnetMask = ip.Dhcp, ip.IpAddress, ip.SubnetMask
		if ip.Dhcp {
			now.Ip.IpAddress, now.Ip.SubnetMask = "198.18.255.1", "255.254.0.0"
		}
		if ip.IpV6Config != nil {
			now.Ip.IpV6Config = editedIPv6(core.Value(now.Ip.IpV6Config), *ip.IpV6Config)
		}
	}
	return adapter
}

// editedIPv6 adds and removes single addresses (HostIpConfigIpV6Address.operation).
func editedIPv6(now, spec types.HostIpConfigIpV6AddressConfiguration) *types.HostIpConfigIpV6AddressConfiguration {
	now.DhcpV6Enabled = cmp.Or(spec.DhcpV6Enabled, now.DhcpV6Enabled, types.NewBool(false))
	now.AutoConfigurationEnabled = cmp.Or(spec.AutoConfigurationEnabled, now.AutoConfigurationEnabled, types.NewBool(false))
	for _, address := range spec.IpV6Address {
		i := slices.IndexFunc(now.IpV6Address, func(other types.HostIpConfigIpV6Address) bool { return other.IpAddress == address.IpAddress })
		switch {
		case address.Operation == "add" && i < 0:
			address.Operation, address.Origin = "", "manual"
			now.IpV6Address = append(now.IpV6Address, address)
		case address.Operation == "remove" && i >= 0:
			now.IpV6Address = slices.Delete(now.IpV6Address, i, i+1)
		default:
			core.RefuseArgument("nic.ip.ipV6Config.ipV6Address")
		}
	}
	return &now
}

// ListAdapters offers every adapter to every service, under a key that starts with the service.
func ListAdapters(s *core.Server, host *simulator.HostSystem) {
	info := &core.Get[*simulator.HostVirtualNicManager](s, *host.ConfigManager.VirtualNicManager).Info
	var configs []types.VirtualNicManagerNetConfig
	for _, service := range []string{"management", "vmotion", "vsan"} {
		config := types.VirtualNicManagerNetConfig{NicType: service, MultiSelectAllowed: true}
		for _, adapter := range networkInfoOf(s, host).Vnic {
			adapter.Key = service + "." + adapter.Key
			config.CandidateVnic = append(config.CandidateVnic, adapter)
			if slices.ContainsFunc(info.NetConfig, func(old types.VirtualNicManagerNetConfig) bool { return slices.Contains(old.SelectedVnic, adapter.Key) }) {
				config.SelectedVnic = append(config.SelectedVnic, adapter.Key)
			}
		}
		configs = append(configs, config)
	}
	info.NetConfig = configs
}
