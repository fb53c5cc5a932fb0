package main

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

// pageSize applies even when the client sets no maxObjects (RetrieveOptions).
const pageSize = 100

func collectorDomain(s *Server) {
	type remainder struct {
		objects []types.ObjectContent
		size    int
	}
	// A token works once, on the same collector and login (RetrieveResult).
	remainders := map[string]remainder{}
	page := func(c *Call, rest remainder) *types.RetrieveResult {
		if len(rest.objects) <= rest.size {
			return &types.RetrieveResult{Objects: rest.objects}
		}
		token := uuid.NewString()
		remainders[c.collectorKey()+token] = remainder{rest.objects[rest.size:], rest.size}
		return &types.RetrieveResult{Token: token, Objects: rest.objects[:rest.size]}
	}
	take := func(c *Call, token string) remainder {
		rest, ok := remainders[c.collectorKey()+token]
		if !ok {
			refuseArgument("token")
		}
		delete(remainders, c.collectorKey()+token)
		return rest
	}

	handle(s, "", func(c *Call, req *types.RetrievePropertiesEx) any {
		if c.XML.find("options", "maxObjects") != nil && req.Options.MaxObjects <= 0 {
			refuseArgument("maxObjects")
		}
		objects := c.retrieve(req.SpecSet...)
		if len(objects) == 0 {
			return nil
		}
		size := min(cmp.Or(int(req.Options.MaxObjects), pageSize), pageSize)
		return &types.RetrievePropertiesExResponse{Returnval: page(c, remainder{objects, size})}
	})
	handle(s, "", func(c *Call, req *types.ContinueRetrievePropertiesEx) any {
		return &types.ContinueRetrievePropertiesExResponse{Returnval: *page(c, take(c, req.Token))}
	})
	handle(s, "", func(c *Call, req *types.CancelRetrievePropertiesEx) any {
		take(c, req.Token)
		return nil
	})
	handle(s, "", func(c *Call, req *types.RetrieveProperties) any {
		return &types.RetrievePropertiesResponse{Returnval: c.retrieve(req.SpecSet...)}
	})
	// vcsim's upkeep of a view misses moves and repeats entries, so retrieve lists the view afresh instead.
	handle(s, "", func(c *Call, req *types.CreateContainerView) any {
		req.Container = s.exact(req.Container)
		response := c.Next().(*types.CreateContainerViewResponse)
		s.Map.RemoveHandler(c.Ctx.Session.Get(response.Returnval).(*simulator.ContainerView))
		return response
	})
}

func (c *Call) collectorKey() string {
	return c.Ctx.Session.Key + c.This.Value
}

// retrieve returns copies of the properties, sorted by name as a real server sorts them.
func (c *Call) retrieve(specs ...types.PropertyFilterSpec) []types.ObjectContent {
	for _, spec := range specs {
		for _, properties := range spec.PropSet {
			c.checkPaths(properties)
		}
		for i := range spec.ObjectSet {
			ref := &spec.ObjectSet[i].Obj
			*ref = c.exact(*ref)
			if view, ok := c.Ctx.Session.Get(*ref).(*simulator.ContainerView); ok {
				c.refreshView(view)
			}
		}
	}
	request := &types.RetrieveProperties{SpecSet: specs}
	objects := unwrap(new(simulator.PropertyCollector).RetrieveProperties(c.Ctx, request)).(*types.RetrievePropertiesResponse).Returnval
	for i := range objects {
		object := &objects[i]
		object.PropSet = slices.DeleteFunc(object.PropSet, func(property types.DynamicProperty) bool {
			return !c.Version.hasPath(object.Obj.Type, property.Name)
		})
		slices.SortFunc(object.PropSet, func(a, b types.DynamicProperty) int { return cmp.Compare(a.Name, b.Name) })
		c.Version.prune(reflect.ValueOf(object))
		hidePasswords(object)
	}
	return c.withhold(objects, specs)
}

func (c *Call) refreshView(view *simulator.ContainerView) {
	if c.Map.Get(view.Container) == nil {
		view.View = nil
		return
	}
	request := &types.CreateContainerView{Container: view.Container, Type: view.Type, Recursive: view.Recursive}
	ref := unwrap(c.Map.ViewManager().CreateContainerView(c.Ctx, request)).(*types.CreateContainerViewResponse).Returnval
	fresh := c.Ctx.Session.Get(ref).(*simulator.ContainerView)
	view.View = fresh.View
	fresh.DestroyView(c.Ctx, &types.DestroyView{This: ref})
}

// checkPaths fails the whole call for one unknown path (PropertyCollector.RetrievePropertiesEx).
func (c *Call) checkPaths(spec types.PropertySpec) {
	if managedTypes[spec.Type] == nil {
		refuse(&types.InvalidType{Argument: spec.Type}, "The type %s does not exist.", spec.Type)
	}
	for _, path := range spec.PathSet {
		if !c.exempt && !c.Version.hasPath(spec.Type, path) {
			refuse(&types.InvalidProperty{Name: path}, "The property %s of %s does not exist.", path, spec.Type)
		}
	}
}

// hasPath follows declared types only: a field of a subtype cannot be named.
func (v version) hasPath(managedType, path string) bool {
	kind := managedTypes[managedType]
	if kind == nil {
		return true
	}
	path, _, _ = strings.Cut(path, "[")
	for name := range strings.SplitSeq(path, ".") {
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if kind.Kind() == reflect.Interface {
			kind, _ = types.TypeFunc()(kind.Name())
		}
		if kind == nil || kind.Kind() != reflect.Struct {
			return false
		}
		fields := fieldsOf(kind)
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 || v.before(fields[i].since) {
			return false
		}
		kind = fields[i].kind
	}
	return true
}
