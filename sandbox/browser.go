package main

import (
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// browserDomain gives the datastore browser the details of disks (VmDiskFileQueryFlags).
func browserDomain(s *Server) {
	search := func(c *Call, spec **types.HostDatastoreBrowserSearchSpec) any {
		*spec = types.New(value(*spec))
		if len((*spec).MatchPattern) == 0 {
			(*spec).MatchPattern = []string{"*"}
		}
		response := c.Next()
		var folders []types.HostDatastoreBrowserSearchResults
		switch result := c.taskOf(response).Info.Result.(type) {
		case types.HostDatastoreBrowserSearchResults:
			folders = append(folders, result)
		case types.ArrayOfHostDatastoreBrowserSearchResults:
			folders = result.HostDatastoreBrowserSearchResults
		}
		for _, query := range (*spec).Query {
			if query, ok := query.(*types.VmDiskFileQuery); ok {
				for _, folder := range folders {
					s.describeDisks(folder, value(query.Details))
				}
			}
		}
		return response
	}
	handle(s, "", func(c *Call, req *types.SearchDatastore_Task) any { return search(c, &req.SearchSpec) })
	handle(s, "", func(c *Call, req *types.SearchDatastoreSubFolders_Task) any { return search(c, &req.SearchSpec) })
}

func (s *Server) describeDisks(folder types.HostDatastoreBrowserSearchResults, wanted types.VmDiskFileQueryFlags) {
	for i, file := range folder.File {
		info := &types.VmDiskFileInfo{FileInfo: *file.GetFileInfo()}
		if !strings.HasSuffix(info.Path, ".vmdk") || strings.HasSuffix(info.Path, "-flat.vmdk") {
			continue
		}
		disk := s.readDisk(s.locate(folder.FolderPath).join(info.Path))
		if wanted.DiskType {
			info.DiskType = "VirtualDiskFlatVer2BackingInfo"
		}
		if wanted.CapacityKb {
			info.CapacityKb = disk.bytes / 1024
		}
		if value(wanted.ControllerType) {
			info.ControllerType = map[string]string{
				"ide": "VirtualIDEController", "busLogic": "VirtualBusLogicController", "lsiLogic": "VirtualLsiLogicController",
			}[disk.adapter]
		}
		if value(wanted.Thin) {
			info.Thin = types.NewBool(disk.format == thin)
		}
		folder.File[i] = info
	}
}
