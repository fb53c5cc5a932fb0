package main

import (
	"context"
	"fmt"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"
)

// createInventory gives its objects the ids of the server on which the incumbent's states were
// recorded. Ids come from one counter that tasks use too, so anything added here breaks those states.
func (s *Server) createInventory() error {
	product := "VMware vCenter Server"
	if s.ESX {
		s.model, product = simulator.ESX(), "VMware ESXi"
	} else {
		s.model = simulator.VPX()
		s.model.Portgroup, s.model.Datastore, s.model.Pod, s.model.Machine = 3, 3, 1, 1
	}
	about := &s.model.ServiceContent.About
	about.ApiVersion, about.Version = s.version.id(), fmt.Sprintf("%d.%d.%d", s.version[0], s.version[1], s.version[2])
	about.FullName = fmt.Sprintf("%s %s build-%s", product, about.Version, about.Build)
	if err := s.model.Create(); err != nil {
		return err
	}
	s.Map = s.model.Map()
	if s.ESX {
		return nil
	}
	s.nextID() // makes the template vm-78
	return s.createTemplate()
}

func (s *Server) createTemplate() error {
	ctx := context.Background()
	client := must(vim25.NewClient(ctx, s.model.Service))
	finder := find.NewFinder(client)
	datacenter := must(finder.DefaultDatacenter(ctx))
	finder.SetDatacenter(datacenter)
	host := must(finder.HostSystem(ctx, "DC0_C0_H1"))

	var devices object.VirtualDeviceList
	scsi := must(devices.CreateSCSIController("pvscsi"))
	devices = append(devices, scsi)
	disk := devices.CreateDisk(scsi.(types.BaseVirtualController), Ref{}, "")
	disk.CapacityInKB = 1 << 20
	backing := must(must(finder.Network(ctx, "DC0_DVPG0")).EthernetCardBackingInfo(ctx))
	devices = append(devices, disk, must(devices.CreateEthernetCard("vmxnet3", backing)))

	task := must(must(datacenter.Folders(ctx)).VmFolder.CreateVM(ctx, types.VirtualMachineConfigSpec{
		Name:         "template",
		GuestId:      "ubuntu64Guest",
		Version:      s.defaultHardware(),
		NumCPUs:      1,
		MemoryMB:     1024,
		Files:        &types.VirtualMachineFileInfo{VmPathName: "[LocalDS_0]"},
		DeviceChange: must(devices.ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd)),
	}, must(host.ResourcePool(ctx)), host))
	return task.Wait(ctx)
}
