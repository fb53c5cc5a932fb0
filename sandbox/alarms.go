package main

import (
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// GetAlarm gives the alarms defined on an entity, or all of them. vcsim puts every alarm on the root folder.
func alarmDomain(s *Server) {
	handle(s, "", func(c *Call, req *types.GetAlarm) any {
		response := &types.GetAlarmResponse{}
		for _, ref := range get[*simulator.AlarmManager](s, c.This).GetAlarmResponse.Returnval {
			if req.Entity == nil || *req.Entity == get[*simulator.Alarm](s, ref).Info.Entity {
				response.Returnval = append(response.Returnval, ref)
			}
		}
		return response
	})
}
