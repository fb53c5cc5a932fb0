package main

import (
	"strings"
	"testing"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
)

func TestAnOldServerLacksNewFields(t *testing.T) {
	l := newLab(t, "5.5")
	var vm mo.VirtualMachine
	core.Check(l.vm("template").Properties(ctx, l.state("template").Self, []string{"config"}, &vm))
	l.equal(vm.Config.CreateDate == nil, true)
	l.equal(vm.Config.Version, "vmx-10")
	l.equal(faultName(l.vm("template").Properties(ctx, vm.Self, []string{"guest.customizationInfo"}, &vm)), "InvalidProperty")
	l.equal(l.reconfigure("template", config{BootOptions: &types.VirtualMachineBootOptions{EfiSecureBootEnabled: types.NewBool(false)}}), "InvalidRequest")
}

func TestRetrievalIsPaged(t *testing.T) {
	l := newLab(t, "")
	l.server.RunControl("addVms", []byte("101"))
	spec := types.PropertyFilterSpec{PropSet: []types.PropertySpec{{Type: "VirtualMachine", PathSet: []string{"name"}}}}
	for _, vm := range core.All[*core.VM](l.server, "VirtualMachine") {
		spec.ObjectSet = append(spec.ObjectSet, types.ObjectSpec{Obj: vm.Self})
	}
	collector := l.client.ServiceContent.PropertyCollector
	first := core.Must(methods.RetrievePropertiesEx(ctx, l.client, &types.RetrievePropertiesEx{This: collector, SpecSet: []types.PropertyFilterSpec{spec}})).Returnval
	l.equal(len(first.Objects), 100)
	next := &types.ContinueRetrievePropertiesEx{This: collector, Token: first.Token}
	l.equal(len(core.Must(methods.ContinueRetrievePropertiesEx(ctx, l.client, next)).Returnval.Objects), 4)
	_, err := methods.ContinueRetrievePropertiesEx(ctx, l.client, next)
	l.equal(faultName(err), "InvalidArgument")
}

func TestAHeldTaskCanBeCancelled(t *testing.T) {
	l := newLab(t, "")
	id := l.server.RunControl("inject", []byte(`{"method": "CloneVM_Task", "action": {"hold": "task"}}`))
	task := core.Must(l.clone("web", types.VirtualMachineCloneSpec{}))
	l.server.RunControl("reached", id)
	core.Check(task.Cancel(ctx))
	l.equal(outcome(task, nil), "RequestCanceled")
	l.equal(l.state("web") == nil, true)
}

func TestALostReplyStillActs(t *testing.T) {
	l := newLab(t, "")
	l.server.RunControl("inject", []byte(`{"method": "MarkAsTemplate", "action": {"drop": "reply"}}`))
	l.equal(l.vm("template").MarkAsTemplate(ctx) != nil, true)
	l.equal(l.state("template").Config.Template, true)
}

func TestForbiddenAndExpiredAreToldApart(t *testing.T) {
	l := newLab(t, "")
	vm := object.NewVirtualMachine(l.client, l.state("template").Self)
	l.server.RunControl("forbid", []byte(`{"object": "vm-78"}`))
	_, err := vm.PowerState(ctx)
	l.equal(faultName(err), "NoPermission")
	l.equal(string(l.server.RunControl("sessions", nil)), `{"rest":0,"soap":1}`)
	l.server.RunControl("expireSessions", nil)
	_, err = vm.PowerState(ctx)
	l.equal(fault.Is(err, &types.NotAuthenticated{}), true)
}

func TestAdditions(t *testing.T) {
	l := newLab(t, "")
	for _, name := range []string{"addOpaqueNetwork", "addNsxPortGroup"} {
		moid := l.server.RunControl(name, []byte(`"`+name+`"`))
		l.equal(strings.Contains(string(l.server.RunControl("object", moid)), `"name":"`+name), true)
	}
	l.server.RunControl("addHostDevices", nil)
	l.equal(len(core.Must(core.Must(l.vm("template").EnvironmentBrowser(ctx)).QueryConfigTarget(ctx, nil)).Sriov), 3)
	nfs := strings.Trim(string(l.server.RunControl("addNfsDatastore", []byte(`"nfs"`))), `"`)
	l.equal(outcome(l.clone("web", types.VirtualMachineCloneSpec{Location: eagerOn(nfs)})), "")
	l.equal(diskfile.FileOf(l.disk("web")).Format, diskfile.Thin)
}
