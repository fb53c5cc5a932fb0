package main

import (
	"cmp"
	"context"
	"testing"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

var ctx = context.Background()

type config = types.VirtualMachineConfigSpec

// lab is a sandbox and an ordinary client of it.
type lab struct {
	*testing.T
	server *core.Server
	client *vim25.Client
}

func newLab(t *testing.T, apiVersion string) lab {
	s := core.Must(core.Start(core.Options{APIVersion: cmp.Or(apiVersion, core.DefaultVersion)}, domains))
	t.Cleanup(s.Close)
	transport := soap.NewClient(s.URL, false)
	core.Check(transport.SetRootCAs(s.CertificatePath))
	transport.UserAgent = "lab"
	client := core.Must(vim25.NewClient(ctx, transport))
	core.Check(session.NewManager(client).Login(ctx, s.URL.User))
	return lab{t, s, client}
}

// outcome waits for a task, and returns the name of its fault or "".
func outcome(task *object.Task, err error) string {
	if err == nil {
		err = task.Wait(ctx)
	}
	return faultName(err)
}

func faultName(err error) (name string) {
	if err == nil {
		return ""
	}
	name = err.Error()
	fault.In(err, func(f types.BaseMethodFault, _ string, _ []types.LocalizableMessage) bool {
		name = core.TypeName(f)
		return true
	})
	return name
}

func (l lab) equal(got, want any) {
	l.Helper()
	if got != want {
		l.Fatalf("got %v, want %v", got, want)
	}
}

func (l lab) state(name string) *core.VM {
	l.server.Lock()
	defer l.server.Unlock()
	return core.DeepCopy(l.server.VMNamed(name))
}

func (l lab) vm(name string) *object.VirtualMachine {
	return object.NewVirtualMachine(l.client, l.state(name).Self)
}

func (l lab) disk(name string) *types.VirtualDisk {
	return machine.DevicesOf[*types.VirtualDisk](l.state(name).Config.Hardware.Device)[0]
}

func (l lab) clone(name string, spec types.VirtualMachineCloneSpec) (*object.Task, error) {
	return l.vm("template").Clone(ctx, object.NewFolder(l.client, *l.state("template").Parent), name, spec)
}

func (l lab) reconfigure(name string, spec config) string {
	return outcome(l.vm(name).Reconfigure(ctx, spec))
}

func change(operation, file string, device types.BaseVirtualDevice) config {
	return config{DeviceChange: []types.BaseVirtualDeviceConfigSpec{&types.VirtualDeviceConfigSpec{
		Operation: types.VirtualDeviceConfigSpecOperation(operation), FileOperation: types.VirtualDeviceConfigSpecFileOperation(file), Device: device,
	}}}
}

func newDisk(unit int32, file string) *types.VirtualDisk {
	backing := &diskfile.FlatBacking{DiskMode: "persistent", ThinProvisioned: types.NewBool(true)}
	backing.FileName = file
	return &types.VirtualDisk{CapacityInKB: 1024, VirtualDevice: types.VirtualDevice{Key: -1, ControllerKey: 202, UnitNumber: &unit, Backing: backing}}
}

func eagerOn(datastore string) types.VirtualMachineRelocateSpec {
	return types.VirtualMachineRelocateSpec{Disk: []types.VirtualMachineRelocateSpecDiskLocator{{
		DiskId: 203, Datastore: core.Ref{Type: "Datastore", Value: datastore},
		DiskBackingInfo: &diskfile.FlatBacking{DiskMode: "persistent", ThinProvisioned: types.NewBool(false), EagerlyScrub: types.NewBool(true)},
	}}}
}
