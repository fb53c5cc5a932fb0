package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

type lease struct {
	mo.HttpNfcLease
	timer *time.Timer
}

// upload is what tests can learn of a file sent under a lease. Its bytes are not kept.
type upload struct {
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	Cookie bool   `json:"cookie"`
}

type leases struct {
	*Server
	count   int
	timeout int32            // seconds
	byPath  map[string]*slot // by the path of a device's URL
	uploads map[Ref][]upload // by VM
}

type slot struct {
	lease  *lease
	isDisk bool
}

func leaseDomain(s *Server) {
	l := &leases{Server: s, timeout: 300, byPath: map[string]*slot{}, uploads: map[Ref][]upload{}}
	handle(s, "", l.importVApp)
	handle(s, "", func(c *Call, req *types.HttpNfcLeaseProgress) any {
		if req.Percent < 0 || req.Percent > 100 {
			refuseArgument("percent")
		}
		if held := readyLease(c); held != nil {
			held.timer.Reset(time.Duration(held.Info.LeaseTimeout) * time.Second)
			return nil
		}
		return c.Next()
	})
	handle(s, "", func(c *Call, _ *types.HttpNfcLeaseComplete) any {
		if held := readyLease(c); held != nil {
			held.timer.Stop()
			held.State = types.HttpNfcLeaseStateDone
			l.lock(c, held.Info.Entity, nil)
			return nil
		}
		return c.Next()
	})
	handle(s, "", func(c *Call, _ *types.HttpNfcLeaseAbort) any {
		held, ours := c.target().(*lease)
		if !ours {
			return c.Next()
		}
		if !l.fail(c, held, &types.RequestCanceled{}, "The task was canceled by a user.") {
			refuse(&types.InvalidState{}, "The operation is not allowed in the current state.")
		}
		return nil
	})
	s.handleHTTP("/nfc/import/", l.receive)
	control(s, "setLeaseTimeout", func(seconds int32) any {
		l.timeout = seconds
		return nil
	})
	control(s, "uploads", func(name string) any { return append([]upload{}, l.uploads[s.requireVM(name).Self]...) })
}

func (s *Server) requireVM(name string) *VM {
	vm := s.vmNamed(name)
	if vm == nil {
		refuseRequest("no VM is named %s", name)
	}
	return vm
}

// readyLease returns nil for vcsim's own leases, which are for exports.
func readyLease(c *Call) *lease {
	held, _ := c.target().(*lease)
	if held != nil && held.State != types.HttpNfcLeaseStateReady {
		refuse(&types.InvalidState{}, "The operation is not allowed in the current state.")
	}
	return held
}

// within runs another task's work as part of this call, so that the same rules apply to it.
func (c *Call) within(method string, this Ref, request any) any {
	inner := *c
	inner.Method, inner.This, inner.Request, inner.pending, inner.XML = method, this, request, c.handlers[method], &element{}
	return inner.nextInline()
}

func (l *leases) importVApp(c *Call, req *types.ImportVApp) any {
	spec, ok := req.Spec.(*types.VirtualMachineImportSpec)
	if !ok {
		refuseArgument("spec")
	}
	if req.Folder != nil && c.This.Type == "VirtualApp" {
		refuseArgument("folder")
	}
	l.hostsFor(c.This, req.Host)
	folder := l.datacenterOf(c.This).VmFolder
	if req.Folder != nil {
		folder = *req.Folder
	}
	l.count++
	held := &lease{timer: time.NewTimer(time.Hour)}
	held.Self = Ref{Type: "HttpNfcLease", Value: fmt.Sprintf("session[import]%d", l.count)}
	held.State, held.Mode = types.HttpNfcLeaseStateInitializing, "pushOrGet"
	l.Map.Put(held)
	l.later(func() {
		if held.State != types.HttpNfcLeaseStateInitializing {
			return
		}
		fault := attempt(func() {
			l.nextID()
			l.nextID()
			create := &types.CreateVM_Task{This: folder, Config: spec.ConfigSpec, Pool: c.This, Host: req.Host}
			l.grant(c, held, get[*VM](l.Server, c.within("CreateVM_Task", folder, create).(Ref)))
		})
		if fault != nil {
			l.fail(c, held, fault.Fault, fault.LocalizedMessage)
		}
	})
	return &types.ImportVAppResponse{Returnval: held.Self}
}

func (l *leases) grant(c *Call, held *lease, vm *VM) {
	info := &types.HttpNfcLeaseInfo{Lease: held.Self, Entity: vm.Self, LeaseTimeout: l.timeout}
	// A host that the client reached directly does not know its own name, and writes "*".
	host := l.url.Host
	if l.ESX {
		host = "*"
	}
	offer := func(key func(owner string) string, isDisk bool) {
		path := fmt.Sprintf("/nfc/import/%s/%d", vm.Self.Value, len(info.DeviceUrl))
		l.byPath[path] = &slot{held, isDisk}
		info.DeviceUrl = append(info.DeviceUrl, types.HttpNfcLeaseDeviceUrl{
			Key: key(vm.Self.Value), ImportKey: key(vm.Name), Disk: &isDisk,
			Url: "https://" + host + path, SslThumbprint: soap.ThumbprintSHA1(l.listener.Certificate()),
		})
	}
	for i, disk := range devicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
		offer(func(owner string) string { return importKey(owner, disk, i) }, true)
	}
	for i, drive := range devicesOf[*types.VirtualCdrom](vm.Config.Hardware.Device) {
		if _, ok := drive.Backing.(*types.VirtualCdromIsoBackingInfo); ok {
			offer(func(owner string) string { return importKey(owner, drive, i) }, false)
		}
	}
	offer(func(owner string) string { return "/" + owner + "/nvram" }, false)
	held.Info, held.State = info, types.HttpNfcLeaseStateReady
	l.lock(c, vm.Self, []string{"PowerOnVM_Task", "Destroy_Task", "RelocateVM_Task"})
	held.timer = time.AfterFunc(time.Duration(l.timeout)*time.Second, func() {
		l.later(func() { l.fail(c, held, &types.Timedout{}, "Operation timed out.") })
	})
}

// fail ends a lease that is still open, and removes all that the import made (HttpNfcLease, ResourcePool.ImportVApp).
func (l *leases) fail(c *Call, held *lease, fault types.BaseMethodFault, message string) bool {
	if held.State == types.HttpNfcLeaseStateDone || held.State == types.HttpNfcLeaseStateError {
		return false
	}
	held.timer.Stop()
	held.State, held.Error = types.HttpNfcLeaseStateError, &types.LocalizedMethodFault{Fault: fault, LocalizedMessage: message}
	if vm, ok := l.Map.Get(value(held.Info).Entity).(*simulator.VirtualMachine); ok {
		c.within("Destroy_Task", vm.Self, &types.Destroy_Task{This: vm.Self})
	}
	return true
}

// receive takes a disk as a POST of a stream-optimized VMDK, and any other file as a PUT.
func (l *leases) receive(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	l.Lock()
	target := l.byPath[r.URL.Path]
	open := target != nil && target.lease.State == types.HttpNfcLeaseStateReady
	l.Unlock()
	if !open {
		http.NotFound(w, r)
		return
	}
	body := bufio.NewReaderSize(r.Body, 1<<18)
	magic, _ := body.Peek(4)
	if target.isDisk && r.Method == http.MethodPost && string(magic) != "KDMV" {
		http.Error(w, "Not a supported disk format (sparse VMDK version too old)", http.StatusInternalServerError)
		return
	}
	if r.Method != map[bool]string{true: http.MethodPost, false: http.MethodPut}[target.isDisk] {
		http.Error(w, "Cannot "+r.Method+" this file.", http.StatusForbidden)
		return
	}
	digest := sha256.New()
	size, err := io.Copy(digest, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	l.Lock()
	defer l.Unlock()
	vm := target.lease.Info.Entity
	l.uploads[vm] = append(l.uploads[vm], upload{size, hex.EncodeToString(digest.Sum(nil)), r.Header.Get("Cookie") != ""})
}

// lock lists the operations that are blocked while a lease is held (HttpNfcLease).
func (l *leases) lock(c *Call, vm Ref, methods []string) {
	c.Ctx.Update(l.Map.Get(vm), []types.PropertyChange{{Name: "disabledMethod", Val: methods}})
}
