package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// testState is what tests have asked for, and what they can ask about.
type testState struct {
	requests   []*request
	injections []*injection
	bans       []ban
	expired    map[string]bool
	guests     map[string]guestBehaviour // by VM name, or "*"
}

// control adds an operation that tests can call. It runs under the server's lock.
func control[A any](s *Server, name string, run func(args A) any) {
	s.controls[name] = func(encoded []byte) any {
		var args A
		if len(encoded) > 0 {
			decoder := json.NewDecoder(bytes.NewReader(encoded))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&args); err != nil {
				refuseRequest("%s: %v", name, err)
			}
		}
		return run(args)
	}
}

// serveControls reads lines of {id, name, args} and writes lines of {id, result} or {id, error}.
func (s *Server) serveControls(in io.Reader, out io.Writer) {
	var writing sync.Mutex
	for decoder := json.NewDecoder(bufio.NewReader(in)); ; {
		var command struct {
			ID   int
			Name string
			Args json.RawMessage
		}
		if decoder.Decode(&command) != nil {
			return
		}
		go func() {
			answer := map[string]any{"id": command.ID}
			if fault := attempt(func() { answer["result"] = s.runControl(command.Name, command.Args) }); fault != nil {
				answer["error"] = fault.LocalizedMessage
			}
			writing.Lock()
			defer writing.Unlock()
			_ = json.NewEncoder(out).Encode(answer)
		}()
	}
}

func (s *Server) runControl(name string, args []byte) json.RawMessage {
	s.Lock()
	defer s.Unlock()
	defer s.changed()
	if s.controls[name] == nil {
		refuseRequest("this sandbox has no control named %s", name)
	}
	return must(json.Marshal(s.controls[name](args)))
}

func (s *Server) addControls() {
	s.expired = map[string]bool{}
	handle(s, "", cancelTask)
	s.addInjectionControls()
	s.addBanControls()

	control(s, "vm", func(name string) any {
		if vm := s.vmNamed(name); vm != nil {
			return encodeObject(vm)
		}
		return nil
	})
	control(s, "object", func(moid string) any {
		for _, object := range s.Map.AllReference("") {
			if object.Reference().Value == moid {
				return encodeObject(object)
			}
		}
		return nil
	})
	control(s, "vms", func(any) any {
		names := []string{}
		for _, vm := range all[*VM](s, "VirtualMachine") {
			names = append(names, vm.Name)
		}
		return names
	})
	control(s, "files", func(datastore string) any {
		names := []string{}
		check(fs.WalkDir(os.DirFS(s.datastoreNamed(datastore).Summary.Url), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return err
		}))
		return names
	})
	control(s, "powerHistory", func(name string) any {
		vm := s.vmNamed(name)
		if vm == nil {
			refuseRequest("no VM is named %s", name)
		}
		return append([]string{}, s.machine(vm.Self).power...)
	})
	control(s, "sessions", func(any) any {
		counts := map[string]int{"soap": len(s.logins()), "rest": 0}
		s.unlocked(func() {
			withREST(s, "Session", func(sessions map[string]*rest.Session) { counts["rest"] = len(sessions) })
		})
		return counts
	})
	control(s, "expireSessions", func(any) any {
		keys := s.logins()
		for _, key := range keys {
			s.expired[key] = true
		}
		unwrap(s.Map.SessionManager().TerminateSession(s.context(), &types.TerminateSession{SessionId: keys}))
		s.unlocked(func() { withREST(s, "Session", func(sessions map[string]*rest.Session) { clear(sessions) }) })
		return nil
	})
}

func (s *Server) logins() (keys []string) {
	for _, session := range s.context().Session.Get(s.Map.SessionManager().Self).(*simulator.SessionManager).SessionList {
		if !isExempt(session.UserAgent) {
			keys = append(keys, session.Key)
		}
	}
	return keys
}

// vmNamed returns the newest VM of that name, or nil.
func (s *Server) vmNamed(name string) (found *VM) {
	for _, vm := range all[*VM](s, "VirtualMachine") {
		if vm.Name == name {
			found = vm
		}
	}
	return found
}

func (s *Server) datastoreNamed(name string) *simulator.Datastore {
	for _, datastore := range all[*simulator.Datastore](s, "Datastore") {
		if datastore.Name == name {
			return datastore
		}
	}
	refuse(&types.InvalidDatastore{Name: name}, "Invalid datastore '%s'.", name)
	return nil
}

func encodeObject(object mo.Reference) json.RawMessage {
	var encoded bytes.Buffer
	check(types.NewJSONEncoder(&encoded).Encode(managed(object)))
	return encoded.Bytes()
}
