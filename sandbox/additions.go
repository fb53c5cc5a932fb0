package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// additionsDomain has the controls that add to the inventory. They are not there from the start because they take ids.
func additionsDomain(s *Server) {
	hosts := func() []*simulator.HostSystem { return all[*simulator.HostSystem](s, "HostSystem") }
	client := func() *vim25.Client { return must(vim25.NewClient(s.context(), s.model.Service)) }

	control(s, "addOpaqueNetwork", func(name string) any {
		folder := get[*simulator.Folder](s, s.datacenterOf(hosts()[0].Self).NetworkFolder)
		summary := types.OpaqueNetworkSummary{OpaqueNetworkId: s.newUUID(name), OpaqueNetworkType: "nsx.LogicalSwitch"}
		summary.Name = name
		check(folder.AddOpaqueNetwork(s.context(), summary))
		network := get[*mo.OpaqueNetwork](s, folder.ChildEntity[len(folder.ChildEntity)-1])
		addRef(&s.datacenterOf(folder.Self).Network, network.Self)
		for _, host := range hosts() {
			addRef(&host.Network, network.Self)
			addRef(&network.Host, host.Self)
			addRef(&s.computeResource(host.Self).Network, network.Self)
		}
		return network.Self.Value
	})
	control(s, "addNsxPortGroup", func(name string) any {
		dvs := all[*simulator.DistributedVirtualSwitch](s, switchType)[0]
		task := must(object.NewDistributedVirtualSwitch(client(), dvs.Self).AddPortgroup(s.context(), []types.DVPortgroupConfigSpec{{
			Name: name, Type: "ephemeral", BackingType: "nsx", LogicalSwitchUuid: s.newUUID(name), SegmentId: "/infra/segments/" + name,
		}}))
		taskResult(s.settle(get[*simulator.Task](s, task.Reference())))
		return dvs.Portgroup[len(dvs.Portgroup)-1].Value
	})
	control(s, "addNfsDatastore", func(name string) any {
		directory := filepath.Join(s.home(), "nfs-"+escapeName(name))
		check(os.Mkdir(directory, 0o700))
		for _, host := range hosts() {
			must(object.NewHostDatastoreSystem(client(), *host.ConfigManager.DatastoreSystem).CreateLocalDatastore(s.context(), name, directory))
		}
		datastore := s.datastoreNamed(name)
		datastore.Summary.Type, datastore.Capability.PerFileThinProvisioningSupported = "NFS", false
		return datastore.Self.Value
	})
	control(s, "addHostDevices", func(any) any {
		for _, host := range hosts() {
			addHostDevices(host)
		}
		return nil
	})
	handle(s, "", func(c *Call, req *types.QueryConfigTarget) any {
		response := c.Next().(*types.QueryConfigTargetResponse)
		for _, host := range hosts() {
			if owner := s.computeResource(host.Self); *owner.EnvironmentBrowser == c.This && (req.Host == nil || *req.Host == host.Self) {
				offerHostDevices(host, response.Returnval)
			}
		}
		return response
	})
	control(s, "addVms", func(count int) any {
		template, names := s.vmNamed("template"), []string{}
		for i := range count {
			names = append(names, fmt.Sprintf("vm%04d", i))
			s.cloneVM(template, *template.Parent, names[i], &types.VirtualMachineCloneSpec{}, nil)
		}
		return names
	})
}

const (
	passthroughAddress = "0000:af:00.0"
	sriovAddress       = "0000:3b:00.0"
)

// addHostDevices gives a host a GPU that is ready for passthrough, and a network card with SR-IOV on.
func addHostDevices(host *simulator.HostSystem) {
	host.Hardware, host.Config = deepCopy(host.Hardware), deepCopy(host.Config)
	host.Hardware.PciDevice = append(host.Hardware.PciDevice,
		types.HostPciDevice{Id: passthroughAddress, ClassId: 0x302, VendorId: 0x10de, DeviceId: 0x1eb8, VendorName: "NVIDIA Corporation", DeviceName: "Tesla T4"},
		types.HostPciDevice{Id: sriovAddress, ClassId: 0x200, VendorId: 0x15b3, DeviceId: 0x1017, VendorName: "Mellanox Technologies", DeviceName: "ConnectX-5"},
	)
	host.Config.PciPassthruInfo = append(host.Config.PciPassthruInfo,
		&types.HostPciPassthruInfo{Id: passthroughAddress, PassthruCapable: true, PassthruEnabled: true, PassthruActive: true},
		&types.HostSriovInfo{
			HostPciPassthruInfo: types.HostPciPassthruInfo{Id: sriovAddress},
			SriovCapable:        true, SriovEnabled: true, SriovActive: true, NumVirtualFunction: 8, MaxVirtualFunctionSupported: 8,
		},
	)
	host.Config.Network.Pnic = append(host.Config.Network.Pnic, types.PhysicalNic{Key: "key-vim.host.PhysicalNic-vmnic9", Device: "vmnic9", Pci: sriovAddress})
}

func offerHostDevices(host *simulator.HostSystem, target *types.ConfigTarget) {
	for _, device := range host.Hardware.PciDevice {
		info := types.VirtualMachinePciPassthroughInfo{PciDevice: device, SystemId: host.Hardware.SystemInfo.Uuid}
		info.Name = device.DeviceName
		switch device.Id {
		case passthroughAddress:
			target.PciPassthrough = append(target.PciPassthrough, &info)
		case sriovAddress:
			target.Sriov = append(target.Sriov, types.VirtualMachineSriovInfo{VirtualMachinePciPassthroughInfo: info, Pnic: "vmnic9"})
		}
	}
}
