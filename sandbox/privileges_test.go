package main

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

var operator = url.UserPassword("operator@vsphere.local", core.Password)

func (l lab) grant(on core.Ref, alone bool, privileges ...string) {
	l.server.RunControl("grant", core.Must(json.Marshal(map[string]any{"user": "operator", "on": on.Value, "alone": alone, "privileges": privileges})))
}

func newOperatorLab(t *testing.T) lab {
	l := newLab(t, "")
	l.grant(l.client.ServiceContent.RootFolder, true)
	core.Check(session.NewManager(l.client).Logout(ctx))
	l.equal(faultName(session.NewManager(l.client).Login(ctx, url.UserPassword(operator.Username(), "wrong"))), "InvalidLogin")
	core.Check(session.NewManager(l.client).Login(ctx, operator))
	return l
}

// missing lists the privileges for the lack of which a call was refused.
func missing(_ any, err error) string {
	var denied *types.NoPermission
	if _, ok := fault.As(err, &denied); !ok {
		return faultName(err)
	}
	var ids []string
	for _, entity := range denied.MissingPrivileges {
		ids = append(ids, entity.PrivilegeIds...)
	}
	return strings.Join(ids, " ")
}

func TestNearestPermissionDecides(t *testing.T) {
	l := newOperatorLab(t)
	vm, state := l.vm("DC0_H0_VM0"), l.state("DC0_H0_VM0")
	read := func() error { return vm.Properties(ctx, vm.Reference(), []string{"config"}, &mo.VirtualMachine{}) }
	const powerOff = "VirtualMachine.Interact.PowerOff"

	l.grant(*state.Parent, true, powerOff)
	l.equal(missing(nil, read()), "System.Read")
	l.equal(core.Must(object.NewSearchIndex(l.client).FindChild(ctx, *state.Parent, state.Name)), nil)
	l.equal(missing(vm.PowerOff(ctx)), powerOff)

	l.grant(*state.ResourcePool, false, powerOff)
	l.grant(state.Self, false)
	l.equal(read(), nil)
	l.equal(missing(vm.PowerOff(ctx)), powerOff)
	l.equal(l.state(state.Name).Runtime.PowerState, types.VirtualMachinePowerStatePoweredOn)

	l.grant(state.Self, false, powerOff)
	l.equal(outcome(vm.PowerOff(ctx)), "")
}

func TestArgumentsDecideWhatACallTakes(t *testing.T) {
	l := newOperatorLab(t)
	l.grant(l.client.ServiceContent.RootFolder, false)
	vm, state := l.vm("DC0_H0_VM0"), l.state("DC0_H0_VM0")
	l.equal(missing(vm.Reconfigure(ctx, config{MemoryMB: 64, Annotation: "x"})), "VirtualMachine.Config.Annotation VirtualMachine.Config.Memory")
	l.equal(missing(vm.Reconfigure(ctx, change("add", "create", newDisk(1, "")))), "VirtualMachine.Config.AddNewDisk Datastore.AllocateSpace")
	l.equal(missing(vm.Destroy(ctx)), "VirtualMachine.Inventory.Delete")
	l.equal(missing(vm.Relocate(ctx, types.VirtualMachineRelocateSpec{}, "")), "Resource.ColdMigrate Resource.HotMigrate")
	l.equal(missing(vm.Clone(ctx, object.NewFolder(l.client, *state.Parent), "copy", types.VirtualMachineCloneSpec{})),
		"VirtualMachine.Provisioning.Clone VirtualMachine.Inventory.CreateFromExisting Datastore.AllocateSpace")
}

func TestRESTAndFilesAreGuarded(t *testing.T) {
	l := newOperatorLab(t)
	client := rest.NewClient(l.client)
	core.Check(client.Login(ctx, operator))
	attempts := func() (created, uploaded error) {
		_, created = tags.NewManager(client).CreateCategory(ctx, &tags.Category{Name: "tier", Cardinality: "SINGLE"})
		address := l.server.URL.ResolveReference(&url.URL{Path: "/folder/a.txt", RawQuery: "dcPath=DC0&dsName=LocalDS_0"})
		address.User = nil
		return created, l.client.Upload(ctx, strings.NewReader("a"), address, &soap.Upload{Method: "PUT", ContentLength: 1})
	}
	created, uploaded := attempts()
	l.equal(strings.Contains(created.Error(), "403") && strings.Contains(uploaded.Error(), "403"), true)

	l.grant(l.client.ServiceContent.RootFolder, false, "InventoryService.Tagging.CreateCategory", "Datastore.FileManagement")
	created, uploaded = attempts()
	l.equal(created, nil)
	l.equal(uploaded, nil)
}
