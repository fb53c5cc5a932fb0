package main

import (
	"reflect"

	"github.com/vmware/govmomi/vim25/types"
)

// diskManagerDomain follows the API reference of VirtualDiskManager.
func diskManagerDomain(s *Server) {
	locate := func(name string, datacenter *Ref) location {
		if datacenter == nil && !s.ESX {
			refuseArgument("datacenter")
		}
		return s.locate(name)
	}
	open := func(name string, datacenter *Ref) (location, diskFile) {
		l := locate(name, datacenter)
		s.checkUnlocked(l, nil)
		return l, s.readDisk(l)
	}
	create := func(l location, disk diskFile, force bool) any {
		l.dir().mustExist()
		if !force {
			l.mustBeFree()
		}
		disk.format = formatOn(l.datastore, disk.format)
		l.writeDisk(disk)
		return l.String()
	}

	handleTask(s, "", func(_ *Call, req *types.CreateVirtualDisk_Task) any {
		spec, ok := req.Spec.(*types.FileBackedVirtualDiskSpec)
		if !ok || spec.CapacityKb <= 0 {
			refuseArgument("spec")
		}
		l := locate(req.Name, req.Datacenter)
		return create(l, diskFile{spec.CapacityKb * 1024, parseFormat(spec.DiskType), s.newDiskUUID(l), spec.AdapterType}, false)
	})
	handleTask(s, "", func(_ *Call, req *types.ExtendVirtualDisk_Task) any {
		l, disk := open(req.Name, req.Datacenter)
		if req.NewCapacityKb*1024 < disk.bytes {
			refuseArgument("newCapacityKb")
		}
		if disk.format == eager && !value(req.EagerZero) && req.NewCapacityKb*1024 > disk.bytes {
			disk.format = lazy
		}
		disk.bytes = req.NewCapacityKb * 1024
		return s.rewriteDisk(l, disk)
	})
	handleTask(s, "", func(_ *Call, req *types.InflateVirtualDisk_Task) any {
		l, disk := open(req.Name, req.Datacenter)
		if disk.format != thin {
			refuseArgument("name")
		}
		disk.format = eager
		return s.rewriteDisk(l, disk)
	})
	handleTask(s, "", func(_ *Call, req *types.EagerZeroVirtualDisk_Task) any {
		l, disk := open(req.Name, req.Datacenter)
		if disk.format == thin {
			refuseArgument("name")
		}
		disk.format = eager
		return s.rewriteDisk(l, disk)
	})
	handleTask(s, "", func(_ *Call, req *types.DeleteVirtualDisk_Task) any {
		l, _ := open(req.Name, req.Datacenter)
		l.removeDisk()
		return nil
	})
	handleTask(s, "", func(_ *Call, req *types.MoveVirtualDisk_Task) any {
		from, disk := open(req.SourceName, req.SourceDatacenter)
		to := s.locate(req.DestName)
		if to != from {
			create(to, disk, value(req.Force))
			from.removeDisk()
		}
		return to.String()
	})
	handleTask(s, "", func(_ *Call, req *types.CopyVirtualDisk_Task) any {
		_, disk := open(req.SourceName, req.SourceDatacenter)
		to := s.locate(req.DestName)
		disk.uuid = s.newDiskUUID(to)
		if req.DestSpec != nil {
			disk.format = parseFormat(req.DestSpec.GetVirtualDiskSpec().DiskType)
		}
		return create(to, disk, value(req.Force))
	})
	handle(s, "", func(_ *Call, req *types.QueryVirtualDiskUuid) any {
		return &types.QueryVirtualDiskUuidResponse{Returnval: s.readDisk(locate(req.Name, req.Datacenter)).uuid}
	})
	// This method is not public, and govmomi keeps its types in an internal package.
	s.handleNamed("", "QueryVirtualDiskInfo_Task", func(c *Call) any {
		disk := s.readDisk(s.locate(reflect.ValueOf(c.Request).Elem().FieldByName("Name").String()))
		response := c.Next()
		infos := reflect.Indirect(reflect.ValueOf(taskResult(c.taskOf(response)))).Field(0)
		infos.Index(0).FieldByName("DiskType").SetString(string(disk.format))
		return response
	})
	handle(s, "", func(c *Call, req *types.DeleteDatastoreFile_Task) any {
		s.checkUnlocked(s.locate(req.Name), nil)
		return c.Next()
	})
}

func parseFormat(diskType string) format {
	switch f := format(diskType); f {
	case thin, lazy, eager:
		return f
	case "thick":
		return lazy
	}
	refuseArgument("spec.diskType")
	return ""
}

// rewriteDisk changes a file, and what its VMs show of it. A disk with snapshots cannot be changed.
func (s *Server) rewriteDisk(l location, disk diskFile) any {
	s.eachUse(l, func(_ *VM, attached *types.VirtualDisk) {
		if backingOf(attached).Parent != nil {
			refuseUnsupported()
		}
	})
	if formatOn(l.datastore, disk.format) != disk.format {
		refuseUnsupported()
	}
	l.writeDisk(disk)
	s.eachUse(l, func(_ *VM, attached *types.VirtualDisk) {
		setCapacity(attached, disk.bytes)
		setFormat(backingOf(attached), disk.format)
	})
	return nil
}
