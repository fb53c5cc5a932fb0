package storage

import (
	"reflect"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
)

// DiskManagerDomain follows the API reference of VirtualDiskManager.
func DiskManagerDomain(s *core.Server) {
	vsanDomain(s)
	locate := func(name string, datacenter *core.Ref) diskfile.Location {
		if datacenter == nil && !s.ESX {
			core.RefuseArgument("datacenter")
		}
		return diskfile.Locate(s, name)
	}
	open := func(name string, datacenter *core.Ref) (diskfile.Location, diskfile.Disk) {
		l := locate(name, datacenter)
		diskfile.CheckUnlocked(s, l, nil)
		return l, diskfile.ReadDisk(s, l)
	}
	create := func(l diskfile.Location, disk diskfile.Disk, force bool) any {
		l.MustHoldFile()
		l.Dir().MustExist()
		if !force {
			l.MustBeFree()
		}
		disk.Format = diskfile.FormatOn(l.Datastore, disk.Format)
		l.WriteDisk(disk)
		return l.String()
	}

	core.HandleTask(s, "", func(_ *core.Call, req *types.CreateVirtualDisk_Task) any {
		spec, ok := req.Spec.(*types.FileBackedVirtualDiskSpec)
		if !ok || spec.CapacityKb <= 0 {
			core.RefuseArgument("spec")
		}
		l := locate(req.Name, req.Datacenter)
		disk := diskfile.Disk{Bytes: spec.CapacityKb * 1024, Format: parseFormat(spec.DiskType), UUID: diskfile.NewDiskUUID(s, l), Adapter: spec.AdapterType}
		return create(l, disk, false)
	})
	core.HandleTask(s, "", func(_ *core.Call, req *types.ExtendVirtualDisk_Task) any {
		l, disk := open(req.Name, req.Datacenter)
		if req.NewCapacityKb*1024 < disk.Bytes {
			core.RefuseArgument("newCapacityKb")
		}
		if disk.Format == diskfile.Eager && !core.Value(req.EagerZero) && req.NewCapacityKb*1024 > disk.Bytes {
			disk.Format = diskfile.Lazy
		}
		disk.Bytes = req.NewCapacityKb * 1024
		return rewriteDisk(s, l, disk)
	})
	core.HandleTask(s, "", func(_ *core.Call, req *types.InflateVirtualDisk_Task) any {
		l, disk := open(req.Name, req.Datacenter)
		if disk.Format != diskfile.Thin {
			core.RefuseArgument("name")
		}
		disk.Format = diskfile.Eager
		return rewriteDisk(s, l, disk)
	})
	core.HandleTask(s, "", func(_ *core.Call, req *types.EagerZeroVirtualDisk_Task) any {
		l, disk := open(req.Name, req.Datacenter)
		if disk.Format == diskfile.Thin {
			core.RefuseArgument("name")
		}
		disk.Format = diskfile.Eager
		return rewriteDisk(s, l, disk)
	})
	core.HandleTask(s, "", func(_ *core.Call, req *types.DeleteVirtualDisk_Task) any {
		l, _ := open(req.Name, req.Datacenter)
		l.RemoveDisk()
		return nil
	})
	core.HandleTask(s, "", func(_ *core.Call, req *types.MoveVirtualDisk_Task) any {
		from, disk := open(req.SourceName, req.SourceDatacenter)
		to := diskfile.Locate(s, req.DestName)
		if to != from {
			create(to, disk, core.Value(req.Force))
			from.RemoveDisk()
		}
		return to.String()
	})
	core.HandleTask(s, "", func(_ *core.Call, req *types.CopyVirtualDisk_Task) any {
		_, disk := open(req.SourceName, req.SourceDatacenter)
		to := diskfile.Locate(s, req.DestName)
		disk.UUID = diskfile.NewDiskUUID(s, to)
		if req.DestSpec != nil {
			disk.Format = parseFormat(req.DestSpec.GetVirtualDiskSpec().DiskType)
		}
		return create(to, disk, core.Value(req.Force))
	})
	core.Handle(s, "", func(_ *core.Call, req *types.QueryVirtualDiskUuid) any {
		return &types.QueryVirtualDiskUuidResponse{Returnval: diskfile.ReadDisk(s, locate(req.Name, req.Datacenter)).UUID}
	})
	// This method is not public, and govmomi keeps its types in an internal package.
	s.HandleNamed("", "QueryVirtualDiskInfo_Task", func(c *core.Call) any {
		disk := diskfile.ReadDisk(s, diskfile.Locate(s, reflect.ValueOf(c.Request).Elem().FieldByName("Name").String()))
		response := c.Next()
		infos := reflect.Indirect(reflect.ValueOf(core.TaskResult(c.TaskOf(response)))).Field(0)
		infos.Index(0).FieldByName("DiskType").SetString(string(disk.Format))
		return response
	})
	core.Handle(s, "", func(c *core.Call, req *types.DeleteDatastoreFile_Task) any {
		diskfile.CheckUnlocked(s, diskfile.Locate(s, req.Name), nil)
		return c.Next()
	})
}

func parseFormat(diskType string) diskfile.Format {
	switch f := diskfile.Format(diskType); f {
	case diskfile.Thin, diskfile.Lazy, diskfile.Eager:
		return f
	case "thick":
		return diskfile.Lazy
	}
	core.RefuseArgument("spec.diskType")
	return ""
}

// rewriteDisk changes a file, and what its VMs show of it. A disk with snapshots cannot be changed.
func rewriteDisk(s *core.Server, l diskfile.Location, disk diskfile.Disk) any {
	diskfile.EachUse(s, l, func(_ *core.VM, attached *types.VirtualDisk) {
		if diskfile.BackingOf(attached).Parent != nil {
			core.RefuseUnsupported()
		}
	})
	if diskfile.FormatOn(l.Datastore, disk.Format) != disk.Format {
		core.RefuseUnsupported()
	}
	l.WriteDisk(disk)
	diskfile.EachUse(s, l, func(_ *core.VM, attached *types.VirtualDisk) {
		diskfile.SetCapacity(attached, disk.Bytes)
		diskfile.SetFormat(diskfile.BackingOf(attached), disk.Format)
	})
	return nil
}
