package main

// esxDomain refuses what only vCenter can do.
func esxDomain(s *Server) {
	if !s.ESX {
		return
	}
	for _, method := range []string{
		"CloneVM_Task", "InstantClone_Task", "CustomizeVM_Task", "CheckCustomizationSpec", "MarkAsTemplate", "MigrateVM_Task",
		"ApplyEvcModeVM_Task", "CreateFolder", "CreateDatacenter", "CreateClusterEx", "CreateDVS_Task", "CreateStoragePod",
		"CreateVApp", "RecommendDatastores", "SetCustomValue", "setCustomValue",
	} {
		s.handleNamed("", method, func(*Call) any {
			refuseUnsupported()
			return nil
		})
	}
}
