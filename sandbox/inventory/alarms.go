package inventory

import (
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// GetAlarm gives the alarms defined on an entity, or all of them. vcsim puts every alarm on the root folder.
func AlarmDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, req *types.GetAlarm) any {
		response := &types.GetAlarmResponse{}
		for _, ref := range core.Get[*simulator.AlarmManager](s, c.This).GetAlarmResponse.Returnval {
			if req.Entity == nil || *req.Entity == core.Get[*simulator.Alarm](s, ref).Info.Entity {
				response.Returnval = append(response.Returnval, ref)
			}
		}
		return response
	})
}
