package vms

import (
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/vms/diskfile"
)

// locateFile fills in the datastore of an image or of a serial port's file, and spells the path as the server does.
func (e *edit) locateFile(backing types.BaseVirtualDeviceBackingInfo) {
	if file, ok := backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
		info := file.GetVirtualDeviceFileBackingInfo()
		l := diskfile.Locate(e.Server, info.FileName)
		info.Datastore = &l.Datastore.Self
		if diskfile.HasNamespaces(l.Datastore) && l.Dir().Path != "" && l.Dir().Exists() {
			info.FileName = l.String()
		}
	}
}
