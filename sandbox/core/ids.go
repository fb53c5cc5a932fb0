package core

import (
	"crypto/sha256"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/mo"
)

// NewUUID gives vcsim's UUID for a seed the first time, as the recorded states have it, and a random one after that.
func (s *Server) NewUUID(seed string) string {
	id := uuid.NewHash(sha256.New(), uuid.NameSpaceOID, []byte(seed), 5).String()
	if s.Issued[id] {
		return uuid.NewString()
	}
	s.Issued[id] = true
	return id
}

// NextID takes a number from vcsim's one counter. Calling it where vcsim would start a task of its own keeps later
// ids equal to those in the recorded states.
func (s *Server) NextID() string {
	return strings.TrimPrefix(s.Map.NewEntity(&mo.Folder{}).Reference().Value, "group-")
}
