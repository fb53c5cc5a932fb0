package storage

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms"
	"holdfast/sandbox/vms/diskfile"
)

type recommendation struct {
	spec      types.StoragePlacementSpec
	sent      *core.Element
	datastore *simulator.Datastore
}

// DRSDomain follows the API reference of StorageResourceManager.
// The datastore that joined last rates best, as in the recorded states. In the awkward profile the one with the most
// room does, and one with too little is not offered.
func DRSDomain(s *core.Server) {
	offered, lastKey := map[string]recommendation{}, 0
	core.Handle(s, "", func(c *core.Call, req *types.RecommendDatastores) any {
		pod := checkPlacement(s, &req.StorageSpec)
		var datastores []*simulator.Datastore
		for _, ref := range pod.ChildEntity {
			datastores = append(datastores, core.Get[*simulator.Datastore](s, ref))
		}
		slices.Reverse(datastores)
		if s.Awkward {
			demand := demandOf(s, &req.StorageSpec)
			datastores = slices.DeleteFunc(datastores, func(it *simulator.Datastore) bool { return roomOn(it) < demand })
			slices.SortStableFunc(datastores, func(a, b *simulator.Datastore) int { return cmp.Compare(roomOn(b), roomOn(a)) })
		}
		var result types.StoragePlacementResult
		for i, datastore := range datastores {
			lastKey++
			offered[strconv.Itoa(lastKey)] = recommendation{core.DeepCopy(req.StorageSpec), c.XML.Find("storageSpec"), datastore}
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
	core.HandleTask(s, "", func(_ *core.Call, req *types.ApplyStorageDrsRecommendation_Task) any {
		var result types.ApplyStorageRecommendationResult
		for _, key := range req.Key {
			chosen, ok := offered[key]
			if !ok {
				core.RefuseArgument("key")
			}
			delete(offered, key)
			result.Vm = &applyRecommendation(s, chosen).Self
		}
		return result
	})
	if s.Awkward {
		spaceDomain(s)
	}
}

func checkPlacement(s *core.Server, spec *types.StoragePlacementSpec) *simulator.StoragePod {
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
		core.RefuseArgument("storageSpec")
	}
	pod := core.Get[*simulator.StoragePod](s, *ref)
	if !pod.PodStorageDrsEntry.StorageDrsConfig.PodConfig.Enabled {
		core.RefuseArgument("storageSpec.podSelectionSpec.storagePod")
	}
	return pod
}

func newDisks(spec *types.VirtualMachineConfigSpec) (disks []*types.VirtualDisk) {
	for _, change := range core.Value(spec).DeviceChange {
		change := change.GetVirtualDeviceConfigSpec()
		if disk, ok := change.Device.(*types.VirtualDisk); ok && change.FileOperation == types.VirtualDeviceConfigSpecFileOperationCreate {
			disks = append(disks, disk)
		}
	}
	return disks
}

// applyRecommendation fills in the datastores that the spec left unset. One that is set is a manual choice.
func applyRecommendation(s *core.Server, r recommendation) *core.VM {
	spec, root := r.spec, diskfile.Location{Datastore: r.datastore}.String()
	for _, disk := range newDisks(spec.ConfigSpec) {
		if backing := diskfile.BackingOf(disk); backing.Datastore == nil {
			backing.FileName = cmp.Or(backing.FileName, root)
		}
	}
	if spec.Type == "create" {
		spec.ConfigSpec.Files = &types.VirtualMachineFileInfo{VmPathName: cmp.Or(core.Value(spec.ConfigSpec.Files).VmPathName, root)}
		folder := cmp.Or(core.Value(spec.Folder), s.DatacenterOf(*spec.ResourcePool).VmFolder)
		return vms.Create(s, folder, *spec.ResourcePool, spec.Host, spec.ConfigSpec, r.sent.Find("configSpec"))
	}
	vm := core.Get[*core.VM](s, *spec.Vm)
	switch spec.Type {
	case "clone":
		spec.CloneSpec.Location.Datastore = cmp.Or(spec.CloneSpec.Location.Datastore, &r.datastore.Self)
		return vms.Clone(s, vm, *spec.Folder, spec.CloneName, spec.CloneSpec, r.sent.Find("cloneSpec", "config"))
	case "reconfigure":
		vms.Reconfigure(s, vm, spec.ConfigSpec, r.sent.Find("configSpec"))
	case "relocate":
		spec.RelocateSpec.Datastore = cmp.Or(spec.RelocateSpec.Datastore, &r.datastore.Self)
		vms.Relocate(s, vm, spec.RelocateSpec)
	}
	return vm
}
