package vms

import (
	"cmp"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
)

// prepareRawDisk follows VirtualDiskRawDiskMappingVer1BackingInfo.
func (e *edit) prepareRawDisk(change deviceChange, disk *types.VirtualDisk, raw *diskfile.RawBacking, old types.BaseVirtualDevice) {
	if old != nil {
		before := old.(*types.VirtualDisk)
		was, ok := before.Backing.(*diskfile.RawBacking)
		if !ok || change.FileOperation != "" || disk.CapacityInKB != before.CapacityInKB || raw.Uuid != was.Uuid ||
			raw.CompatibilityMode != was.CompatibilityMode || raw.DeviceName != was.DeviceName {
			change.refuseOperation("a mapping keeps its device, its size and its compatibility mode")
		}
	} else {
		e.addRawDisk(change, disk, raw)
	}
	raw.Sharing = cmp.Or(raw.Sharing, "sharingNone")
	if raw.CompatibilityMode == "physicalMode" {
		raw.DiskMode = "independent_persistent"
	}
}

func (e *edit) addRawDisk(change deviceChange, disk *types.VirtualDisk, raw *diskfile.RawBacking) {
	l := diskfile.Location{Datastore: e.homeDirectory().Datastore}
	if raw.FileName != "" {
		l = diskfile.Locate(e.Server, raw.FileName)
	}
	checkMounted(e.Server, e.host, l.Datastore)
	creates := change.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate
	if creates == (raw.CompatibilityMode == "") {
		change.refuse("a new mapping needs a compatibility mode, and an existing one takes none")
	}
	if !diskfile.IsBlockStorage(l.Datastore) {
		change.refuse("a mapping file needs VMFS")
	}
	if creates {
		if l.Path == "" {
			l = e.newDiskLocation(l.Datastore, e.config.Name)
		}
		l.MustBeFree()
		e.writeMapping(l, disk)
	} else {
		mapping, ok := strings.CutPrefix(diskfile.ReadDisk(e.Server, l).UUID, diskfile.RawMapping)
		if !ok {
			change.refuse("the file is no mapping")
		}
		raw.CompatibilityMode, raw.DeviceName, _ = strings.Cut(mapping, " ")
	}
	lun := e.lunNamed(change, raw.DeviceName)
	raw.FileName, raw.Datastore, raw.LunUuid = l.String(), &l.Datastore.Self, lun.Uuid
	if raw.CompatibilityMode == "virtualMode" {
		raw.Uuid, raw.DiskMode = diskfile.NewDiskUUID(e.Server, l), cmp.Or(raw.DiskMode, "persistent")
	}
	diskfile.SetCapacity(disk, lun.Capacity.Block*int64(lun.Capacity.BlockSize))
}

func (e *edit) writeMapping(l diskfile.Location, disk *types.VirtualDisk) {
	e.planned[l.String()] = true
	e.effects = append(e.effects, func() { l.WriteDisk(diskfile.FileOf(disk)) })
}

func (e *edit) lunNamed(change deviceChange, deviceName string) *types.HostScsiDisk {
	for _, lun := range core.Get[*simulator.HostStorageSystem](e.Server, *core.Get[*simulator.HostSystem](e.Server, e.host).ConfigManager.StorageSystem).StorageDeviceInfo.ScsiLun {
		if disk, ok := lun.(*types.HostScsiDisk); ok && disk.DeviceName == deviceName {
			return disk
		}
	}
	change.refuse("the host has no such device")
	return nil
}

// copyMapping gives a clone a virtual disk for a mapping in virtual mode, and refuses one in physical mode
// (vSphere Virtual Machine Administration, "Add an RDM Disk to a Virtual Machine").
func copyMapping(disk *types.VirtualDisk) {
	if raw, mapped := disk.Backing.(*diskfile.RawBacking); mapped {
		if raw.CompatibilityMode == "physicalMode" {
			core.Refuse(&types.RawDiskNotSupported{}, "A mapping in physical mode cannot be cloned.")
		}
		disk.Backing = diskfile.FlatView(raw)
	}
}

// moveMapping moves only the mapping file, as a migration that keeps the disk's format does (VMware KB 1005241).
func (e *edit) moveMapping(disk *types.VirtualDisk, raw *diskfile.RawBacking, datastore *simulator.Datastore) {
	if from := diskfile.Locate(e.Server, raw.FileName); from.Datastore != datastore {
		to := e.newDiskLocation(datastore, stemOf(from))
		raw.FileName, raw.Datastore = to.String(), &datastore.Self
		e.writeMapping(to, disk)
		e.effects = append(e.effects, from.RemoveDisk)
	}
}
