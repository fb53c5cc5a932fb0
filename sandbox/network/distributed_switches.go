// Package network has standard and distributed switches, their port groups, and VMkernel adapters.
package network

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

type dvSwitch = simulator.DistributedVirtualSwitch

// SwitchType is what vCenter's switches are. vcsim gives its own the base type.
const SwitchType = "VmwareDistributedVirtualSwitch"

// SwitchDomain has distributed switches that keep their whole configuration.
func SwitchDomain(s *core.Server) {
	if s.ESX {
		return
	}
	layOutAsBaseSwitch()
	for _, dvs := range core.All[*dvSwitch](s, "DistributedVirtualSwitch") {
		completeSwitch(s, dvs)
	}
	byUUID := func(uuid string) *dvSwitch {
		for _, dvs := range core.All[*dvSwitch](s, SwitchType) {
			if dvs.Uuid == uuid {
				return dvs
			}
		}
		core.Refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		return nil
	}
	core.Handle(s, "", func(_ *core.Call, req *types.QueryDvsByUuid) any {
		return &types.QueryDvsByUuidResponse{Returnval: &byUUID(req.Uuid).Self}
	})
	core.Handle(s, "", func(_ *core.Call, req *types.DVSManagerLookupDvPortGroup) any {
		for _, ref := range byUUID(req.SwitchUuid).Portgroup {
			if core.Get[*dvGroup](s, ref).Key == req.PortgroupKey {
				return &types.DVSManagerLookupDvPortGroupResponse{Returnval: &ref}
			}
		}
		core.Refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		return nil
	})
	core.HandleTask(s, "Folder", createSwitch)
	core.HandleTask(s, SwitchType, func(c *core.Call, req *types.ReconfigureDvs_Task) any {
		dvs := core.Get[*dvSwitch](s, c.This)
		checkConfigVersion(req.Spec.GetDVSConfigSpec().ConfigVersion, switchConfig(dvs).ConfigVersion, c.Exempt)
		commitSwitch(s, dvs, editedSwitch(s, dvs, req.Spec, c.XML.Find("spec")))
		return nil
	})
	core.HandleTask(s, SwitchType, func(c *core.Call, req *types.PerformDvsProductSpecOperation_Task) any {
		dvs, wanted := core.Get[*dvSwitch](s, c.This), core.Value(req.ProductSpec).Version
		config := switchConfig(dvs)
		if req.Operation != "upgrade" || wanted <= config.ProductInfo.Version {
			core.RefuseArgument("productSpec")
		}
		config.ProductInfo.Version = wanted
		commitSwitch(s, dvs, config)
		return nil
	})
	core.Handle(s, SwitchType, func(c *core.Call, req *types.EnableNetworkResourceManagement) any {
		dvs := core.Get[*dvSwitch](s, c.This)
		config := switchConfig(dvs)
		config.NetworkResourceManagementEnabled = req.Enable
		commitSwitch(s, dvs, config)
		return nil
	})
	// Its port groups go with it, unless one is in use (DistributedVirtualSwitch.Destroy_Task).
	core.HandleTask(s, SwitchType, func(c *core.Call, _ *types.Destroy_Task) any {
		dvs := core.Get[*dvSwitch](s, c.This)
		for _, ref := range dvs.Portgroup {
			checkGroupUnused(s, core.Get[*dvGroup](s, ref))
		}
		for _, ref := range append(slices.Clone(dvs.Portgroup), dvs.Self) {
			dropNetwork(s, ref)
		}
		return nil
	})
}

// layOutAsBaseSwitch fills govmomi's cache of field positions for SwitchType with those of the struct that vcsim uses.
var layOutAsBaseSwitch = sync.OnceFunc(func() {
	declared := core.ManagedTypes[SwitchType]
	core.ManagedTypes[SwitchType] = core.ManagedTypes["DistributedVirtualSwitch"]
	sample := &mo.DistributedVirtualSwitch{}
	sample.Self.Type = SwitchType
	mo.ApplyPropertyChange(sample, nil)
	core.ManagedTypes[SwitchType] = declared
})

func switchConfig(dvs *dvSwitch) *types.VMwareDVSConfigInfo {
	return dvs.Config.(*types.VMwareDVSConfigInfo)
}

// checkConfigVersion: a reconfiguration must name the version that it changes (DVSConfigSpec.configVersion).
func checkConfigVersion(sent, current string, exempt bool) {
	if sent != current && !(exempt && sent == "") {
		core.Refuse(&types.ConcurrentAccess{}, "Cannot complete operation due to concurrent modification by another operation.")
	}
}

func nextConfigVersion(current string) string {
	number, _ := strconv.Atoi(current)
	return strconv.Itoa(number + 1)
}

// completeSwitch gives the switch that vcsim starts with the type and the settings of a real one.
func completeSwitch(s *core.Server, dvs *dvSwitch) {
	old, siblings := dvs.Self, s.Folder(*dvs.Parent).ChildEntity
	s.Map.Remove(s.Context(), old)
	core.RemoveRef(&s.DatacenterOf(*dvs.Parent).Network, old)
	dvs.Self.Type = SwitchType
	siblings[slices.Index(siblings, old)] = dvs.Self
	s.Map.Put(dvs)
	config := newSwitchConfig(s, dvs.Name, dvs.Uuid)
	for _, host := range dvs.Summary.HostMember {
		config.Host = append(config.Host, switchMember(host, nil))
	}
	for _, ref := range dvs.Portgroup {
		group := core.Get[*dvGroup](s, ref)
		group.Config.DistributedVirtualSwitch, group.Config.ConfigVersion = &dvs.Self, "0"
	}
	config.UplinkPortgroup = dvs.Portgroup[:1:1]
	core.Get[*dvGroup](s, dvs.Portgroup[0]).Config.Uplink = types.NewBool(true)
	dvs.Config = config
}

func createSwitch(c *core.Call, req *types.CreateDVS_Task) any {
	c.CheckHolds(c.This, SwitchType)
	dvs := &dvSwitch{}
	dvs.Name = core.StoredName(req.Spec.ConfigSpec.GetDVSConfigSpec().Name)
	c.CheckNameFree(c.This, dvs.Name, core.Ref{})
	number := c.NextID()
	dvs.Self, dvs.Parent, dvs.Uuid = core.Ref{Type: SwitchType, Value: "dvs-" + number}, types.New(c.This), c.NewUUID("switch "+number)
	dvs.Config = newSwitchConfig(c.Server, dvs.Name, dvs.Uuid)
	config := editedSwitch(c.Server, dvs, req.Spec.ConfigSpec, c.XML.Find("spec", "configSpec"))
	config.ProductInfo.Version = cmp.Or(core.Value(req.Spec.ProductInfo).Version, config.ProductInfo.Version)

	c.Map.Put(dvs)
	c.Move(dvs, c.This)
	uplinks := addGroup(c.Server, dvs, types.DVPortgroupConfigInfo{
		Name: dvs.Name + "-DVUplinks-" + number, Type: "earlyBinding", Uplink: types.NewBool(true),
		Policy: &types.VMwareDVSPortgroupPolicy{}, DefaultPortConfig: core.DeepCopy(config.DefaultPortConfig),
	})
	config.UplinkPortgroup = []core.Ref{uplinks}
	commitSwitch(c.Server, dvs, config)
	return dvs.Self
}

func newSwitchConfig(s *core.Server, name, uuid string) *types.VMwareDVSConfigInfo {
	uplinks := []string{"uplink1", "uplink2", "uplink3", "uplink4"}
	config := &types.VMwareDVSConfigInfo{
		MaxMtu: 1500, LacpApiVersion: "multipleLag", MulticastFilteringMode: "snooping",
		LinkDiscoveryProtocolConfig: &types.LinkDiscoveryProtocolConfig{Protocol: "cdp", Operation: "listen"},
		IpfixConfig:                 &types.VMwareIpfixConfig{ActiveFlowTimeout: 60, IdleFlowTimeout: 15, SamplingRate: 4096},
		DVSConfigInfo: types.DVSConfigInfo{
			Name: name, Uuid: uuid, ConfigVersion: "0", CreateTime: time.Now(), NetworkResourceControlVersion: "version3",
			ProductInfo:       types.DistributedVirtualSwitchProductSpec{Name: "DVS", Version: s.Model.ServiceContent.About.Version},
			UplinkPortPolicy:  &types.DVSNameArrayUplinkPortPolicy{UplinkPortName: uplinks},
			DefaultPortConfig: defaultPortSetting(uplinks),
		},
	}
	for _, key := range []string{"management", "faultTolerance", "vmotion", "virtualMachine", "iSCSI", "nfs", "hbr", "vsan", "vdp", "backupNfc"} {
		config.InfrastructureTrafficResourceConfig = append(config.InfrastructureTrafficResourceConfig, types.DvsHostInfrastructureTrafficResource{
			Key: key,
			AllocationInfo: types.DvsHostInfrastructureTrafficResourceAllocation{
				Limit: types.NewInt64(-1), Reservation: types.NewInt64(0), Shares: &types.SharesInfo{Level: types.SharesLevelNormal, Shares: 50},
			},
		})
	}
	return config
}

func commitSwitch(s *core.Server, dvs *dvSwitch, config *types.VMwareDVSConfigInfo) {
	config.ConfigVersion = nextConfigVersion(config.ConfigVersion)
	dvs.Config, dvs.Name = config, config.Name
	before := dvs.Summary.HostMember
	dvs.Summary.Name, dvs.Summary.Uuid, dvs.Summary.ProductInfo, dvs.Summary.HostMember = config.Name, config.Uuid, &config.ProductInfo, nil
	for _, member := range config.Host {
		dvs.Summary.HostMember = append(dvs.Summary.HostMember, *member.Config.Host)
	}
	for _, ref := range dvs.Portgroup {
		for _, host := range before {
			if member, ok := s.Map.Get(host).(*simulator.HostSystem); ok {
				core.RemoveRef(&member.Network, ref)
			}
		}
		offerGroup(s, dvs, core.Get[*dvGroup](s, ref))
	}
}
