package core

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
	"time"

	pbm "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/types"
)

// request is an entry of the log.
type request struct {
	Protocol      string `json:"protocol"`
	Method        string `json:"method"`
	Body          string `json:"body,omitempty"`
	Status        int    `json:"status"`
	RequestBytes  int64  `json:"requestBytes"`
	ResponseBytes int    `json:"responseBytes"`
}

// An injection makes something go wrong with the nth matching request, and with those after it up to Times.
type injection struct {
	Method, BodyIncludes string
	Nth, Times           int
	Action               struct {
		Fault, TaskFault, Message string
		Policy                    string // what a pbm:PbmFaultNoPermission names
		Status                    int
		Drop                      string // "request" or "reply"
		Hold                      string // "request", "reply", "task" or "result"
	}

	matches           int
	reached, released chan struct{}
	reach, release    func()
}

func (s *Server) addInjectionControls() {
	s.addLoadControls()
	Control(s, "requests", func(any) any { return append([]*request{}, s.requests...) })
	Control(s, "resetRequests", func(any) any {
		s.requests = nil
		return nil
	})
	Control(s, "setLatency", func(ms int) any {
		s.LatencyMs = ms
		return nil
	})
	Control(s, "inject", func(i *injection) any {
		if name := cmp.Or(i.Action.Fault, i.Action.TaskFault); name != "" {
			newFault(name)
		}
		if (i.Action.TaskFault != "" || i.holds("task") || i.holds("result")) && !strings.HasSuffix(i.Method, "_Task") {
			refuseRequest("this action needs a method whose name ends in _Task")
		}
		i.Nth, i.Times = cmp.Or(i.Nth, 1), cmp.Or(i.Times, 1)
		i.reached, i.released = make(chan struct{}), make(chan struct{})
		i.reach, i.release = sync.OnceFunc(func() { close(i.reached) }), sync.OnceFunc(func() { close(i.released) })
		s.injections = append(s.injections, i)
		return len(s.injections) - 1
	})
	Control(s, "reached", func(id int) any {
		reached := s.injections[id].reached
		s.Unlocked(func() { <-reached })
		return nil
	})
	Control(s, "release", func(id int) any {
		s.injections[id].Times = 0
		s.injections[id].release()
		return nil
	})
}

// admit logs a request, and says how long to delay it and what to do to it.
func (s *Server) admit(c *Call, entry *request, throttled bool) (latency time.Duration, chosen *injection) {
	if c.Exempt {
		return 0, nil
	}
	s.Lock()
	defer s.Unlock()
	if s.Record {
		s.requests = append(s.requests, entry)
	}
	if throttled {
		return 0, nil
	}
	for _, i := range s.injections {
		if !c.is(i.Method) || !strings.Contains(entry.Body, i.BodyIncludes) {
			continue
		}
		if i.matches++; chosen == nil && i.matches >= i.Nth && i.matches < i.Nth+i.Times {
			chosen = i
		}
	}
	if chosen != nil && chosen.Action.Hold == "" {
		chosen.reach()
	}
	return time.Duration(s.LatencyMs) * time.Millisecond, chosen
}

// is matches a SOAP method by its name, and any other request by a part of "VERB /path?query".
func (c *Call) is(method string) bool {
	return method == "" || method == c.Method || c.XML == nil && strings.Contains(c.Method, method)
}

func (i *injection) holds(stage string) bool {
	return i != nil && i.Action.Hold == stage
}

func (i *injection) wait(cancelled <-chan struct{}) {
	i.reach()
	select {
	case <-i.released:
	case <-cancelled:
	}
}

func (i *injection) fault(c *Call) *types.LocalizedMethodFault {
	name := cmp.Or(i.Action.Fault, i.Action.TaskFault)
	fault := newFault(name)
	switch fault := fault.(type) {
	case *types.ManagedObjectNotFound:
		fault.Obj = c.This
	case *pbm.PbmFaultNoPermission:
		missing := pbm.PbmFaultNoPermissionEntityPrivileges{PrivilegeIds: []string{"StorageProfile.View"}}
		if i.Action.Policy != "" {
			missing.ProfileId = &pbm.PbmProfileId{UniqueId: i.Action.Policy}
		}
		fault.MissingPrivileges = append(fault.MissingPrivileges, missing)
	case types.BaseNoPermission:
		fault.GetNoPermission().Object, fault.GetNoPermission().PrivilegeId = &c.This, defaultPrivilege
	}
	return &types.LocalizedMethodFault{Fault: fault, LocalizedMessage: cmp.Or(i.Action.Message, "Injected "+name+".")}
}

func newFault(name string) types.BaseMethodFault {
	if kind, ok := types.TypeFunc()(name); ok {
		if fault, ok := reflect.New(kind).Interface().(types.BaseMethodFault); ok {
			return fault
		}
	}
	refuseRequest("%s is not a fault of the vSphere API", name)
	return nil
}
