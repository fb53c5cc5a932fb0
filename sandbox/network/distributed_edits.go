package network

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// editedSwitch merges a specification into a copy of the configuration, so that a refusal changes nothing.
func editedSwitch(s *core.Server, dvs *dvSwitch, base types.BaseDVSConfigSpec, sent *core.Element) *types.VMwareDVSConfigInfo {
	config := core.DeepCopy(switchConfig(dvs))
	spec, ok := base.(*types.VMwareDVSConfigSpec)
	if !ok {
		spec = &types.VMwareDVSConfigSpec{DVSConfigSpec: *base.GetDVSConfigSpec()}
	}
	if spec.Name != "" {
		config.Name = core.StoredName(spec.Name)
		s.CheckNameFree(*dvs.Parent, config.Name, dvs.Self)
	}
	takeIfSent(sent, "description", &config.Description, spec.Description)
	takeIfSent(sent, "switchIpAddress", &config.SwitchIpAddress, spec.SwitchIpAddress)
	takeIfSent(sent, "contact", &config.Contact, core.Value(spec.Contact))
	config.MaxMtu = cmp.Or(spec.MaxMtu, config.MaxMtu)
	config.LacpApiVersion = cmp.Or(spec.LacpApiVersion, config.LacpApiVersion)
	config.MulticastFilteringMode = cmp.Or(spec.MulticastFilteringMode, config.MulticastFilteringMode)
	config.NetworkResourceControlVersion = cmp.Or(spec.NetworkResourceControlVersion, config.NetworkResourceControlVersion)
	config.LinkDiscoveryProtocolConfig = cmp.Or(spec.LinkDiscoveryProtocolConfig, config.LinkDiscoveryProtocolConfig)
	config.IpfixConfig = cmp.Or(spec.IpfixConfig, config.IpfixConfig)
	if names, ok := spec.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy); ok {
		renameUplinks(config, names.UplinkPortName)
	}
	mergePortSetting(config.DefaultPortConfig, spec.DefaultPortConfig)
	for _, resource := range spec.InfrastructureTrafficResourceConfig {
		allocateTraffic(config, resource)
	}
	for _, member := range spec.Host {
		editSwitchMember(s, config, member)
	}
	editPvlans(config, spec.PvlanConfigSpec)
	return config
}

func takeIfSent[T any](sent *core.Element, name string, field *T, wanted T) {
	if sent.Find(name) != nil {
		*field = wanted
	}
}

func renameUplinks(config *types.VMwareDVSConfigInfo, names []string) {
	policy := config.UplinkPortPolicy.(*types.DVSNameArrayUplinkPortPolicy)
	order := config.DefaultPortConfig.(*types.VMwareDVSPortSetting).UplinkTeamingPolicy.UplinkPortOrder
	for _, list := range []*[]string{&order.ActiveUplinkPort, &order.StandbyUplinkPort} {
		var renamed []string
		for _, name := range *list {
			if i := slices.Index(policy.UplinkPortName, name); i >= 0 && i < len(names) {
				renamed = append(renamed, names[i])
			}
		}
		*list = renamed
	}
	policy.UplinkPortName = names
}

// allocateTraffic lifts a limit that is left out (DvsHostInfrastructureTrafficResourceAllocation.limit).
func allocateTraffic(config *types.VMwareDVSConfigInfo, wanted types.DvsHostInfrastructureTrafficResource) {
	i := slices.IndexFunc(config.InfrastructureTrafficResourceConfig, func(r types.DvsHostInfrastructureTrafficResource) bool { return r.Key == wanted.Key })
	if i < 0 {
		core.RefuseArgument("infrastructureTrafficResourceConfig.key")
	}
	now := &config.InfrastructureTrafficResourceConfig[i].AllocationInfo
	now.Limit = cmp.Or(wanted.AllocationInfo.Limit, types.NewInt64(-1))
	now.Reservation = cmp.Or(wanted.AllocationInfo.Reservation, now.Reservation)
	now.Shares = cmp.Or(wanted.AllocationInfo.Shares, now.Shares)
	core.FollowLevel(now.Shares, 50)
	if *now.Limit >= 0 && *now.Reservation > *now.Limit {
		core.RefuseArgument("infrastructureTrafficResourceConfig.allocationInfo.reservation")
	}
}

func switchMember(host core.Ref, backing types.BaseDistributedVirtualSwitchHostMemberBacking) types.DistributedVirtualSwitchHostMember {
	if backing == nil {
		backing = &types.DistributedVirtualSwitchHostMemberPnicBacking{}
	}
	return types.DistributedVirtualSwitchHostMember{Status: "up", Config: types.DistributedVirtualSwitchHostMemberConfigInfo{Host: &host, Backing: backing}}
}

func editSwitchMember(s *core.Server, config *types.VMwareDVSConfigInfo, spec types.DistributedVirtualSwitchHostMemberConfigSpec) {
	host := core.Get[*simulator.HostSystem](s, spec.Host)
	i := slices.IndexFunc(config.Host, func(m types.DistributedVirtualSwitchHostMember) bool { return *m.Config.Host == spec.Host })
	switch {
	case spec.Operation == "add" && i >= 0:
		core.Refuse(&types.AlreadyExists{Name: host.Name}, "The host %s is already on the switch.", host.Name)
	case spec.Operation == "add":
		config.Host = append(config.Host, switchMember(spec.Host, spec.Backing))
	case i < 0:
		core.Refuse(&types.NotFound{}, "The host %s is not on the switch.", host.Name)
	case spec.Operation == "edit":
		config.Host[i] = switchMember(spec.Host, spec.Backing)
	default:
		for _, adapter := range networkInfoOf(s, host).Vnic {
			if core.Value(adapter.Spec.DistributedVirtualPort).SwitchUuid == config.Uuid {
				RefuseInUse(adapter.Device)
			}
		}
		config.Host = slices.Delete(config.Host, i, i+1)
	}
}

func RefuseInUse(name string) {
	core.Refuse(&types.ResourceInUse{Name: name}, "The resource '%s' is in use.", name)
}

// editPvlans follows VMwareDVSConfigSpec.pvlanConfigSpec: no edits, and no secondary entry without its primary one.
func editPvlans(config *types.VMwareDVSConfigInfo, specs []types.VMwareDVSPvlanConfigSpec) {
	for _, spec := range specs {
		entry := spec.PvlanEntry
		i := slices.IndexFunc(config.PvlanConfig, func(e types.VMwareDVSPvlanMapEntry) bool { return e.SecondaryVlanId == entry.SecondaryVlanId })
		switch {
		case spec.Operation == "add" && i < 0 && (entry.PvlanType == "promiscuous") == (entry.PrimaryVlanId == entry.SecondaryVlanId):
			config.PvlanConfig = append(config.PvlanConfig, entry)
		case spec.Operation == "remove" && i >= 0:
			config.PvlanConfig = slices.Delete(config.PvlanConfig, i, i+1)
		default:
			core.RefuseArgument("spec.pvlanConfigSpec")
		}
	}
	for _, entry := range config.PvlanConfig {
		primary := types.VMwareDVSPvlanMapEntry{PrimaryVlanId: entry.PrimaryVlanId, SecondaryVlanId: entry.PrimaryVlanId, PvlanType: "promiscuous"}
		if !slices.Contains(config.PvlanConfig, primary) {
			core.RefuseArgument("spec.pvlanConfigSpec.pvlanEntry.primaryVlanId")
		}
	}
}

func defaultPortSetting(uplinks []string) *types.VMwareDVSPortSetting {
	flag := func(on bool) *types.BoolPolicy { return &types.BoolPolicy{Value: &on} }
	shaping := func() *types.DVSTrafficShapingPolicy {
		return &types.DVSTrafficShapingPolicy{
			Enabled: flag(false), BurstSize: &types.LongPolicy{Value: 104857600},
			AverageBandwidth: &types.LongPolicy{Value: 100000000}, PeakBandwidth: &types.LongPolicy{Value: 100000000},
		}
	}
	return &types.VMwareDVSPortSetting{
		DVPortSetting:  types.DVPortSetting{Blocked: flag(false), VmDirectPathGen2Allowed: flag(false), InShapingPolicy: shaping(), OutShapingPolicy: shaping()},
		Vlan:           &types.VmwareDistributedVirtualSwitchVlanIdSpec{},
		SecurityPolicy: &types.DVSSecurityPolicy{AllowPromiscuous: flag(false), MacChanges: flag(false), ForgedTransmits: flag(false)},
		LacpPolicy:     &types.VMwareUplinkLacpPolicy{Enable: flag(false), Mode: &types.StringPolicy{Value: "passive"}},
		IpfixEnabled:   flag(false),
		TxUplink:       flag(false),
		UplinkTeamingPolicy: &types.VmwareUplinkPortTeamingPolicy{
			Policy: &types.StringPolicy{Value: "loadbalance_srcid"}, ReversePolicy: flag(true), NotifySwitches: flag(true), RollingOrder: flag(false),
			FailureCriteria: &types.DVSFailureCriteria{CheckBeacon: flag(false)},
			UplinkPortOrder: &types.VMwareUplinkPortOrderPolicy{ActiveUplinkPort: slices.Clone(uplinks)},
		},
	}
}

func mergePortSetting(setting, changes types.BaseDVPortSetting) {
	if changes, ok := changes.(*types.VMwareDVSPortSetting); ok {
		mergePolicies(reflect.ValueOf(setting).Elem(), reflect.ValueOf(changes).Elem())
	}
}

// mergePolicies keeps what is left out, and replaces each innermost policy as a whole.
func mergePolicies(target, changes reflect.Value) {
	for i := range changes.NumField() {
		field, change := target.Field(i), changes.Field(i)
		switch {
		case change.Kind() == reflect.Struct:
			mergePolicies(field, change)
		case change.IsZero():
		case change.Kind() == reflect.Pointer && !field.IsNil() && holdsPolicies(change.Type().Elem()):
			mergePolicies(field.Elem(), change.Elem())
		default:
			field.Set(change)
		}
	}
}

func holdsPolicies(kind reflect.Type) bool {
	return kind.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(kind), func(field reflect.StructField) bool {
		return field.Type == reflect.TypeFor[*types.BoolPolicy]()
	})
}
