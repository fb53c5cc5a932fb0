package main

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

type recommendation struct {
	spec      types.StoragePlacementSpec
	sent      *element
	datastore *simulator.Datastore
}

// storageDRSDomain follows the API reference of StorageResourceManager.
// The datastore that joined last rates best, as in the recorded states.
func storageDRSDomain(s *Server) {
	offered, lastKey := map[string]recommendation{}, 0
	handle(s, "", func(c *Call, req *types.RecommendDatastores) any {
		pod := s.checkPlacement(&req.StorageSpec)
		var datastores []*simulator.Datastore
		for _, ref := range pod.ChildEntity {
			datastores = append(datastores, get[*simulator.Datastore](s, ref))
		}
		slices.Reverse(datastores)
		var result types.StoragePlacementResult
		for i, datastore := range datastores {
			lastKey++
			offered[strconv.Itoa(lastKey)] = recommendation{deepCopy(req.StorageSpec), c.XML.find("storageSpec"), datastore}
			result.Recommendations = append(result.Recommendations, types.ClusterRecommendation{
				Key: strconv.Itoa(lastKey), Type: "V1", Time: time.Now(), Rating: int32(max(5-i, 1)), Target: &pod.Self,
				Reason: "storagePlacement", ReasonText: "Satisfy storage initial placement requests",
				Action: []types.BaseClusterAction{&types.StoragePlacementAction{
					ClusterAction: types.ClusterAction{Type: "StoragePlacementV1"},
					Vm:            req.StorageSpec.Vm,
					RelocateSpec:  types.VirtualMachineRelocateSpec{Datastore: &datastore.Self},
					Destination:   datastore.Self,
				}},
			})
		}
		if len(datastores) == 0 {
			fault := types.LocalizedMethodFault{Fault: &types.InsufficientStorageSpace{}, LocalizedMessage: "Insufficient disk space on the datastore cluster."}
			result.DrsFault = &types.ClusterDrsFaults{Reason: "storagePlacement", FaultsByVm: []types.BaseClusterDrsFaultsFaultsByVm{
				&types.ClusterDrsFaultsFaultsByVm{Fault: []types.LocalizedMethodFault{fault}},
			}}
		}
		return &types.RecommendDatastoresResponse{Returnval: result}
	})
	handleTask(s, "", func(_ *Call, req *types.ApplyStorageDrsRecommendation_Task) any {
		var result types.ApplyStorageRecommendationResult
		for _, key := range req.Key {
			chosen, ok := offered[key]
			if !ok {
				refuseArgument("key")
			}
			delete(offered, key)
			result.Vm = &s.applyRecommendation(chosen).Self
		}
		return result
	})
}

func (s *Server) checkPlacement(spec *types.StoragePlacementSpec) *simulator.StoragePod {
	ref := spec.PodSelectionSpec.StoragePod
	if initial := spec.PodSelectionSpec.InitialVmConfig; ref == nil && len(initial) > 0 {
		ref = &initial[0].StoragePod
	}
	// A reconfigure that creates no disk has nothing to place (terraform-provider-vsphere#2556).
	complete := map[string]bool{
		"create":      spec.ConfigSpec != nil && spec.ResourcePool != nil,
		"clone":       spec.Vm != nil && spec.CloneSpec != nil && spec.CloneName != "" && spec.Folder != nil,
		"reconfigure": spec.Vm != nil && len(newDisks(spec.ConfigSpec)) > 0,
		"relocate":    spec.Vm != nil && spec.RelocateSpec != nil,
	}[spec.Type]
	if ref == nil || !complete {
		refuseArgument("storageSpec")
	}
	pod := get[*simulator.StoragePod](s, *ref)
	if !pod.PodStorageDrsEntry.StorageDrsConfig.PodConfig.Enabled {
		refuseArgument("storageSpec.podSelectionSpec.storagePod")
	}
	return pod
}

func newDisks(spec *types.VirtualMachineConfigSpec) (backings []*flatBacking) {
	for _, change := range value(spec).DeviceChange {
		change := change.GetVirtualDeviceConfigSpec()
		if disk, ok := change.Device.(*types.VirtualDisk); ok && change.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate {
			backings = append(backings, backingOf(disk))
		}
	}
	return backings
}

// applyRecommendation fills in the datastores that the spec left unset. One that is set is a manual choice.
func (s *Server) applyRecommendation(r recommendation) *VM {
	spec, root := r.spec, location{datastore: r.datastore}.String()
	for _, backing := range newDisks(spec.ConfigSpec) {
		if backing.Datastore == nil {
			backing.FileName = cmp.Or(backing.FileName, root)
		}
	}
	if spec.Type == "create" {
		spec.ConfigSpec.Files = &types.VirtualMachineFileInfo{VmPathName: cmp.Or(value(spec.ConfigSpec.Files).VmPathName, root)}
		folder := cmp.Or(value(spec.Folder), s.datacenterOf(*spec.ResourcePool).VmFolder)
		return s.createVM(folder, *spec.ResourcePool, spec.Host, spec.ConfigSpec, r.sent.find("configSpec"))
	}
	vm := get[*VM](s, *spec.Vm)
	switch spec.Type {
	case "clone":
		spec.CloneSpec.Location.Datastore = cmp.Or(spec.CloneSpec.Location.Datastore, &r.datastore.Self)
		return s.cloneVM(vm, *spec.Folder, spec.CloneName, spec.CloneSpec, r.sent.find("cloneSpec", "config"))
	case "reconfigure":
		s.reconfigure(vm, spec.ConfigSpec, r.sent.find("configSpec"))
	case "relocate":
		spec.RelocateSpec.Datastore = cmp.Or(spec.RelocateSpec.Datastore, &r.datastore.Self)
		s.relocate(vm, spec.RelocateSpec)
	}
	return vm
}
