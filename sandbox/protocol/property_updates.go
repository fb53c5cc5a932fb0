package protocol

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// A watch is the state of one collector. vcsim reports only the changes that its methods remember to announce;
// a watch compares each filter's result with what the client last saw, so it misses none.
type watch struct {
	filters []*filter
	version int
	last    *types.UpdateSet
	cancel  chan struct{}
}

type filter struct {
	ref  core.Ref
	spec types.PropertyFilterSpec
	seen map[core.Ref]map[string]any
}

func UpdatesDomain(s *core.Server) {
	watches := map[string]*watch{}
	owners := map[core.Ref]*watch{}
	watchOf := func(c *core.Call) *watch {
		if watches[collectorKey(c)] == nil {
			watches[collectorKey(c)] = &watch{cancel: make(chan struct{})}
		}
		return watches[collectorKey(c)]
	}

	core.Handle(s, "", func(c *core.Call, req *types.CreateFilter) any {
		retrieve(c, req.Spec)
		// An object that is deleted from now on leaves the filter, and is no error.
		req.Spec.ReportMissingObjectsInResults = types.NewBool(true)
		ref, w := c.Ctx.Session.Put(&mo.PropertyFilter{Spec: req.Spec}).Reference(), watchOf(c)
		w.filters = append(w.filters, &filter{ref, req.Spec, map[core.Ref]map[string]any{}})
		owners[ref] = w
		return &types.CreateFilterResponse{Returnval: ref}
	})
	core.Handle(s, "", func(c *core.Call, _ *types.DestroyPropertyFilter) any {
		w := owners[c.This]
		w.filters = slices.DeleteFunc(w.filters, func(f *filter) bool { return f.ref == c.This })
		delete(owners, c.This)
		c.Ctx.Session.Remove(c.Ctx, c.This)
		return nil
	})
	core.Handle(s, "", func(c *core.Call, _ *types.DestroyPropertyCollector) any {
		watchOf(c).interrupt()
		delete(watches, collectorKey(c))
		return c.Next()
	})
	core.Handle(s, "", func(c *core.Call, _ *types.CancelWaitForUpdates) any {
		watchOf(c).interrupt()
		return nil
	})
	core.Handle(s, "", func(c *core.Call, req *types.WaitForUpdatesEx) any {
		return &types.WaitForUpdatesExResponse{Returnval: watchOf(c).wait(c, req.Version, core.Value(req.Options))}
	})
	core.Handle(s, "", func(c *core.Call, req *types.WaitForUpdates) any {
		return &types.WaitForUpdatesResponse{Returnval: *watchOf(c).wait(c, req.Version, types.WaitOptions{})}
	})
}

func (w *watch) interrupt() {
	close(w.cancel)
	w.cancel = make(chan struct{})
}

func (w *watch) wait(c *core.Call, version string, options types.WaitOptions) *types.UpdateSet {
	switch {
	case version == "":
		for _, f := range w.filters {
			clear(f.seen)
		}
	case version == strconv.Itoa(w.version):
	case version == strconv.Itoa(w.version-1) && w.last != nil:
		return w.last // the client lost the last reply (UpdateSet)
	default:
		core.Refuse(&types.InvalidCollectorVersion{}, "The collector version is not valid.")
	}
	var timeout <-chan time.Time
	if options.MaxWaitSeconds != nil {
		timeout = time.After(time.Duration(*options.MaxWaitSeconds) * time.Second)
	}
	for cancel, timedOut := w.cancel, false; !timedOut; {
		change := *c.Change.Load()
		if c.Expired[c.Ctx.Session.Key] {
			core.Refuse(&types.NotAuthenticated{}, "The session is not authenticated.")
		}
		if set := w.collect(c, min(cmp.Or(int(options.MaxObjectUpdates), pageSize), pageSize)); set != nil {
			return set
		}
		c.Unlocked(func() {
			select {
			case <-change:
			case <-timeout:
				timedOut = true
			case <-cancel:
				core.Refuse(&types.RequestCanceled{}, "The request was canceled.")
			case <-c.HTTP.Context().Done():
				core.Refuse(&types.RequestCanceled{}, "The client went away.")
			}
		})
	}
	return nil
}

func (w *watch) collect(c *core.Call, room int) *types.UpdateSet {
	set := &types.UpdateSet{}
	for _, f := range w.filters {
		updates := f.changes(c)
		if len(updates) > room {
			updates, set.Truncated = updates[:room], types.NewBool(true)
		}
		room -= len(updates)
		f.remember(updates)
		if len(updates) > 0 {
			set.FilterSet = append(set.FilterSet, types.PropertyFilterUpdate{Filter: f.ref, ObjectSet: updates})
		}
	}
	if len(set.FilterSet) == 0 {
		return nil
	}
	w.version++
	set.Version, w.last = strconv.Itoa(w.version), set
	return set
}

func (f *filter) changes(c *core.Call) (updates []types.ObjectUpdate) {
	gone := maps.Clone(f.seen)
	for _, object := range retrieve(c, f.spec) {
		delete(gone, object.Obj)
		before, known := f.seen[object.Obj]
		now := map[string]any{}
		for name := range before {
			now[name] = nil
		}
		for _, property := range object.PropSet {
			now[property.Name] = property.Val
		}
		update := types.ObjectUpdate{Kind: types.ObjectUpdateKindModify, Obj: object.Obj}
		for _, name := range slices.Sorted(maps.Keys(now)) {
			if !reflect.DeepEqual(before[name], now[name]) {
				update.ChangeSet = append(update.ChangeSet, types.PropertyChange{Name: name, Op: types.PropertyChangeOpAssign, Val: now[name]})
			}
		}
		if !known {
			update.Kind, update.MissingSet = types.ObjectUpdateKindEnter, object.MissingSet
		}
		if !known || len(update.ChangeSet) > 0 {
			updates = append(updates, update)
		}
	}
	for ref := range gone {
		updates = append(updates, types.ObjectUpdate{Kind: types.ObjectUpdateKindLeave, Obj: ref})
	}
	return updates
}

func (f *filter) remember(updates []types.ObjectUpdate) {
	for _, update := range updates {
		switch update.Kind {
		case types.ObjectUpdateKindEnter:
			f.seen[update.Obj] = map[string]any{}
		case types.ObjectUpdateKindLeave:
			delete(f.seen, update.Obj)
		}
		for _, change := range update.ChangeSet {
			f.seen[update.Obj][change.Name] = change.Val
		}
	}
}
