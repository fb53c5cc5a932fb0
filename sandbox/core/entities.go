package core

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

var escapeSequence = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
var EscapeName = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c").Replace

func UnescapeName(name string) string {
	return escapeSequence.ReplaceAllStringFunc(name, func(sequence string) string { return Must(url.PathUnescape(sequence)) })
}

// StoredName reads the escapes in a name, and escapes again only what is special (ManagedEntity.Rename_Task).
func StoredName(name string) string {
	name = UnescapeName(name)
	if name == "" || len([]rune(name)) > 80 {
		Refuse(&types.InvalidName{Name: name}, "'%s' is invalid or exceeds the maximum number of characters permitted.", name)
	}
	return EscapeName(name)
}

// Folder returns nil for an object that is neither a folder nor a datastore cluster.
func (s *Server) Folder(ref Ref) *mo.Folder {
	switch folder := s.Map.Get(ref).(type) {
	case *simulator.Folder:
		return &folder.Folder
	case *simulator.StoragePod:
		return &folder.Folder
	}
	return nil
}

func (s *Server) CheckNameFree(parent Ref, name string, self Ref) {
	for _, child := range Value(s.Folder(parent)).ChildEntity {
		if sibling, ok := s.Map.Get(child).(mo.Entity); ok && child != self && strings.EqualFold(sibling.Entity().Name, name) {
			Refuse(&types.DuplicateName{Name: name, Object: child}, "The name '%s' already exists.", name)
		}
	}
}

func (s *Server) CheckHolds(folder Ref, kind string) {
	if s.Map.Get(folder) == nil {
		RefuseMissing(folder)
	}
	if !slices.ContainsFunc(Value(s.Folder(folder)).ChildType, func(base string) bool { return IsA(kind, base) }) {
		RefuseUnsupported()
	}
}

func (s *Server) CheckMove(entity mo.Entity, folder Ref) {
	self := entity.Reference()
	s.CheckHolds(folder, self.Type)
	if name := entity.Entity().Name; name != "" {
		s.CheckNameFree(folder, name, self)
	}
	for ancestor := &folder; ancestor != nil; ancestor = Get[mo.Entity](s, *ancestor).Entity().Parent {
		if *ancestor == self {
			Refuse(&types.InvalidFolder{Target: folder}, "A folder cannot be moved into itself.")
		}
	}
}

func (s *Server) Move(entity mo.Entity, folder Ref) {
	if old := s.Folder(Value(entity.Entity().Parent)); old != nil {
		RemoveRef(&old.ChildEntity, entity.Reference())
	}
	AddRef(&s.Folder(folder).ChildEntity, entity.Reference())
	entity.Entity().Parent = &folder
}

func (s *Server) DatacenterOf(ref Ref) *simulator.Datacenter {
	for ref.Type != "Datacenter" {
		ref = *Get[mo.Entity](s, ref).Entity().Parent
	}
	return Get[*simulator.Datacenter](s, ref)
}

func (s *Server) Pool(ref Ref) *mo.ResourcePool {
	if ref.Type == "VirtualApp" {
		return &Get[*mo.VirtualApp](s, ref).ResourcePool
	}
	return Get[*mo.ResourcePool](s, ref)
}

func (s *Server) ComputeResource(ref Ref) *mo.ComputeResource {
	for !IsA(ref.Type, "ComputeResource") {
		ref = *Get[mo.Entity](s, ref).Entity().Parent
	}
	if ref.Type == "ClusterComputeResource" {
		return &Get[*mo.ClusterComputeResource](s, ref).ComputeResource
	}
	return Get[*mo.ComputeResource](s, ref)
}
