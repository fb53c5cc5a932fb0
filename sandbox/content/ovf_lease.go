package content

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

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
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
	*core.Server
	count   int
	timeout int32                 // seconds
	byPath  map[string]*slot      // by the path of a device's URL
	uploads map[core.Ref][]upload // by VM
}

type slot struct {
	lease  *lease
	isDisk bool
}

func LeaseDomain(s *core.Server) {
	l := &leases{Server: s, timeout: 300, byPath: map[string]*slot{}, uploads: map[core.Ref][]upload{}}
	core.Handle(s, "", l.importVApp)
	core.Handle(s, "", func(c *core.Call, req *types.HttpNfcLeaseProgress) any {
		if req.Percent < 0 || req.Percent > 100 {
			core.RefuseArgument("percent")
		}
		if held := readyLease(c); held != nil {
			held.timer.Reset(time.Duration(held.Info.LeaseTimeout) * time.Second)
			return nil
		}
		return c.Next()
	})
	core.Handle(s, "", func(c *core.Call, _ *types.HttpNfcLeaseComplete) any {
		if held := readyLease(c); held != nil {
			held.timer.Stop()
			held.State = types.HttpNfcLeaseStateDone
			l.lock(c, held.Info.Entity, nil)
			return nil
		}
		return c.Next()
	})
	core.Handle(s, "", func(c *core.Call, _ *types.HttpNfcLeaseAbort) any {
		held, ours := c.Target().(*lease)
		if !ours {
			return c.Next()
		}
		if !l.fail(c, held, &types.RequestCanceled{}, "The task was canceled by a user.") {
			core.Refuse(&types.InvalidState{}, "The operation is not allowed in the current state.")
		}
		return nil
	})
	s.HandleHTTP("/nfc/import/", l.receive)
	core.Control(s, "setLeaseTimeout", func(seconds int32) any {
		l.timeout = seconds
		return nil
	})
	core.Control(s, "uploads", func(name string) any { return append([]upload{}, l.uploads[s.RequireVM(name).Self]...) })
}

// readyLease returns nil for vcsim's own leases, which are for exports.
func readyLease(c *core.Call) *lease {
	held, _ := c.Target().(*lease)
	if held != nil && held.State != types.HttpNfcLeaseStateReady {
		core.Refuse(&types.InvalidState{}, "The operation is not allowed in the current state.")
	}
	return held
}

func (l *leases) importVApp(c *core.Call, req *types.ImportVApp) any {
	spec, ok := req.Spec.(*types.VirtualMachineImportSpec)
	if !ok {
		core.RefuseArgument("spec")
	}
	if req.Folder != nil && c.This.Type == "VirtualApp" {
		core.RefuseArgument("folder")
	}
	hostsFor(l.Server, c.This, req.Host)
	folder := l.DatacenterOf(c.This).VmFolder
	if req.Folder != nil {
		folder = *req.Folder
	}
	l.count++
	held := &lease{timer: time.NewTimer(time.Hour)}
	held.Self = core.Ref{Type: "HttpNfcLease", Value: fmt.Sprintf("session[import]%d", l.count)}
	held.State, held.Mode = types.HttpNfcLeaseStateInitializing, "pushOrGet"
	l.Map.Put(held)
	l.Later(func() {
		if held.State != types.HttpNfcLeaseStateInitializing {
			return
		}
		fault := core.Attempt(func() {
			l.NextID()
			l.NextID()
			create := &types.CreateVM_Task{This: folder, Config: spec.ConfigSpec, Pool: c.This, Host: req.Host}
			l.grant(c, held, core.Get[*core.VM](l.Server, c.Within("CreateVM_Task", folder, create).(core.Ref)))
		})
		if fault != nil {
			l.fail(c, held, fault.Fault, fault.LocalizedMessage)
		}
	})
	return &types.ImportVAppResponse{Returnval: held.Self}
}

func (l *leases) grant(c *core.Call, held *lease, vm *core.VM) {
	info := &types.HttpNfcLeaseInfo{Lease: held.Self, Entity: vm.Self, LeaseTimeout: l.timeout}
	// A host that the client reached directly does not know its own name, and writes "*".
	host := l.URL.Host
	if l.ESX {
		host = "*"
	}
	offer := func(key func(owner string) string, isDisk bool) {
		path := fmt.Sprintf("/nfc/import/%s/%d", vm.Self.Value, len(info.DeviceUrl))
		l.byPath[path] = &slot{held, isDisk}
		info.DeviceUrl = append(info.DeviceUrl, types.HttpNfcLeaseDeviceUrl{
			Key: key(vm.Self.Value), ImportKey: key(vm.Name), Disk: &isDisk,
			Url: "https://" + host + path, SslThumbprint: soap.ThumbprintSHA1(l.Listener.Certificate()),
		})
	}
	for i, disk := range machine.DevicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
		offer(func(owner string) string { return importKey(owner, disk, i) }, true)
	}
	for i, drive := range machine.DevicesOf[*types.VirtualCdrom](vm.Config.Hardware.Device) {
		if _, ok := drive.Backing.(*types.VirtualCdromIsoBackingInfo); ok {
			offer(func(owner string) string { return importKey(owner, drive, i) }, false)
		}
	}
	offer(func(owner string) string { return "/" + owner + "/nvram" }, false)
	held.Info, held.State = info, types.HttpNfcLeaseStateReady
	l.lock(c, vm.Self, []string{"PowerOnVM_Task", "Destroy_Task", "RelocateVM_Task"})
	held.timer = time.AfterFunc(time.Duration(l.timeout)*time.Second, func() {
		l.Later(func() { l.fail(c, held, &types.Timedout{}, "Operation timed out.") })
	})
}

// fail ends a lease that is still open, and removes all that the import made (HttpNfcLease, ResourcePool.ImportVApp).
func (l *leases) fail(c *core.Call, held *lease, fault types.BaseMethodFault, message string) bool {
	if held.State == types.HttpNfcLeaseStateDone || held.State == types.HttpNfcLeaseStateError {
		return false
	}
	held.timer.Stop()
	held.State, held.Error = types.HttpNfcLeaseStateError, &types.LocalizedMethodFault{Fault: fault, LocalizedMessage: message}
	if vm, ok := l.Map.Get(core.Value(held.Info).Entity).(*simulator.VirtualMachine); ok {
		c.Within("Destroy_Task", vm.Self, &types.Destroy_Task{This: vm.Self})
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
func (l *leases) lock(c *core.Call, vm core.Ref, methods []string) {
	c.Ctx.Update(l.Map.Get(vm), []types.PropertyChange{{Name: "disabledMethod", Val: methods}})
}
