package privileges

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"

	"holdfast/sandbox/access"
	"holdfast/sandbox/core"
	"holdfast/sandbox/privileges/generated"
)

type need struct {
	privilege string
	on        core.Ref
}

// needs gathers what one call takes.
type needs struct {
	*core.Server
	list []need
}

// add passes over an object that does not exist, which the call's own handler refuses.
func (n *needs) add(privilege string, objects ...core.Ref) {
	for _, on := range objects {
		if it := (need{privilege, n.Exact(on)}); n.Map.Get(it.on) != nil && !slices.Contains(n.list, it) {
			n.list = append(n.list, it)
		}
	}
}

func (n *needs) addIf(condition bool, privilege string, objects ...core.Ref) {
	if condition {
		n.add(privilege, objects...)
	}
}

// addOnPaths is for the datastores of "[name] path", or of a datastore's URL.
func (n *needs) addOnPaths(privilege string, paths ...string) {
	for _, path := range paths {
		var parsed object.DatastorePath
		parsed.FromString(path)
		for _, datastore := range core.All[*simulator.Datastore](n.Server, "Datastore") {
			isNamed := datastore.Name == parsed.Datastore || strings.Contains(path, datastore.Summary.Url)
			n.addIf(isNamed, privilege, datastore.Self)
		}
	}
}

// table reads generated lines once, and groups them by their first word.
func table(text string) func() map[string][][]string {
	return sync.OnceValue(func() map[string][][]string {
		rows := map[string][][]string{}
		for line := range strings.Lines(strings.TrimSpace(text)) {
			words := strings.Fields(line)
			rows[words[0]] = append(rows[words[0]], words[1:])
		}
		return rows
	})
}

var methods, properties, operations = table(generated.Methods), table(generated.Properties), table(generated.Operations)

// ofDeclaredMethod returns false for a method of which the type information says nothing.
func (n *needs) ofDeclaredMethod(c *core.Call) bool {
	for _, word := range slices.Concat(methods()[c.Method]...) {
		if privilege, argument, ok := strings.Cut(word, "@"); ok {
			for _, named := range argumentOf(c, argument) {
				n.add(privilege, ownerOf(c.Server, named))
			}
		} else {
			n.add(privilege, ownerOf(c.Server, c.This))
		}
	}
	return methods()[c.Method] != nil
}

// argumentOf lists the objects in an argument that exist. What a view is told to drop may be gone.
func argumentOf(c *core.Call, name string) []core.Ref {
	request := reflect.Indirect(reflect.ValueOf(c.Request))
	for _, field := range core.FieldsOf(request.Type()) {
		if field.Name == name {
			return slices.DeleteFunc(refsIn(request.FieldByIndex(field.Index)), func(it core.Ref) bool { return c.Map.Get(c.Exact(it)) == nil })
		}
	}
	return nil
}

// privilegeToRead is System.Read unless another is declared. What belongs to a login, or to no entity, takes only System.View.
func privilegeToRead(s *core.Server, object, owner core.Ref, path string) string {
	name, _, _ := strings.Cut(path, ".")
	for _, row := range properties()[name] {
		if core.IsA(object.Type, row[0]) {
			return row[1]
		}
	}
	if owner != object && owner == access.RootFolder(s) {
		return view
	}
	return read
}
