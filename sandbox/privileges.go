package main

import (
	"slices"

	"github.com/vmware/govmomi/vim25/types"
)

// privilegeDomain makes HasPrivilegeOnEntities agree with the bans. vcsim grants everything to everyone.
func privilegeDomain(s *Server) {
	handle(s, "", func(c *Call, _ *types.HasPrivilegeOnEntities) any {
		response := c.Next().(*types.HasPrivilegeOnEntitiesResponse)
		for _, entity := range response.Returnval {
			for i, privilege := range entity.PrivAvailability {
				entity.PrivAvailability[i].IsGranted = c.exempt || !slices.ContainsFunc(c.bans, func(b ban) bool {
					return b.PrivilegeID == privilege.PrivId && b.covers(entity.Entity)
				})
			}
		}
		return response
	})
}
