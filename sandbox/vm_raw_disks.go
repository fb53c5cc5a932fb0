package main

import (
	"cmp"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

type rawBacking = types.VirtualDiskRawDiskMappingVer1BackingInfo

// rawMapping starts what a mapping file has in place of a UUID, followed by its mode and its device.
const rawMapping = "rdm "

// flatView is a copy of a mapping's fields, for the code that only reads a disk's file and modes.
func flatView(raw *rawBacking) *flatBacking {
	return &flatBacking{
		VirtualDeviceFileBackingInfo: raw.VirtualDeviceFileBackingInfo,
		DiskMode:                     raw.DiskMode,
		Sharing:                      raw.Sharing,
		Uuid:                         rawMapping + raw.CompatibilityMode + " " + raw.DeviceName,
	}
}

// prepareRawDisk follows VirtualDiskRawDiskMappingVer1BackingInfo.
func (e *edit) prepareRawDisk(change deviceChange, disk *types.VirtualDisk, raw *rawBacking, old types.BaseVirtualDevice) {
	if old != nil {
		before := old.(*types.VirtualDisk)
		was, ok := before.Backing.(*rawBacking)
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

func (e *edit) addRawDisk(change deviceChange, disk *types.VirtualDisk, raw *rawBacking) {
	l := location{datastore: e.homeDirectory().datastore}
	if raw.FileName != "" {
		l = e.locate(raw.FileName)
	}
	e.checkMounted(e.host, l.datastore)
	creates := change.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate
	if creates == (raw.CompatibilityMode == "") {
		change.refuse("a new mapping needs a compatibility mode, and an existing one takes none")
	}
	if strings.HasPrefix(l.datastore.Summary.Type, "NFS") {
		change.refuse("a mapping file needs VMFS")
	}
	if creates {
		if l.path == "" {
			l = e.newDiskLocation(l.datastore, e.config.Name)
		}
		l.mustBeFree()
		e.writeMapping(l, disk)
	} else {
		mapping, ok := strings.CutPrefix(e.readDisk(l).uuid, rawMapping)
		if !ok {
			change.refuse("the file is no mapping")
		}
		raw.CompatibilityMode, raw.DeviceName, _ = strings.Cut(mapping, " ")
	}
	lun := e.lunNamed(change, raw.DeviceName)
	raw.FileName, raw.Datastore, raw.LunUuid = l.String(), &l.datastore.Self, lun.Uuid
	if raw.CompatibilityMode == "virtualMode" {
		raw.Uuid, raw.DiskMode = e.newDiskUUID(l), cmp.Or(raw.DiskMode, "persistent")
	}
	setCapacity(disk, lun.Capacity.Block*int64(lun.Capacity.BlockSize))
}

func (e *edit) writeMapping(l location, disk *types.VirtualDisk) {
	e.planned[l.String()] = true
	e.effects = append(e.effects, func() { l.writeDisk(fileOf(disk)) })
}

func (e *edit) lunNamed(change deviceChange, deviceName string) *types.HostScsiDisk {
	for _, lun := range get[*simulator.HostStorageSystem](e.Server, *get[*simulator.HostSystem](e.Server, e.host).ConfigManager.StorageSystem).StorageDeviceInfo.ScsiLun {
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
	if raw, mapped := disk.Backing.(*rawBacking); mapped {
		if raw.CompatibilityMode == "physicalMode" {
			refuse(&types.RawDiskNotSupported{}, "A mapping in physical mode cannot be cloned.")
		}
		disk.Backing = flatView(raw)
	}
}

// moveMapping moves only the mapping file, as a migration that keeps the disk's format does (VMware KB 1005241).
func (e *edit) moveMapping(disk *types.VirtualDisk, raw *rawBacking, datastore *simulator.Datastore) {
	if from := e.locate(raw.FileName); from.datastore != datastore {
		to := e.newDiskLocation(datastore, stemOf(from))
		raw.FileName, raw.Datastore = to.String(), &datastore.Self
		e.writeMapping(to, disk)
		e.effects = append(e.effects, from.removeDisk)
	}
}
