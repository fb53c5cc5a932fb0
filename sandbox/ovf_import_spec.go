package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// ovfDomain is the OvfManager. Its methods report problems in the result of a call that succeeds.
func ovfDomain(s *Server) {
	handle(s, "", func(_ *Call, req *types.ParseDescriptor) any {
		var result types.OvfParseDescriptorResult
		if fault := attempt(func() { result = readDescriptor(req.OvfDescriptor).summary(req.Pdp.DeploymentOption) }); fault != nil {
			result.Error = append(result.Error, *fault)
		}
		return &types.ParseDescriptorResponse{Returnval: result}
	})
	handle(s, "", func(_ *Call, req *types.CreateImportSpec) any {
		get[*simulator.Datastore](s, req.Datastore)
		var result types.OvfCreateImportSpecResult
		if fault := attempt(func() { result = s.importSpec(req) }); fault != nil {
			result.Error = append(result.Error, *fault)
		}
		return &types.CreateImportSpecResponse{Returnval: result}
	})
	control(s, "removeStandardSwitches", func(any) any {
		for _, host := range all[*simulator.HostSystem](s, "HostSystem") {
			host.Network = slices.DeleteFunc(slices.Clone(host.Network), isStandardNetwork)
			host.Config.Network.Vswitch, host.Config.Network.Portgroup = nil, nil
		}
		return nil
	})
}

func isStandardNetwork(ref Ref) bool { return ref.Type == "Network" }

func (s *Server) importSpec(req *types.CreateImportSpec) (result types.OvfCreateImportSpecResult) {
	params, d := req.Cisp.GetOvfCreateImportSpecParams(), readDescriptor(req.OvfDescriptor)
	if d.VirtualSystem == nil || len(d.VirtualSystem.VirtualHardware) == 0 {
		refuse(&types.OvfUnsupportedPackage{}, "The sandbox imports only a single virtual machine.")
	}
	option := d.option(params.DeploymentOption)
	hardware := &d.VirtualSystem.VirtualHardware[0]
	hardware.Item = slices.DeleteFunc(hardware.Item, func(item ovf.ResourceAllocationSettingData) bool {
		return !inOption(item.Configuration, option) || slices.Contains([]string{"min", "max"}, value(item.Bound))
	})
	for i := range hardware.Item {
		hardware.Item[i].Configuration = nil
	}

	vApp := &types.VmConfigSpec{OvfEnvironmentTransport: strings.Fields(value(hardware.Transport))}
	for _, property := range d.properties(option) {
		for _, given := range params.PropertyMapping {
			if given.Key == qualifiedID(property) {
				property.Value = given.Value
			}
		}
		for i, disk := range value(d.Disk).Disks {
			if disk.Capacity == "${"+qualifiedID(property)+"}" {
				d.Disk.Disks[i].Capacity = effectiveValue(property)
			}
		}
		add := types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}
		vApp.Property = append(vApp.Property, types.VAppPropertySpec{ArrayUpdateSpec: add, Info: &property})
	}

	config, err := d.ToConfigSpecWithOptions(ovf.ToConfigSpecOptions{DeploymentConfiguration: option})
	if err != nil {
		refuse(&types.OvfUnsupportedPackage{}, "%v", err)
	}
	home := fmt.Sprintf("[%s]", get[*simulator.Datastore](s, req.Datastore).Name)
	if params.EntityName != "" {
		config.Name = params.EntityName
	}
	config.Files.VmPathName, config.Annotation = home, value(d.VirtualSystem.Annotation).Annotation
	config.Version, _, _ = strings.Cut(strings.ReplaceAll(config.Version, ",", " "), " ")
	// A standalone host imports the hardware and keeps no vApp configuration.
	if config.VAppConfig = nil; !s.ESX {
		config.VAppConfig = vApp
	}

	itemsOf := func(kinds ...ovf.CIMResourceType) []ovf.ResourceAllocationSettingData {
		return slices.DeleteFunc(slices.Clone(hardware.Item), func(item ovf.ResourceAllocationSettingData) bool {
			return !slices.Contains(kinds, value(item.ResourceType))
		})
	}
	upload := func(device types.BaseVirtualDevice, item ovf.ResourceAllocationSettingData, index int) bool {
		file := d.fileOf(item)
		if file != nil {
			result.FileItem = append(result.FileItem, types.OvfFileItem{
				DeviceId: importKey(config.Name, device, index), Path: file.Href, Size: int64(file.Size),
				CompressionMethod: value(file.Compression), ChunkSize: int64(value(file.ChunkSize)),
				CimType: int32(*item.ResourceType), Create: *item.ResourceType != ovf.DiskDrive,
			})
		}
		return file != nil
	}
	var devices object.VirtualDeviceList
	for _, change := range config.DeviceChange {
		devices = append(devices, change.GetVirtualDeviceConfigSpec().Device)
	}
	for i, disk := range devicesOf[*types.VirtualDisk](devices) {
		disk.Backing, disk.CapacityInKB = importedDiskBacking(params.DiskProvisioning, home), disk.CapacityInBytes/1024
		upload(disk, itemsOf(ovf.DiskDrive)[i], i)
	}
	for i, drive := range devicesOf[*types.VirtualCdrom](devices) {
		if upload(drive, itemsOf(ovf.CdDrive, ovf.DvdDrive)[i], i) {
			devices.InsertIso(drive, fmt.Sprintf("%s %s/_deviceImage-%d.iso", home, config.Name, i))
		}
	}
	// An exported VM's firmware settings are a file too, which the setting "nvram" refers to.
	for _, setting := range hardware.ExtraConfig {
		for _, file := range d.References {
			if setting.Key == "nvram" && setting.Value == "ovf:/file/"+file.ID {
				result.FileItem = append(result.FileItem, types.OvfFileItem{
					DeviceId: "/" + config.Name + "/nvram", Path: file.Href, Size: int64(file.Size), CimType: int32(ovf.Other), Create: true,
				})
			}
		}
	}
	for i, card := range devicesOf[types.BaseVirtualEthernetCard](devices) {
		name := strings.Join(itemsOf(ovf.EthernetAdapter)[i].Connection, "")
		card.GetVirtualEthernetCard().Backing = s.importedCardBacking(name, params, req.ResourcePool)
	}
	config.DeviceChange = must(devices.ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd))
	result.ImportSpec = &types.VirtualMachineImportSpec{ConfigSpec: config}
	return result
}

func importKey(vmName string, device types.BaseVirtualDevice, index int) string {
	return fmt.Sprintf("/%s/%s:%d", vmName, object.VirtualDeviceList{}.TypeName(device), index)
}

func importedDiskBacking(provisioning, home string) *types.VirtualDiskFlatVer2BackingInfo {
	if !slices.Contains([]string{"", "thin", "thick", "flat", "eagerZeroedThick"}, provisioning) {
		refuse(&types.OvfUnsupportedDiskProvisioning{DiskProvisioning: provisioning}, "Disk provisioning type not supported: %s", provisioning)
	}
	backing := &types.VirtualDiskFlatVer2BackingInfo{
		DiskMode:        string(types.VirtualDiskModePersistent),
		ThinProvisioned: types.NewBool(provisioning == "thin"),
		EagerlyScrub:    types.NewBool(provisioning == "eagerZeroedThick"),
	}
	backing.FileName = home
	return backing
}

// importedCardBacking ignores a mapping whose name is not in the descriptor. An unmapped network gets a standard port
// group, and fails on a host that has none (govmomi issues 1467 and 1783).
func (s *Server) importedCardBacking(name string, params *types.OvfCreateImportSpecParams, pool Ref) types.BaseVirtualDeviceBackingInfo {
	var reachable []Ref
	for _, host := range s.hostsFor(pool, params.HostSystem) {
		reachable = append(reachable, get[*simulator.HostSystem](s, host).Network...)
	}
	index := slices.IndexFunc(reachable, isStandardNetwork)
	for _, mapping := range params.NetworkMapping {
		if mapping.Name != name {
			continue
		}
		// A real server takes a port group under its base type, Network.
		if index = slices.Index(reachable, s.exact(mapping.Network)); index < 0 {
			refuse(&types.OvfNetworkMappingNotSupported{}, "The provided network mapping between OVF networks and the system network is not supported by any host.")
		}
	}
	if index < 0 {
		refuse(&types.OvfNoHostNic{}, "Host did not have any virtual network defined.")
	}
	network := reachable[index]
	if isStandardNetwork(network) {
		backing := &types.VirtualEthernetCardNetworkBackingInfo{Network: &network}
		backing.DeviceName = get[*mo.Network](s, network).Name
		return backing
	}
	group := get[*mo.DistributedVirtualPortgroup](s, network)
	uuid := get[*simulator.DistributedVirtualSwitch](s, *group.Config.DistributedVirtualSwitch).Uuid
	return &types.VirtualEthernetCardDistributedVirtualPortBackingInfo{
		Port: types.DistributedVirtualSwitchPortConnection{PortgroupKey: group.Key, SwitchUuid: uuid},
	}
}

// hostsFor returns the host, which must belong to the pool, or else all of the pool's.
func (s *Server) hostsFor(pool Ref, host *Ref) []Ref {
	var owner Ref
	switch pool := managed(get[mo.Reference](s, s.exact(pool))).(type) {
	case *mo.ResourcePool:
		owner = pool.Owner
	case *mo.VirtualApp:
		owner = pool.Owner
	}
	var hosts []Ref
	for _, each := range all[*simulator.HostSystem](s, "HostSystem") {
		if *each.Parent == owner && (host == nil || *host == each.Self) {
			hosts = append(hosts, each.Self)
		}
	}
	if hosts == nil {
		refuseArgument("host")
	}
	return hosts
}
