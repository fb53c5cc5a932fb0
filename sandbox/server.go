package main

import (
	"crypto/tls"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vsan"

	_ "github.com/vmware/govmomi/pbm/simulator"
	_ "github.com/vmware/govmomi/vapi/cis/tasks/simulator"
	_ "github.com/vmware/govmomi/vapi/esx/settings/simulator"
	_ "github.com/vmware/govmomi/vapi/namespace/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator"
	_ "github.com/vmware/govmomi/vapi/vcenter/consumptiondomains/simulator"
	_ "github.com/vmware/govmomi/vsan/simulator"
	_ "github.com/vmware/govmomi/vslm/simulator"
)

const (
	user     = "administrator@vsphere.local"
	password = "sandbox-Passw0rd"
)

// Ref is a managed object reference.
type Ref = types.ManagedObjectReference

// Options are the command's flags.
type Options struct {
	ESX, Plain, Record bool
	APIVersion         string
	Port, LatencyMs    int
}

// Server is vcsim behind our front. One lock covers the whole inventory, so handlers change objects directly.
type Server struct {
	Options
	sync.Mutex
	Map *simulator.Registry

	model           *simulator.Model
	listener        *simulator.Server
	url             *url.URL
	certificatePath string
	version         version

	handlers     map[string][]handler
	restHandlers []restHandler
	controls     map[string]func(args []byte) any
	current      *Call // the request that holds the lock
	change       atomic.Pointer[chan struct{}]

	cancels  map[Ref]func()
	machines map[Ref]*machine
	deltas   map[string]bool // the disk files that snapshots made
	issued   map[string]bool // UUIDs and MAC addresses, which are never handed out twice
	testState
}

func start(options Options) (*Server, error) {
	s := &Server{
		Options:  options,
		handlers: map[string][]handler{},
		controls: map[string]func([]byte) any{},
		cancels:  map[Ref]func(){},
		machines: map[Ref]*machine{},
		deltas:   map[string]bool{},
		issued:   map[string]bool{},
	}
	s.change.Store(types.New(make(chan struct{})))
	var err error
	if s.version, err = parseRelease(options.APIVersion); err != nil {
		return nil, err
	}
	if err = s.createInventory(); err != nil {
		return nil, err
	}
	if err = s.listen(); err != nil {
		s.model.Remove()
		return nil, err
	}
	if !s.Plain {
		for _, domain := range domains {
			domain(s)
		}
	}
	s.addControls()
	return s, nil
}

func (s *Server) listen() (err error) {
	certificate, pem, err := newCertificate()
	if err != nil {
		return err
	}
	s.certificatePath = filepath.Join(s.home(), "certificate.pem")
	if err = os.WriteFile(s.certificatePath, pem, 0o644); err != nil {
		return err
	}
	// vcsim panics when the port is taken.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("cannot listen on port %d: %v", s.Port, problem)
		}
	}()
	service := s.model.Service
	service.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	service.Listen = &url.URL{Host: fmt.Sprintf("127.0.0.1:%d", s.Port), User: url.UserPassword(user, password)}
	service.RegisterEndpoints = true
	s.listener = service.NewServer()
	s.url = s.listener.URL
	s.listener.Config.Handler = http.HandlerFunc(s.serveHTTP)
	s.listener.Config.ErrorLog = log.Default()

	s.Map.AddHandler(changeListener{s})
	for _, path := range []string{s.Map.Path, pbm.Path, vsan.Path} {
		if registry := service.Context.For(path).Map; registry != nil {
			registry.Handler = s.intercept
		}
	}
	return nil
}

func (s *Server) close() {
	_ = s.listener.Listener.Close()
	_ = os.RemoveAll(s.home())
}

// home is the temporary directory that holds the datastores.
func (s *Server) home() string {
	return optionValue(s.Map.OptionManager().Setting, "vcsim.home")
}

// context is for calling vcsim outside a request.
func (s *Server) context() *simulator.Context {
	return s.model.Service.Context.For(s.Map.Path)
}

// changed wakes everyone who waits for the inventory to change.
func (s *Server) changed() {
	close(*s.change.Swap(types.New(make(chan struct{}))))
}

// unlocked lets other requests run during a wait.
func (s *Server) unlocked(wait func()) {
	s.Unlock()
	defer s.Lock()
	wait()
}

// later does what a server or a guest does in the background.
func (s *Server) later(work func()) {
	time.AfterFunc(backgroundDelay, func() {
		s.Lock()
		defer s.Unlock()
		defer s.changed()
		attempt(work)
	})
}

// backgroundDelay is long enough to catch out a client that does not wait.
const backgroundDelay = 15 * time.Millisecond

// changeListener hears of the changes that vcsim makes in its own goroutines.
type changeListener struct{ s *Server }

func (l changeListener) Reference() Ref                             { return Ref{Type: "Sandbox", Value: "listener"} }
func (l changeListener) PutObject(*simulator.Context, mo.Reference) { l.s.changed() }
func (l changeListener) RemoveObject(*simulator.Context, Ref)       { l.s.changed() }
func (l changeListener) UpdateObject(*simulator.Context, mo.Reference, []types.PropertyChange) {
	l.s.changed()
}
