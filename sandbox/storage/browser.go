package storage

import (
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
)

// BrowserDomain gives the datastore browser the details of disks (VmDiskFileQueryFlags).
func BrowserDomain(s *core.Server) {
	search := func(c *core.Call, spec **types.HostDatastoreBrowserSearchSpec) any {
		*spec = types.New(core.Value(*spec))
		if len((*spec).MatchPattern) == 0 {
			(*spec).MatchPattern = []string{"*"}
		}
		response := c.Next()
		var folders []types.HostDatastoreBrowserSearchResults
		switch result := c.TaskOf(response).Info.Result.(type) {
		case types.HostDatastoreBrowserSearchResults:
			folders = append(folders, result)
		case types.ArrayOfHostDatastoreBrowserSearchResults:
			folders = result.HostDatastoreBrowserSearchResults
		}
		for _, query := range (*spec).Query {
			if query, ok := query.(*types.VmDiskFileQuery); ok {
				for _, folder := range folders {
					describeDisks(s, folder, core.Value(query.Details))
				}
			}
		}
		return response
	}
	core.Handle(s, "", func(c *core.Call, req *types.SearchDatastore_Task) any { return search(c, &req.SearchSpec) })
	core.Handle(s, "", func(c *core.Call, req *types.SearchDatastoreSubFolders_Task) any { return search(c, &req.SearchSpec) })
}

func describeDisks(s *core.Server, folder types.HostDatastoreBrowserSearchResults, wanted types.VmDiskFileQueryFlags) {
	for i, file := range folder.File {
		info := &types.VmDiskFileInfo{FileInfo: *file.GetFileInfo()}
		if !strings.HasSuffix(info.Path, ".vmdk") || strings.HasSuffix(info.Path, "-flat.vmdk") {
			continue
		}
		disk := diskfile.ReadDisk(s, diskfile.Locate(s, folder.FolderPath).Join(info.Path))
		if wanted.DiskType {
			info.DiskType = "VirtualDiskFlatVer2BackingInfo"
		}
		if wanted.CapacityKb {
			info.CapacityKb = disk.Bytes / 1024
		}
		if core.Value(wanted.ControllerType) {
			info.ControllerType = map[string]string{
				"ide": "VirtualIDEController", "busLogic": "VirtualBusLogicController", "lsiLogic": "VirtualLsiLogicController",
			}[disk.Adapter]
		}
		if core.Value(wanted.Thin) {
			info.Thin = types.NewBool(disk.Format == diskfile.Thin)
		}
		folder.File[i] = info
	}
}
