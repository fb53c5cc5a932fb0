package main

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type dvSwitch = simulator.DistributedVirtualSwitch

// switchType is what vCenter's switches are. vcsim gives its own the base type.
const switchType = "VmwareDistributedVirtualSwitch"

// switchDomain has distributed switches that keep their whole configuration.
func switchDomain(s *Server) {
	if s.ESX {
		return
	}
	layOutAsBaseSwitch()
	for _, dvs := range all[*dvSwitch](s, "DistributedVirtualSwitch") {
		s.completeSwitch(dvs)
	}
	byUUID := func(uuid string) *dvSwitch {
		for _, dvs := range all[*dvSwitch](s, switchType) {
			if dvs.Uuid == uuid {
				return dvs
			}
		}
		refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		return nil
	}
	handle(s, "", func(_ *Call, req *types.QueryDvsByUuid) any {
		return &types.QueryDvsByUuidResponse{Returnval: &byUUID(req.Uuid).Self}
	})
	handle(s, "", func(_ *Call, req *types.DVSManagerLookupDvPortGroup) any {
		for _, ref := range byUUID(req.SwitchUuid).Portgroup {
			if get[*dvGroup](s, ref).Key == req.PortgroupKey {
				return &types.DVSManagerLookupDvPortGroupResponse{Returnval: &ref}
			}
		}
		refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		return nil
	})
	handleTask(s, "Folder", createSwitch)
	handleTask(s, switchType, func(c *Call, req *types.ReconfigureDvs_Task) any {
		dvs := get[*dvSwitch](s, c.This)
		checkConfigVersion(req.Spec.GetDVSConfigSpec().ConfigVersion, switchConfig(dvs).ConfigVersion, c.exempt)
		s.commitSwitch(dvs, s.editedSwitch(dvs, req.Spec, c.XML.find("spec")))
		return nil
	})
	handleTask(s, switchType, func(c *Call, req *types.PerformDvsProductSpecOperation_Task) any {
		dvs, wanted := get[*dvSwitch](s, c.This), value(req.ProductSpec).Version
		config := switchConfig(dvs)
		if req.Operation != "upgrade" || wanted <= config.ProductInfo.Version {
			refuseArgument("productSpec")
		}
		config.ProductInfo.Version = wanted
		s.commitSwitch(dvs, config)
		return nil
	})
	handle(s, switchType, func(c *Call, req *types.EnableNetworkResourceManagement) any {
		dvs := get[*dvSwitch](s, c.This)
		config := switchConfig(dvs)
		config.NetworkResourceManagementEnabled = req.Enable
		s.commitSwitch(dvs, config)
		return nil
	})
	// Its port groups go with it, unless one is in use (DistributedVirtualSwitch.Destroy_Task).
	handleTask(s, switchType, func(c *Call, _ *types.Destroy_Task) any {
		dvs := get[*dvSwitch](s, c.This)
		for _, ref := range dvs.Portgroup {
			s.checkGroupUnused(get[*dvGroup](s, ref))
		}
		for _, ref := range append(slices.Clone(dvs.Portgroup), dvs.Self) {
			s.dropNetwork(ref)
		}
		return nil
	})
}

// layOutAsBaseSwitch fills govmomi's cache of field positions for switchType with those of the struct that vcsim uses.
var layOutAsBaseSwitch = sync.OnceFunc(func() {
	declared := managedTypes[switchType]
	managedTypes[switchType] = managedTypes["DistributedVirtualSwitch"]
	sample := &mo.DistributedVirtualSwitch{}
	sample.Self.Type = switchType
	mo.ApplyPropertyChange(sample, nil)
	managedTypes[switchType] = declared
})

func switchConfig(dvs *dvSwitch) *types.VMwareDVSConfigInfo {
	return dvs.Config.(*types.VMwareDVSConfigInfo)
}

// checkConfigVersion: a reconfiguration must name the version that it changes (DVSConfigSpec.configVersion).
func checkConfigVersion(sent, current string, exempt bool) {
	if sent != current && !(exempt && sent == "") {
		refuse(&types.ConcurrentAccess{}, "Cannot complete operation due to concurrent modification by another operation.")
	}
}

func nextConfigVersion(current string) string {
	number, _ := strconv.Atoi(current)
	return strconv.Itoa(number + 1)
}

// completeSwitch gives the switch that vcsim starts with the type and the settings of a real one.
func (s *Server) completeSwitch(dvs *dvSwitch) {
	old, siblings := dvs.Self, s.folder(*dvs.Parent).ChildEntity
	s.Map.Remove(s.context(), old)
	removeRef(&s.datacenterOf(*dvs.Parent).Network, old)
	dvs.Self.Type = switchType
	siblings[slices.Index(siblings, old)] = dvs.Self
	s.Map.Put(dvs)
	config := s.newSwitchConfig(dvs.Name, dvs.Uuid)
	for _, host := range dvs.Summary.HostMember {
		config.Host = append(config.Host, switchMember(host, nil))
	}
	for _, ref := range dvs.Portgroup {
		group := get[*dvGroup](s, ref)
		group.Config.DistributedVirtualSwitch, group.Config.ConfigVersion = &dvs.Self, "0"
	}
	config.UplinkPortgroup = dvs.Portgroup[:1:1]
	get[*dvGroup](s, dvs.Portgroup[0]).Config.Uplink = types.NewBool(true)
	dvs.Config = config
}

func createSwitch(c *Call, req *types.CreateDVS_Task) any {
	c.checkHolds(c.This, switchType)
	dvs := &dvSwitch{}
	dvs.Name = storedName(req.Spec.ConfigSpec.GetDVSConfigSpec().Name)
	c.checkNameFree(c.This, dvs.Name, Ref{})
	number := c.nextID()
	dvs.Self, dvs.Parent, dvs.Uuid = Ref{Type: switchType, Value: "dvs-" + number}, types.New(c.This), c.newUUID("switch "+number)
	dvs.Config = c.newSwitchConfig(dvs.Name, dvs.Uuid)
	config := c.editedSwitch(dvs, req.Spec.ConfigSpec, c.XML.find("spec", "configSpec"))
	config.ProductInfo.Version = cmp.Or(value(req.Spec.ProductInfo).Version, config.ProductInfo.Version)

	c.Map.Put(dvs)
	c.move(dvs, c.This)
	uplinks := c.addGroup(dvs, types.DVPortgroupConfigInfo{
		Name: dvs.Name + "-DVUplinks-" + number, Type: "earlyBinding", Uplink: types.NewBool(true),
		Policy: &types.VMwareDVSPortgroupPolicy{}, DefaultPortConfig: deepCopy(config.DefaultPortConfig),
	})
	config.UplinkPortgroup = []Ref{uplinks}
	c.commitSwitch(dvs, config)
	return dvs.Self
}

func (s *Server) newSwitchConfig(name, uuid string) *types.VMwareDVSConfigInfo {
	uplinks := []string{"uplink1", "uplink2", "uplink3", "uplink4"}
	config := &types.VMwareDVSConfigInfo{
		MaxMtu: 1500, LacpApiVersion: "multipleLag", MulticastFilteringMode: "snooping",
		LinkDiscoveryProtocolConfig: &types.LinkDiscoveryProtocolConfig{Protocol: "cdp", Operation: "listen"},
		IpfixConfig:                 &types.VMwareIpfixConfig{ActiveFlowTimeout: 60, IdleFlowTimeout: 15, SamplingRate: 4096},
		DVSConfigInfo: types.DVSConfigInfo{
			Name: name, Uuid: uuid, ConfigVersion: "0", CreateTime: time.Now(), NetworkResourceControlVersion: "version3",
			ProductInfo:       types.DistributedVirtualSwitchProductSpec{Name: "DVS", Version: s.model.ServiceContent.About.Version},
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

func (s *Server) commitSwitch(dvs *dvSwitch, config *types.VMwareDVSConfigInfo) {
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
				removeRef(&member.Network, ref)
			}
		}
		s.offerGroup(dvs, get[*dvGroup](s, ref))
	}
}
