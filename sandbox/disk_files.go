package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vmdk"
)

type flatBacking = types.VirtualDiskFlatVer2BackingInfo

// A format has the name that VirtualDiskManager gives it.
type format string

const (
	thin  format = "thin"
	lazy  format = "preallocated"
	eager format = "eagerZeroedThick"
)

// formatOf reads the flags. With both set the disk is thick (terraform-provider-vsphere#500).
func formatOf(backing *flatBacking) format {
	switch {
	case value(backing.EagerlyScrub):
		return eager
	case value(backing.ThinProvisioned):
		return thin
	}
	return lazy
}

// setFormat leaves eagerlyScrub out unless it is true, as real servers can (SUSE/skuba#1093).
func setFormat(backing *flatBacking, f format) {
	backing.ThinProvisioned, backing.EagerlyScrub = types.NewBool(f == thin), nil
	if f == eager {
		backing.EagerlyScrub = types.NewBool(true)
	}
}

// formatOn corrects a request silently: NFS without hardware acceleration has only thin disks.
func formatOn(datastore *simulator.Datastore, wanted format) format {
	if strings.HasPrefix(datastore.Summary.Type, "NFS") {
		return thin
	}
	return wanted
}

// baseOf is the backing at the root of a chain of deltas. It alone has the disk's format.
func baseOf(backing *flatBacking) *flatBacking {
	for backing.Parent != nil {
		backing = backing.Parent
	}
	return backing
}

func backingOf(disk *types.VirtualDisk) *flatBacking {
	if raw, ok := disk.Backing.(*rawBacking); ok {
		return flatView(raw)
	}
	backing, ok := disk.Backing.(*flatBacking)
	if !ok {
		refuse(&types.InvalidDeviceBacking{}, "The sandbox has only flat disks and mappings, not %T.", disk.Backing)
	}
	return backing
}

func setCapacity(disk *types.VirtualDisk, bytes int64) {
	disk.CapacityInBytes, disk.CapacityInKB = bytes, bytes/1024
}

// location is a parsed "[datastore] path".
type location struct {
	datastore *simulator.Datastore
	path      string
}

func (s *Server) locate(name string) location {
	var parsed object.DatastorePath
	if !parsed.FromString(name) {
		refuse(&types.InvalidDatastorePath{DatastorePath: name}, "Invalid datastore path '%s'.", name)
	}
	return location{s.datastoreNamed(parsed.Datastore), path.Clean("/" + parsed.Path)[1:]}
}

func (l location) String() string { return "[" + l.datastore.Name + "] " + l.path }
func (l location) local() string  { return filepath.Join(l.datastore.Summary.Url, l.path) }
func (l location) dir() location  { return location{l.datastore, path.Dir("/" + l.path)[1:]} }

func (l location) join(name string) location {
	return location{l.datastore, path.Join("/", l.path, name)[1:]}
}

func (l location) exists() bool {
	_, err := os.Stat(l.local())
	return err == nil
}

// free returns the first of stem, stem_1, stem_2… in this directory that neither exists nor is about to.
func (l location) free(stem, extension string, planned map[string]bool) location {
	candidate := l.join(stem + extension)
	for n := 1; candidate.exists() || planned[candidate.String()]; n++ {
		candidate = l.join(fmt.Sprintf("%s_%d%s", stem, n, extension))
	}
	return candidate
}

func (l location) mustExist() {
	if !l.exists() {
		refuse(&types.FileNotFound{FileFault: types.FileFault{File: l.String()}}, "File %s was not found", l)
	}
}

func (l location) mustBeFree() {
	if l.exists() {
		refuse(&types.FileAlreadyExists{FileFault: types.FileFault{File: l.String()}}, "Cannot complete the operation because the file or folder %s already exists", l)
	}
}

func (l location) extent() string {
	return strings.TrimSuffix(l.local(), ".vmdk") + "-flat.vmdk"
}

// diskFile is what a descriptor says. The extent beside it is empty.
type diskFile struct {
	bytes         int64
	format        format
	uuid, adapter string
}

func fileOf(disk *types.VirtualDisk) diskFile {
	backing := backingOf(disk)
	return diskFile{bytes: disk.CapacityInBytes, format: formatOf(baseOf(backing)), uuid: backing.Uuid}
}

func (l location) writeDisk(disk diskFile) {
	descriptor := vmdk.NewDescriptor(vmdk.Extent{Info: filepath.Base(l.extent()), Size: disk.bytes / vmdk.SectorSize})
	descriptor.DDB = map[string]string{
		"uuid":            disk.uuid,
		"adapterType":     cmp.Or(disk.adapter, l.descriptor().DDB["adapterType"], "lsiLogic"),
		"thinProvisioned": strconv.FormatBool(disk.format == thin),
		"sandbox.format":  string(disk.format),
	}
	var text strings.Builder
	check(descriptor.Write(&text))
	check(os.MkdirAll(l.dir().local(), 0o700))
	check(os.WriteFile(l.local(), []byte(text.String()), 0o600))
	check(os.WriteFile(l.extent(), nil, 0o600))
}

func (l location) descriptor() *vmdk.Descriptor {
	if file, err := os.Open(l.local()); err == nil {
		defer file.Close()
		if descriptor, _ := vmdk.ParseDescriptor(file); descriptor != nil {
			return descriptor
		}
	}
	return vmdk.NewDescriptor()
}

func (l location) removeDisk() {
	_ = os.Remove(l.local())
	_ = os.Remove(l.extent())
}

// readDisk believes a VM that has the disk over the descriptor, which says little if vcsim wrote it.
func (s *Server) readDisk(l location) diskFile {
	l.mustExist()
	descriptor := l.descriptor()
	disk := diskFile{bytes: descriptor.Capacity(), format: cmp.Or(format(descriptor.DDB["sandbox.format"]), thin), uuid: descriptor.DDB["uuid"]}
	s.eachUse(l, func(_ *VM, attached *types.VirtualDisk) { disk = fileOf(attached) })
	disk.adapter = cmp.Or(descriptor.DDB["adapterType"], "lsiLogic")
	return disk
}

// eachUse visits the attached disks that have this file anywhere in their chain.
func (s *Server) eachUse(l location, visit func(*VM, *types.VirtualDisk)) {
	name := l.String()
	for _, ref := range l.datastore.Vm {
		vm, ok := s.Map.Get(ref).(*VM)
		if !ok {
			continue
		}
		for _, disk := range devicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
			for backing, _ := disk.Backing.(*flatBacking); backing != nil; backing = backing.Parent {
				if backing.FileName == name {
					visit(vm, disk)
				}
			}
		}
	}
}

// checkUnlocked refuses to touch a disk that a running VM other than this one has open.
func (s *Server) checkUnlocked(l location, self *VM) {
	s.eachUse(l, func(vm *VM, _ *types.VirtualDisk) {
		if vm != self && isOn(vm) {
			refuse(&types.FileLocked{FileFault: types.FileFault{File: l.String()}}, "Unable to access file %s since it is locked", l)
		}
	})
}

// newUUID gives vcsim's UUID for a seed the first time, as the recorded states have it, and a random one after that.
func (s *Server) newUUID(seed string) string {
	id := uuid.NewHash(sha256.New(), uuid.NameSpaceOID, []byte(seed), 5).String()
	if s.issued[id] {
		return uuid.NewString()
	}
	s.issued[id] = true
	return id
}

func (s *Server) newDiskUUID(l location) string {
	return s.newUUID(s.datacenterOf(l.datastore.Self).Self.String() + l.String())
}
