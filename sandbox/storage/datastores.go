// Package storage has datastores, their clusters and files, and storage policies.
package storage

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

type datastoreSystem = simulator.HostDatastoreSystem

// DatastoreDomain follows the API reference of HostDatastoreSystem.
func DatastoreDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, req *types.CreateNasDatastore) any {
		system, spec := core.Get[*datastoreSystem](s, c.This), req.Spec
		if spec.RemoteHost == "" || spec.RemotePath == "" || (spec.AccessMode != "readOnly" && spec.AccessMode != "readWrite") {
			core.RefuseArgument("spec")
		}
		datastore := datastoreOfExport(s, spec)
		if datastore == nil {
			datastore = newDatastore(c, system, spec.LocalPath, cmp.Or(spec.Type, "NFS"))
			datastore.Info = &types.NasDatastoreInfo{DatastoreInfo: *datastore.Info.GetDatastoreInfo(), Nas: &types.HostNasVolume{
				HostFileSystemVolume: types.HostFileSystemVolume{Name: datastore.Name, Type: datastore.Summary.Type},
				RemoteHost:           spec.RemoteHost, RemoteHostNames: spec.RemoteHostNames, RemotePath: spec.RemotePath,
				SecurityType: cmp.Or(spec.SecurityType, "AUTH_SYS"),
			}}
		} else if slices.Contains(system.Host.Datastore, datastore.Self) {
			core.Refuse(&types.AlreadyExists{Name: datastore.Name}, "The export is already mounted as '%s'.", datastore.Name)
		}
		mount(s, system, datastore, spec.AccessMode)
		return &types.CreateNasDatastoreResponse{Returnval: datastore.Self}
	})
	core.Handle(s, "", func(c *core.Call, req *types.RemoveDatastore) any {
		system, datastore := core.Get[*datastoreSystem](s, c.This), core.Get[*simulator.Datastore](s, req.Datastore)
		if !slices.Contains(system.Host.Datastore, datastore.Self) {
			core.Refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		}
		hosts := []core.Ref{system.Host.Self}
		if datastore.Summary.Type == "VMFS" {
			hosts = hostsOf(datastore)
		}
		for _, vm := range datastore.Vm {
			if slices.Contains(hosts, *core.Get[*core.VM](s, vm).Runtime.Host) {
				core.Refuse(&types.ResourceInUse{Name: datastore.Name}, "The resource '%s' is in use.", datastore.Name)
			}
		}
		for _, host := range hosts {
			unmount(s, datastoreSystemOf(s, host), datastore)
		}
		if len(datastore.Host) == 0 {
			core.RemoveRef(&s.DatacenterOf(datastore.Self).Datastore, datastore.Self)
			core.RemoveRef(&s.Folder(*datastore.Parent).ChildEntity, datastore.Self)
			s.Map.Remove(c.Ctx, datastore.Self)
		}
		return nil
	})
	for _, kind := range []string{"Datastore", "StoragePod", "Datacenter"} {
		core.HandleTask(s, kind, func(c *core.Call, req *types.Rename_Task) any {
			entity, name := core.Get[mo.Entity](s, c.This).Entity(), core.StoredName(req.NewName)
			s.CheckNameFree(*entity.Parent, name, c.This)
			entity.Name = name
			if datastore, ok := c.Target().(*simulator.Datastore); ok {
				nameDatastore(datastore, name)
			}
			return nil
		})
	}
}

func nameDatastore(datastore *simulator.Datastore, name string) {
	datastore.Name, datastore.Entity().Name = name, name
	datastore.Summary.Name, datastore.Info.GetDatastoreInfo().Name = name, name
}

func datastoreSystemOf(s *core.Server, host core.Ref) *datastoreSystem {
	return core.Get[*datastoreSystem](s, *core.Get[*mo.HostSystem](s, host).ConfigManager.DatastoreSystem)
}

func datastoreOfExport(s *core.Server, spec types.HostNasVolumeSpec) *simulator.Datastore {
	for _, datastore := range core.All[*simulator.Datastore](s, "Datastore") {
		if info, ok := datastore.Info.(*types.NasDatastoreInfo); ok && info.Nas.RemoteHost == spec.RemoteHost && info.Nas.RemotePath == spec.RemotePath {
			return datastore
		}
	}
	return nil
}

// newDatastore has vcsim make a datastore in a directory of its own.
func newDatastore(c *core.Call, system *datastoreSystem, name, kind string) *simulator.Datastore {
	name = core.StoredName(name)
	for _, other := range core.All[*simulator.Datastore](c.Server, "Datastore") {
		if other.Name == name {
			core.Refuse(&types.DuplicateName{Name: name, Object: other.Self}, "The name '%s' already exists.", name)
		}
	}
	directory := core.Must(os.MkdirTemp(c.Home(), "datastore-"))
	created := core.Unwrap(system.CreateLocalDatastore(c.Ctx, &types.CreateLocalDatastore{Name: filepath.Base(directory), Path: directory}))
	datastore := core.Get[*simulator.Datastore](c.Server, created.(*types.CreateLocalDatastoreResponse).Returnval)
	nameDatastore(datastore, name)
	datastore.Summary.Type = kind
	c.Move(datastore, c.DatacenterOf(datastore.Self).DatastoreFolder) // vcsim picks a subfolder if there is one
	return datastore
}

func hostsOf(datastore *simulator.Datastore) (hosts []core.Ref) {
	for _, mount := range datastore.Host {
		hosts = append(hosts, mount.Key)
	}
	return hosts
}

func mount(s *core.Server, system *datastoreSystem, datastore *simulator.Datastore, accessMode string) {
	unmount(s, system, datastore)
	datastore.Host = append(datastore.Host, types.DatastoreHostMount{
		Key:       system.Host.Self,
		MountInfo: types.HostMountInfo{AccessMode: accessMode, Mounted: types.NewBool(true), Accessible: types.NewBool(true)},
	})
	datastore.Summary.MultipleHostAccess = types.NewBool(len(datastore.Host) > 1)
	system.Datastore = append(system.Datastore, datastore.Self)
	system.Host.Datastore = system.Datastore
	core.AddRef(&s.ComputeResource(system.Host.Self).Datastore, datastore.Self)
}

func unmount(s *core.Server, system *datastoreSystem, datastore *simulator.Datastore) {
	datastore.Host = slices.DeleteFunc(datastore.Host, func(mount types.DatastoreHostMount) bool { return mount.Key == system.Host.Self })
	datastore.Summary.MultipleHostAccess = types.NewBool(len(datastore.Host) > 1)
	system.Datastore = slices.DeleteFunc(slices.Clone(system.Datastore), func(ref core.Ref) bool { return ref == datastore.Self })
	system.Host.Datastore = system.Datastore
	owner := s.ComputeResource(system.Host.Self)
	if !slices.ContainsFunc(hostsOf(datastore), func(host core.Ref) bool { return slices.Contains(owner.Host, host) }) {
		core.RemoveRef(&owner.Datastore, datastore.Self)
	}
}
