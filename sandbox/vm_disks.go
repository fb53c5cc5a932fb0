package main

import (
	"cmp"
	"path"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func (e *edit) prepareDisk(change deviceChange, disk *types.VirtualDisk, old types.BaseVirtualDevice) {
	switch raw, mapped := disk.Backing.(*rawBacking); {
	case mapped:
		e.prepareRawDisk(change, disk, raw, old)
	case old != nil:
		e.editDisk(change, disk, old.(*types.VirtualDisk))
	case disk.UnitNumber == nil:
		change.refuse("a disk needs a unit number")
	case change.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate:
		e.createDisk(change, disk)
	case change.FileOperation == "":
		e.attachDisk(disk)
	default:
		change.refuseOperation("a new disk is either created or attached")
	}
	backing := backingOf(disk)
	backing.Sharing = cmp.Or(backing.Sharing, "sharingNone")
	backing.WriteThrough = types.NewBool(value(backing.WriteThrough))
	allocation := value(disk.StorageIOAllocation)
	allocation.Limit = cmp.Or(allocation.Limit, types.NewInt64(-1))
	allocation.Reservation = cmp.Or(allocation.Reservation, types.NewInt32(0))
	allocation.Shares = cmp.Or(allocation.Shares, &types.SharesInfo{Level: types.SharesLevelNormal})
	followLevel(allocation.Shares, 1000)
	disk.StorageIOAllocation, disk.Shares = &allocation, allocation.Shares
	e.setProfile(disk.Key, change.Profile)
}

// createDisk names the file itself when the spec gives only "[datastore]", or nothing.
func (e *edit) createDisk(change deviceChange, disk *types.VirtualDisk) {
	backing := backingOf(disk)
	setCapacity(disk, cmp.Or(disk.CapacityInBytes, disk.CapacityInKB*1024))
	if backing.Parent != nil {
		setCapacity(disk, e.readDisk(e.locate(backing.Parent.FileName)).bytes)
	}
	if disk.CapacityInKB <= 0 {
		change.refuse("a new disk needs a capacity")
	}
	l := location{datastore: e.homeDirectory().datastore}
	if backing.FileName != "" {
		l = e.locate(backing.FileName)
	} else if backing.Datastore != nil {
		l.datastore = get[*simulator.Datastore](e.Server, *backing.Datastore)
	}
	if l.path == "" {
		l = e.newDiskLocation(l.datastore, e.config.Name)
	}
	l.mustBeFree()
	e.placeDisk(backing, l, formatOf(backing))
	backing.Uuid = e.newDiskUUID(l)
}

func (e *edit) homeDirectory() location {
	return e.locate(e.config.Files.VmPathName).dir()
}

func (e *edit) newDiskLocation(datastore *simulator.Datastore, stem string) location {
	directory := e.homeDirectory()
	directory.datastore = datastore
	return directory.free(stem, ".vmdk", e.planned)
}

// placeDisk points a backing at a file that commit will write.
func (e *edit) placeDisk(backing *flatBacking, l location, wanted format) {
	e.checkMounted(e.host, l.datastore)
	backing.FileName, backing.Datastore = l.String(), &l.datastore.Self
	setFormat(backing, formatOn(l.datastore, wanted))
	e.planned[backing.FileName] = true
}

// attachDisk shows the file as it is, whatever size and flags the spec has.
func (e *edit) attachDisk(disk *types.VirtualDisk) {
	backing := backingOf(disk)
	l := e.locate(backing.FileName)
	e.checkMounted(e.host, l.datastore)
	file := e.readDisk(l)
	if isOn(e.vm) && backing.Sharing != "sharingMultiWriter" {
		e.checkUnlocked(l, e.vm)
	}
	backing.FileName, backing.Datastore, backing.Uuid = l.String(), &l.datastore.Self, file.uuid
	if backing.Uuid == "" {
		backing.Uuid = e.newDiskUUID(l)
	}
	setCapacity(disk, file.bytes)
	setFormat(backing, file.format)
}

// editDisk ignores the format flags (VirtualDiskFlatVer2BackingInfo).
func (e *edit) editDisk(change deviceChange, disk, old *types.VirtualDisk) {
	if change.FileOperation != "" {
		change.refuseOperation("an edit takes no file operation")
	}
	sent, backing := backingOf(disk), deepCopy(backingOf(old))
	backing.DiskMode, backing.Sharing = cmp.Or(sent.DiskMode, backing.DiskMode), cmp.Or(sent.Sharing, backing.Sharing)
	backing.WriteThrough = cmp.Or(sent.WriteThrough, backing.WriteThrough)
	disk.Backing, disk.VDiskId = backing, old.VDiskId
	disk.StorageIOAllocation = cmp.Or(disk.StorageIOAllocation, old.StorageIOAllocation)

	// Whichever of the two capacities differs is the one that counts (VirtualDisk).
	bytes := disk.CapacityInBytes
	if bytes == 0 || bytes == old.CapacityInBytes {
		bytes = cmp.Or(disk.CapacityInKB*1024, old.CapacityInBytes)
	}
	setCapacity(disk, bytes)
	switch {
	case bytes == old.CapacityInBytes:
		return
	case bytes < old.CapacityInBytes:
		change.refuseOperation("a disk cannot shrink")
	case backing.Parent != nil || e.fixed: // cluster-api-provider-vsphere#1189
		change.refuseOperation("a disk with a snapshot or a parent cannot grow")
	case strings.Contains(backing.DiskMode, "nonpersistent") || backing.Sharing == "sharingMultiWriter":
		e.needOff()
	}
	// The new space is not zeroed, so an eager disk ends up lazy (terraform-provider-vsphere#2123).
	if formatOf(backing) == eager {
		setFormat(backing, lazy)
	}
	e.planned[backing.FileName] = true
}

func (e *edit) removeDisk(change deviceChange, disk *types.VirtualDisk) {
	delete(e.profiles, disk.Key)
	if _, flat := disk.Backing.(*flatBacking); !flat && change.FileOperation == "" {
		return
	}
	backing := backingOf(disk)
	l := e.locate(backing.FileName)
	switch {
	case e.planned[backing.FileName] && !l.exists():
	case change.FileOperation == types.VirtualDeviceConfigSpecFileOperationDestroy:
		e.checkUnlocked(l, e.vm)
		e.nextID()
		e.effects = append(e.effects, l.removeDisk)
	case l.exists():
		e.effects = append(e.effects, func() { l.writeDisk(fileOf(disk)) })
	}
}

// locatorFor finds a disk's entry in a clone or relocation. A locator for no disk is refused.
func locatorFor(spec *types.VirtualMachineRelocateSpec, disks []*types.VirtualDisk) map[int32]types.VirtualMachineRelocateSpecDiskLocator {
	locators := map[int32]types.VirtualMachineRelocateSpecDiskLocator{}
	for _, disk := range disks {
		locators[disk.Key] = types.VirtualMachineRelocateSpecDiskLocator{}
	}
	for _, locator := range spec.Disk {
		if _, known := locators[locator.DiskId]; !known {
			refuseArgument("spec.disk.diskId")
		}
		locators[locator.DiskId] = locator
	}
	return locators
}

// destination keeps a disk's datastore and format unless told otherwise (VirtualMachineRelocateSpecDiskLocator).
func (s *Server) destination(spec *types.VirtualMachineRelocateSpec, locator types.VirtualMachineRelocateSpecDiskLocator, backing *flatBacking) (*simulator.Datastore, format) {
	datastore := get[*simulator.Datastore](s, cmp.Or(locator.Datastore, value(spec.Datastore), s.locate(backing.FileName).datastore.Self))
	wanted := cmp.Or(map[types.VirtualMachineRelocateTransformation]format{"sparse": thin, "flat": lazy}[spec.Transform], formatOf(baseOf(backing)))
	if flags, ok := locator.DiskBackingInfo.(*flatBacking); ok && (flags.ThinProvisioned != nil || flags.EagerlyScrub != nil) {
		wanted = formatOf(flags)
	}
	return datastore, wanted
}

func stemOf(l location) string {
	return strings.TrimSuffix(path.Base(l.path), path.Ext(l.path))
}
