package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

type datastoreSystem = simulator.HostDatastoreSystem

// datastoreDomain follows the API reference of HostDatastoreSystem.
func datastoreDomain(s *Server) {
	handle(s, "", func(c *Call, req *types.CreateNasDatastore) any {
		system, spec := get[*datastoreSystem](s, c.This), req.Spec
		if spec.RemoteHost == "" || spec.RemotePath == "" || (spec.AccessMode != "readOnly" && spec.AccessMode != "readWrite") {
			refuseArgument("spec")
		}
		datastore := s.datastoreOfExport(spec)
		if datastore == nil {
			datastore = c.newDatastore(system, spec.LocalPath, cmp.Or(spec.Type, "NFS"))
			datastore.Info = &types.NasDatastoreInfo{DatastoreInfo: *datastore.Info.GetDatastoreInfo(), Nas: &types.HostNasVolume{
				HostFileSystemVolume: types.HostFileSystemVolume{Name: datastore.Name, Type: datastore.Summary.Type},
				RemoteHost:           spec.RemoteHost, RemoteHostNames: spec.RemoteHostNames, RemotePath: spec.RemotePath,
				SecurityType: cmp.Or(spec.SecurityType, "AUTH_SYS"),
			}}
		} else if slices.Contains(system.Host.Datastore, datastore.Self) {
			refuse(&types.AlreadyExists{Name: datastore.Name}, "The export is already mounted as '%s'.", datastore.Name)
		}
		s.mount(system, datastore, spec.AccessMode)
		return &types.CreateNasDatastoreResponse{Returnval: datastore.Self}
	})
	handle(s, "", func(c *Call, req *types.RemoveDatastore) any {
		system, datastore := get[*datastoreSystem](s, c.This), get[*simulator.Datastore](s, req.Datastore)
		if !slices.Contains(system.Host.Datastore, datastore.Self) {
			refuse(&types.NotFound{}, "The object or item referred to could not be found.")
		}
		hosts := []Ref{system.Host.Self}
		if datastore.Summary.Type == "VMFS" {
			hosts = hostsOf(datastore)
		}
		for _, vm := range datastore.Vm {
			if slices.Contains(hosts, *get[*VM](s, vm).Runtime.Host) {
				refuse(&types.ResourceInUse{Name: datastore.Name}, "The resource '%s' is in use.", datastore.Name)
			}
		}
		for _, host := range hosts {
			s.unmount(s.datastoreSystemOf(host), datastore)
		}
		if len(datastore.Host) == 0 {
			removeRef(&s.datacenterOf(datastore.Self).Datastore, datastore.Self)
			removeRef(&s.folder(*datastore.Parent).ChildEntity, datastore.Self)
			s.Map.Remove(c.Ctx, datastore.Self)
		}
		return nil
	})
	for _, kind := range []string{"Datastore", "StoragePod", "Datacenter"} {
		handleTask(s, kind, func(c *Call, req *types.Rename_Task) any {
			entity, name := get[mo.Entity](s, c.This).Entity(), storedName(req.NewName)
			s.checkNameFree(*entity.Parent, name, c.This)
			entity.Name = name
			if datastore, ok := c.target().(*simulator.Datastore); ok {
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

func (s *Server) datastoreSystemOf(host Ref) *datastoreSystem {
	return get[*datastoreSystem](s, *get[*mo.HostSystem](s, host).ConfigManager.DatastoreSystem)
}

func (s *Server) datastoreOfExport(spec types.HostNasVolumeSpec) *simulator.Datastore {
	for _, datastore := range all[*simulator.Datastore](s, "Datastore") {
		if info, ok := datastore.Info.(*types.NasDatastoreInfo); ok && info.Nas.RemoteHost == spec.RemoteHost && info.Nas.RemotePath == spec.RemotePath {
			return datastore
		}
	}
	return nil
}

// newDatastore has vcsim make a datastore in a directory of its own.
func (c *Call) newDatastore(system *datastoreSystem, name, kind string) *simulator.Datastore {
	name = storedName(name)
	for _, other := range all[*simulator.Datastore](c.Server, "Datastore") {
		if other.Name == name {
			refuse(&types.DuplicateName{Name: name, Object: other.Self}, "The name '%s' already exists.", name)
		}
	}
	directory := must(os.MkdirTemp(c.home(), "datastore-"))
	created := unwrap(system.CreateLocalDatastore(c.Ctx, &types.CreateLocalDatastore{Name: filepath.Base(directory), Path: directory}))
	datastore := get[*simulator.Datastore](c.Server, created.(*types.CreateLocalDatastoreResponse).Returnval)
	nameDatastore(datastore, name)
	datastore.Summary.Type = kind
	c.move(datastore, c.datacenterOf(datastore.Self).DatastoreFolder) // vcsim picks a subfolder if there is one
	return datastore
}

func hostsOf(datastore *simulator.Datastore) (hosts []Ref) {
	for _, mount := range datastore.Host {
		hosts = append(hosts, mount.Key)
	}
	return hosts
}

func (s *Server) mount(system *datastoreSystem, datastore *simulator.Datastore, accessMode string) {
	s.unmount(system, datastore)
	datastore.Host = append(datastore.Host, types.DatastoreHostMount{
		Key:       system.Host.Self,
		MountInfo: types.HostMountInfo{AccessMode: accessMode, Mounted: types.NewBool(true), Accessible: types.NewBool(true)},
	})
	datastore.Summary.MultipleHostAccess = types.NewBool(len(datastore.Host) > 1)
	system.Datastore = append(system.Datastore, datastore.Self)
	system.Host.Datastore = system.Datastore
	addRef(&s.computeResource(system.Host.Self).Datastore, datastore.Self)
}

func (s *Server) unmount(system *datastoreSystem, datastore *simulator.Datastore) {
	datastore.Host = slices.DeleteFunc(datastore.Host, func(mount types.DatastoreHostMount) bool { return mount.Key == system.Host.Self })
	datastore.Summary.MultipleHostAccess = types.NewBool(len(datastore.Host) > 1)
	system.Datastore = slices.DeleteFunc(slices.Clone(system.Datastore), func(ref Ref) bool { return ref == datastore.Self })
	system.Host.Datastore = system.Datastore
	owner := s.computeResource(system.Host.Self)
	if !slices.ContainsFunc(hostsOf(datastore), func(host Ref) bool { return slices.Contains(owner.Host, host) }) {
		removeRef(&owner.Datastore, datastore.Self)
	}
}
