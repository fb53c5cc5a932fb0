package main

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// vmfsDomain follows the API reference of HostDatastoreSystem. It offers only whole disks.
func vmfsDomain(s *Server) {
	handle(s, "", func(c *Call, _ *types.QueryAvailableDisksForVmfs) any {
		return &types.QueryAvailableDisksForVmfsResponse{Returnval: c.freeDisks()}
	})
	handle(s, "", func(c *Call, req *types.QueryVmfsDatastoreCreateOptions) any {
		disk := c.freeDisk(req.DevicePath)
		return &types.QueryVmfsDatastoreCreateOptionsResponse{Returnval: wholeDisk(&types.VmfsDatastoreCreateSpec{
			VmfsDatastoreSpec: types.VmfsDatastoreSpec{DiskUuid: disk.Uuid},
			Vmfs:              types.HostVmfsSpec{Extent: firstPartition(disk), MajorVersion: 6},
		})}
	})
	handle(s, "", func(c *Call, req *types.QueryVmfsDatastoreExtendOptions) any {
		disk := c.freeDisk(req.DevicePath)
		return &types.QueryVmfsDatastoreExtendOptionsResponse{Returnval: wholeDisk(&types.VmfsDatastoreExtendSpec{
			VmfsDatastoreSpec: types.VmfsDatastoreSpec{DiskUuid: disk.Uuid},
			Extent:            []types.HostScsiDiskPartition{firstPartition(disk)},
		})}
	})
	handle(s, "", func(c *Call, req *types.CreateVmfsDatastore) any {
		system, disk := get[*datastoreSystem](s, c.This), c.freeDisk(req.Spec.DiskUuid)
		datastore := c.newDatastore(system, req.Spec.Vmfs.VolumeName, "VMFS")
		datastore.Info = &types.VmfsDatastoreInfo{DatastoreInfo: *datastore.Info.GetDatastoreInfo(), Vmfs: &types.HostVmfsVolume{
			HostFileSystemVolume: types.HostFileSystemVolume{Name: datastore.Name, Type: "VMFS"},
			MajorVersion:         req.Spec.Vmfs.MajorVersion, Local: types.NewBool(value(disk.LocalDisk)),
		}}
		datastore.Summary.Capacity, datastore.Summary.FreeSpace = 0, 0
		addExtent(datastore, disk)
		s.mount(system, datastore, "readWrite")
		return &types.CreateVmfsDatastoreResponse{Returnval: datastore.Self}
	})
	handle(s, "", func(c *Call, req *types.ExtendVmfsDatastore) any {
		addExtent(get[*simulator.Datastore](s, req.Datastore), c.freeDisk(req.Spec.DiskUuid))
		return &types.ExtendVmfsDatastoreResponse{Returnval: req.Datastore}
	})
	// Other hosts find a volume on a shared disk only by a rescan (terraform-provider-vsphere#2128).
	handle(s, "", func(c *Call, _ *types.RescanVmfs) any {
		system := s.datastoreSystemOf(get[*simulator.HostStorageSystem](s, c.This).Host.Self)
		for _, datastore := range all[*simulator.Datastore](s, "Datastore") {
			if volume := volumeOf(datastore); volume != nil && !*volume.Local {
				s.mount(system, datastore, "readWrite")
			}
		}
		return nil
	})
	// Gives every host the same empty disk of 100 GB, under this canonical name.
	control(s, "addSharedDisk", func(name string) any {
		disk := &types.HostScsiDisk{DevicePath: "/vmfs/devices/disks/" + name, LocalDisk: types.NewBool(false)}
		disk.CanonicalName, disk.Uuid, disk.LunType = name, s.newUUID(name), "disk"
		disk.DeviceName = disk.DevicePath
		disk.Capacity = types.HostDiskDimensionsLba{BlockSize: 512, Block: 100e9 / 512}
		for _, system := range all[*simulator.HostStorageSystem](s, "HostStorageSystem") {
			system.StorageDeviceInfo = deepCopy(system.StorageDeviceInfo)
			system.StorageDeviceInfo.ScsiLun = append(system.StorageDeviceInfo.ScsiLun, disk)
		}
		return nil
	})
}

func volumeOf(datastore *simulator.Datastore) *types.HostVmfsVolume {
	if info, ok := datastore.Info.(*types.VmfsDatastoreInfo); ok {
		return info.Vmfs
	}
	return nil
}

func firstPartition(disk types.HostScsiDisk) types.HostScsiDiskPartition {
	return types.HostScsiDiskPartition{DiskName: disk.CanonicalName, Partition: 1}
}

func wholeDisk(spec types.BaseVmfsDatastoreSpec) []types.VmfsDatastoreOption {
	return []types.VmfsDatastoreOption{{Info: &types.VmfsDatastoreAllExtentOption{}, Spec: spec}}
}

func addExtent(datastore *simulator.Datastore, disk types.HostScsiDisk) {
	volume, size := volumeOf(datastore), disk.Capacity.Block*int64(disk.Capacity.BlockSize)
	volume.Extent = append(volume.Extent, firstPartition(disk))
	datastore.Summary.Capacity += size
	datastore.Summary.FreeSpace += size
}

// freeDisks are the disks of the called host that no volume spans.
func (c *Call) freeDisks() (free []types.HostScsiDisk) {
	host := get[*datastoreSystem](c.Server, c.This).Host
	var taken []types.HostScsiDiskPartition
	for _, datastore := range all[*simulator.Datastore](c.Server, "Datastore") {
		if volume := volumeOf(datastore); volume != nil && (!*volume.Local || slices.Contains(host.Datastore, datastore.Self)) {
			taken = append(taken, volume.Extent...)
		}
	}
	for _, lun := range get[*simulator.HostStorageSystem](c.Server, *host.ConfigManager.StorageSystem).StorageDeviceInfo.ScsiLun {
		if disk, ok := lun.(*types.HostScsiDisk); ok && !slices.Contains(taken, firstPartition(*disk)) {
			free = append(free, *disk)
		}
	}
	return free
}

func (c *Call) freeDisk(pathOrUUID string) types.HostScsiDisk {
	for _, disk := range c.freeDisks() {
		if disk.DevicePath == pathOrUUID || disk.Uuid == pathOrUUID {
			return disk
		}
	}
	refuse(&types.NotFound{}, "The device '%s' was not found, or is in use.", pathOrUUID)
	return types.HostScsiDisk{}
}
