package storage

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// VMFSDomain follows the API reference of HostDatastoreSystem. It offers only whole disks.
func VMFSDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, _ *types.QueryAvailableDisksForVmfs) any {
		return &types.QueryAvailableDisksForVmfsResponse{Returnval: freeDisks(c)}
	})
	core.Handle(s, "", func(c *core.Call, req *types.QueryVmfsDatastoreCreateOptions) any {
		disk := freeDisk(c, req.DevicePath)
		return &types.QueryVmfsDatastoreCreateOptionsResponse{Returnval: wholeDisk(&types.VmfsDatastoreCreateSpec{
			VmfsDatastoreSpec: types.VmfsDatastoreSpec{DiskUuid: disk.Uuid},
			Vmfs:              types.HostVmfsSpec{Extent: firstPartition(disk), MajorVersion: 6},
		})}
	})
	core.Handle(s, "", func(c *core.Call, req *types.QueryVmfsDatastoreExtendOptions) any {
		disk := freeDisk(c, req.DevicePath)
		return &types.QueryVmfsDatastoreExtendOptionsResponse{Returnval: wholeDisk(&types.VmfsDatastoreExtendSpec{
			VmfsDatastoreSpec: types.VmfsDatastoreSpec{DiskUuid: disk.Uuid},
			Extent:            []types.HostScsiDiskPartition{firstPartition(disk)},
		})}
	})
	core.Handle(s, "", func(c *core.Call, req *types.CreateVmfsDatastore) any {
		system, disk := core.Get[*datastoreSystem](s, c.This), freeDisk(c, req.Spec.DiskUuid)
		datastore := newDatastore(c, system, req.Spec.Vmfs.VolumeName, "VMFS")
		datastore.Info = &types.VmfsDatastoreInfo{DatastoreInfo: *datastore.Info.GetDatastoreInfo(), Vmfs: &types.HostVmfsVolume{
			HostFileSystemVolume: types.HostFileSystemVolume{Name: datastore.Name, Type: "VMFS"},
			MajorVersion:         req.Spec.Vmfs.MajorVersion, Local: types.NewBool(core.Value(disk.LocalDisk)),
		}}
		datastore.Summary.Capacity, datastore.Summary.FreeSpace = 0, 0
		addExtent(datastore, disk)
		mount(s, system, datastore, "readWrite")
		return &types.CreateVmfsDatastoreResponse{Returnval: datastore.Self}
	})
	core.Handle(s, "", func(c *core.Call, req *types.ExtendVmfsDatastore) any {
		addExtent(core.Get[*simulator.Datastore](s, req.Datastore), freeDisk(c, req.Spec.DiskUuid))
		return &types.ExtendVmfsDatastoreResponse{Returnval: req.Datastore}
	})
	// Other hosts find a volume on a shared disk only by a rescan (terraform-provider-vsphere#2128).
	core.Handle(s, "", func(c *core.Call, _ *types.RescanVmfs) any {
		system := datastoreSystemOf(s, core.Get[*simulator.HostStorageSystem](s, c.This).Host.Self)
		for _, datastore := range core.All[*simulator.Datastore](s, "Datastore") {
			if volume := volumeOf(datastore); volume != nil && !*volume.Local {
				mount(s, system, datastore, "readWrite")
			}
		}
		return nil
	})
	// Gives every host the same empty disk of 100 GB, under this canonical name.
	core.Control(s, "addSharedDisk", func(name string) any {
		disk := &types.HostScsiDisk{DevicePath: "/vmfs/devices/disks/" + name, LocalDisk: types.NewBool(false)}
		disk.CanonicalName, disk.Uuid, disk.LunType = name, s.NewUUID(name), "disk"
		disk.DeviceName = disk.DevicePath
		disk.Capacity = types.HostDiskDimensionsLba{BlockSize: 512, Block: 100e9 / 512}
		for _, system := range core.All[*simulator.HostStorageSystem](s, "HostStorageSystem") {
			system.StorageDeviceInfo = core.DeepCopy(system.StorageDeviceInfo)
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
func freeDisks(c *core.Call) (free []types.HostScsiDisk) {
	host := core.Get[*datastoreSystem](c.Server, c.This).Host
	var taken []types.HostScsiDiskPartition
	for _, datastore := range core.All[*simulator.Datastore](c.Server, "Datastore") {
		if volume := volumeOf(datastore); volume != nil && (!*volume.Local || slices.Contains(host.Datastore, datastore.Self)) {
			taken = append(taken, volume.Extent...)
		}
	}
	for _, lun := range core.Get[*simulator.HostStorageSystem](c.Server, *host.ConfigManager.StorageSystem).StorageDeviceInfo.ScsiLun {
		if disk, ok := lun.(*types.HostScsiDisk); ok && !slices.Contains(taken, firstPartition(*disk)) {
			free = append(free, *disk)
		}
	}
	return free
}

func freeDisk(c *core.Call, pathOrUUID string) types.HostScsiDisk {
	for _, disk := range freeDisks(c) {
		if disk.DevicePath == pathOrUUID || disk.Uuid == pathOrUUID {
			return disk
		}
	}
	core.Refuse(&types.NotFound{}, "The device '%s' was not found, or is in use.", pathOrUUID)
	return types.HostScsiDisk{}
}
