package vms

import (
	"cmp"
	"path"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

func (e *edit) prepareDisk(change deviceChange, disk *types.VirtualDisk, old types.BaseVirtualDevice) {
	switch raw, mapped := disk.Backing.(*diskfile.RawBacking); {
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
	backing := diskfile.BackingOf(disk)
	backing.Sharing = cmp.Or(backing.Sharing, "sharingNone")
	backing.WriteThrough = types.NewBool(core.Value(backing.WriteThrough))
	allocation := core.Value(disk.StorageIOAllocation)
	allocation.Limit = cmp.Or(allocation.Limit, types.NewInt64(-1))
	allocation.Reservation = cmp.Or(allocation.Reservation, types.NewInt32(0))
	allocation.Shares = cmp.Or(allocation.Shares, &types.SharesInfo{Level: types.SharesLevelNormal})
	core.FollowLevel(allocation.Shares, 1000)
	disk.StorageIOAllocation, disk.Shares = &allocation, allocation.Shares
	e.setProfile(disk.Key, change.Profile)
}

// createDisk names the file itself when the spec gives only "[datastore]", or nothing.
func (e *edit) createDisk(change deviceChange, disk *types.VirtualDisk) {
	backing := diskfile.BackingOf(disk)
	diskfile.SetCapacity(disk, cmp.Or(disk.CapacityInBytes, disk.CapacityInKB*1024))
	if backing.Parent != nil {
		diskfile.SetCapacity(disk, diskfile.ReadDisk(e.Server, diskfile.Locate(e.Server, backing.Parent.FileName)).Bytes)
	}
	if disk.CapacityInKB <= 0 {
		change.refuse("a new disk needs a capacity")
	}
	l := diskfile.Location{Datastore: e.homeDirectory().Datastore}
	if backing.FileName != "" {
		l = diskfile.Locate(e.Server, backing.FileName)
	} else if backing.Datastore != nil {
		l.Datastore = core.Get[*simulator.Datastore](e.Server, *backing.Datastore)
	}
	if l.Path == "" {
		l = e.newDiskLocation(l.Datastore, e.config.Name)
	}
	l.MustHoldFile()
	l.MustBeFree()
	e.placeDisk(backing, l, diskfile.FormatOf(backing))
	backing.Uuid = diskfile.NewDiskUUID(e.Server, l)
}

func (e *edit) homeDirectory() diskfile.Location {
	return diskfile.Locate(e.Server, e.config.Files.VmPathName).Dir()
}

func (e *edit) newDiskLocation(datastore *simulator.Datastore, stem string) diskfile.Location {
	directory := e.homeDirectory()
	directory.Datastore = datastore
	return directory.Free(stem, ".vmdk", e.planned)
}

// placeDisk points a backing at a file that commit will write.
func (e *edit) placeDisk(backing *diskfile.FlatBacking, l diskfile.Location, wanted diskfile.Format) {
	checkMounted(e.Server, e.host, l.Datastore)
	backing.FileName, backing.Datastore = l.String(), &l.Datastore.Self
	diskfile.SetFormat(backing, diskfile.FormatOn(l.Datastore, wanted))
	e.planned[backing.FileName] = true
}

// attachDisk shows the file as it is, whatever size and flags the spec has.
func (e *edit) attachDisk(disk *types.VirtualDisk) {
	backing := diskfile.BackingOf(disk)
	l := diskfile.Locate(e.Server, backing.FileName)
	checkMounted(e.Server, e.host, l.Datastore)
	file := diskfile.ReadDisk(e.Server, l)
	if machine.IsOn(e.vm) && backing.Sharing != "sharingMultiWriter" {
		diskfile.CheckUnlocked(e.Server, l, e.vm)
	}
	backing.FileName, backing.Datastore, backing.Uuid = l.String(), &l.Datastore.Self, file.UUID
	if backing.Uuid == "" {
		backing.Uuid = diskfile.NewDiskUUID(e.Server, l)
	}
	diskfile.SetCapacity(disk, file.Bytes)
	diskfile.SetFormat(backing, file.Format)
}

// editDisk ignores the format flags (VirtualDiskFlatVer2BackingInfo).
func (e *edit) editDisk(change deviceChange, disk, old *types.VirtualDisk) {
	if change.FileOperation != "" {
		change.refuseOperation("an edit takes no file operation")
	}
	sent, backing := diskfile.BackingOf(disk), core.DeepCopy(diskfile.BackingOf(old))
	backing.DiskMode, backing.Sharing = cmp.Or(sent.DiskMode, backing.DiskMode), cmp.Or(sent.Sharing, backing.Sharing)
	backing.WriteThrough = cmp.Or(sent.WriteThrough, backing.WriteThrough)
	disk.Backing, disk.VDiskId = backing, old.VDiskId
	disk.StorageIOAllocation = cmp.Or(disk.StorageIOAllocation, old.StorageIOAllocation)

	// Whichever of the two capacities differs is the one that counts (VirtualDisk).
	bytes := disk.CapacityInBytes
	if bytes == 0 || bytes == old.CapacityInBytes {
		bytes = cmp.Or(disk.CapacityInKB*1024, old.CapacityInBytes)
	}
	diskfile.SetCapacity(disk, bytes)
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
	if diskfile.FormatOf(backing) == diskfile.Eager {
		diskfile.SetFormat(backing, diskfile.Lazy)
	}
	e.planned[backing.FileName] = true
}

func (e *edit) removeDisk(change deviceChange, disk *types.VirtualDisk) {
	delete(e.profiles, disk.Key)
	if _, flat := disk.Backing.(*diskfile.FlatBacking); !flat && change.FileOperation == "" {
		return
	}
	backing := diskfile.BackingOf(disk)
	l := diskfile.Locate(e.Server, backing.FileName)
	switch {
	case e.planned[backing.FileName] && !l.Exists():
	case change.FileOperation == types.VirtualDeviceConfigSpecFileOperationDestroy:
		diskfile.CheckUnlocked(e.Server, l, e.vm)
		e.NextID()
		e.effects = append(e.effects, l.RemoveDisk)
	case l.Exists():
		e.effects = append(e.effects, func() { l.WriteDisk(diskfile.FileOf(disk)) })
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
			core.RefuseArgument("spec.disk.diskId")
		}
		locators[locator.DiskId] = locator
	}
	return locators
}

// destination keeps a disk's datastore and format unless told otherwise (VirtualMachineRelocateSpecDiskLocator).
func destination(s *core.Server, spec *types.VirtualMachineRelocateSpec, locator types.VirtualMachineRelocateSpecDiskLocator, backing *diskfile.FlatBacking) (*simulator.Datastore, diskfile.Format) {
	datastore := core.Get[*simulator.Datastore](s, cmp.Or(locator.Datastore, core.Value(spec.Datastore), diskfile.Locate(s, backing.FileName).Datastore.Self))
	wanted := cmp.Or(map[types.VirtualMachineRelocateTransformation]diskfile.Format{"sparse": diskfile.Thin, "flat": diskfile.Lazy}[spec.Transform], diskfile.FormatOf(diskfile.BaseOf(backing)))
	if flags, ok := locator.DiskBackingInfo.(*diskfile.FlatBacking); ok && (flags.ThinProvisioned != nil || flags.EagerlyScrub != nil) {
		wanted = diskfile.FormatOf(flags)
	}
	return datastore, wanted
}

func stemOf(l diskfile.Location) string {
	return strings.TrimSuffix(path.Base(l.Path), path.Ext(l.Path))
}
