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
)

var ctx = context.Background()

type config = types.VirtualMachineConfigSpec

// lab is a sandbox and an ordinary client of it.
type lab struct {
	*testing.T
	server *Server
	client *vim25.Client
}

func newLab(t *testing.T, apiVersion string) lab {
	s := must(start(Options{APIVersion: cmp.Or(apiVersion, defaultVersion)}))
	t.Cleanup(s.close)
	transport := soap.NewClient(s.url, false)
	check(transport.SetRootCAs(s.certificatePath))
	transport.UserAgent = "lab"
	client := must(vim25.NewClient(ctx, transport))
	check(session.NewManager(client).Login(ctx, s.url.User))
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
		name = typeName(f)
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

func (l lab) state(name string) *VM {
	l.server.Lock()
	defer l.server.Unlock()
	return deepCopy(l.server.vmNamed(name))
}

func (l lab) vm(name string) *object.VirtualMachine {
	return object.NewVirtualMachine(l.client, l.state(name).Self)
}

func (l lab) disk(name string) *types.VirtualDisk {
	return devicesOf[*types.VirtualDisk](l.state(name).Config.Hardware.Device)[0]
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
	backing := &flatBacking{DiskMode: "persistent", ThinProvisioned: types.NewBool(true)}
	backing.FileName = file
	return &types.VirtualDisk{CapacityInKB: 1024, VirtualDevice: types.VirtualDevice{Key: -1, ControllerKey: 202, UnitNumber: &unit, Backing: backing}}
}

func eagerOn(datastore string) types.VirtualMachineRelocateSpec {
	return types.VirtualMachineRelocateSpec{Disk: []types.VirtualMachineRelocateSpecDiskLocator{{
		DiskId: 203, Datastore: Ref{Type: "Datastore", Value: datastore},
		DiskBackingInfo: &flatBacking{DiskMode: "persistent", ThinProvisioned: types.NewBool(false), EagerlyScrub: types.NewBool(true)},
	}}}
}
