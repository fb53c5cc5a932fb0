package access

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// PrivilegeDomain makes HasPrivilegeOnEntities agree with the bans. vcsim grants everything to everyone.
func PrivilegeDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, _ *types.HasPrivilegeOnEntities) any {
		response := c.Next().(*types.HasPrivilegeOnEntitiesResponse)
		for _, entity := range response.Returnval {
			for i, privilege := range entity.PrivAvailability {
				entity.PrivAvailability[i].IsGranted = c.Exempt || !slices.ContainsFunc(c.Bans, func(b core.Ban) bool {
					return b.PrivilegeID == privilege.PrivId && b.Covers(entity.Entity)
				})
			}
		}
		return response
	})
}
