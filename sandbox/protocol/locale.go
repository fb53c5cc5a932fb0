package protocol

import (
	"cmp"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// LocaleDomain gives an awkward server a default language other than English. By the reference for
// SessionManager.Login, a session that names no locale gets the server's default.
func LocaleDomain(s *core.Server) {
	if !s.Awkward {
		return
	}
	core.Handle(s, "SessionManager", func(c *core.Call, req *types.Login) any {
		req.Locale = cmp.Or(req.Locale, "de")
		return c.Next()
	})
}
