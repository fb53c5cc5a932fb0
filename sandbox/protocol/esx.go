package protocol

import "holdfast/sandbox/core"

// ESXDomain refuses what only vCenter can do.
func ESXDomain(s *core.Server) {
	if !s.ESX {
		return
	}
	for _, method := range []string{
		"CloneVM_Task", "InstantClone_Task", "CustomizeVM_Task", "CheckCustomizationSpec", "MarkAsTemplate", "MigrateVM_Task",
		"ApplyEvcModeVM_Task", "CreateFolder", "CreateDatacenter", "CreateClusterEx", "CreateDVS_Task", "CreateStoragePod",
		"CreateVApp", "RecommendDatastores", "SetCustomValue", "setCustomValue",
	} {
		s.HandleNamed("", method, func(*core.Call) any {
			core.RefuseUnsupported()
			return nil
		})
	}
}
