package main

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func entityDomain(s *Server) {
	// vcsim escapes the name itself, and would escape an escape.
	handle(s, "", func(c *Call, req *types.CreateFolder) any {
		req.Name = unescapeName(req.Name)
		s.checkNameFree(c.This, escapeName(req.Name), Ref{})
		return c.Next()
	})
	rename := func(c *Call, req *types.Rename_Task) any {
		entity, name := get[mo.Entity](s, c.This).Entity(), storedName(req.NewName)
		s.checkNameFree(value(entity.Parent), name, c.This)
		entity.Name = name
		if c.This.Type == "VirtualMachine" {
			c.vm().Config.Name = name
			s.summarise(c.vm())
		}
		return nil
	}
	handleTask(s, "VirtualMachine", rename)
	handleTask(s, "Folder", rename)
	handleTask(s, "", func(c *Call, req *types.MoveIntoFolder_Task) any {
		if c.This.Type == "StoragePod" {
			s.nextID()
		}
		for _, ref := range req.List {
			entity := get[mo.Entity](s, s.exact(ref))
			s.checkMove(entity, c.This)
			s.move(entity, c.This)
		}
		return nil
	})
}

var escapeSequence = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
var escapeName = strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c").Replace

func unescapeName(name string) string {
	return escapeSequence.ReplaceAllStringFunc(name, func(sequence string) string { return must(url.PathUnescape(sequence)) })
}

// storedName reads the escapes in a name, and escapes again only what is special (ManagedEntity.Rename_Task).
func storedName(name string) string {
	name = unescapeName(name)
	if name == "" || len([]rune(name)) > 80 {
		refuse(&types.InvalidName{Name: name}, "'%s' is invalid or exceeds the maximum number of characters permitted.", name)
	}
	return escapeName(name)
}

// folder returns nil for an object that is neither a folder nor a datastore cluster.
func (s *Server) folder(ref Ref) *mo.Folder {
	switch folder := s.Map.Get(ref).(type) {
	case *simulator.Folder:
		return &folder.Folder
	case *simulator.StoragePod:
		return &folder.Folder
	}
	return nil
}

func (s *Server) checkNameFree(parent Ref, name string, self Ref) {
	for _, child := range value(s.folder(parent)).ChildEntity {
		if sibling, ok := s.Map.Get(child).(mo.Entity); ok && child != self && strings.EqualFold(sibling.Entity().Name, name) {
			refuse(&types.DuplicateName{Name: name, Object: child}, "The name '%s' already exists.", name)
		}
	}
}

func (s *Server) checkHolds(folder Ref, kind string) {
	if s.Map.Get(folder) == nil {
		refuseMissing(folder)
	}
	if !slices.ContainsFunc(value(s.folder(folder)).ChildType, func(base string) bool { return isA(kind, base) }) {
		refuseUnsupported()
	}
}

func (s *Server) checkMove(entity mo.Entity, folder Ref) {
	self := entity.Reference()
	s.checkHolds(folder, self.Type)
	if name := entity.Entity().Name; name != "" {
		s.checkNameFree(folder, name, self)
	}
	for ancestor := &folder; ancestor != nil; ancestor = get[mo.Entity](s, *ancestor).Entity().Parent {
		if *ancestor == self {
			refuse(&types.InvalidFolder{Target: folder}, "A folder cannot be moved into itself.")
		}
	}
}

func (s *Server) move(entity mo.Entity, folder Ref) {
	if old := s.folder(value(entity.Entity().Parent)); old != nil {
		removeRef(&old.ChildEntity, entity.Reference())
	}
	addRef(&s.folder(folder).ChildEntity, entity.Reference())
	entity.Entity().Parent = &folder
}
