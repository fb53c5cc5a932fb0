package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func TestTheWireNamesWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ action, spec, want string }{
		{"9.9", `<name>a</name><numCPUs>2</numCPUs>`, ""},
		{"9.9", `<numCPUs>2</numCPUs><name>a</name>`, `Unexpected element tag "name"`},
		{"9.9", `<colour>red</colour>`, `Unexpected element tag "colour"`},
		{"9.9", `<numCPUs>two</numCPUs>`, `"two" is not a valid int32`},
		{"9.9", `<deviceChange><operation>add</operation></deviceChange>`, "Required property device"},
		{"9.9", `<extraConfig><key>a</key><value>b</value></extraConfig>`, "xsi:type is missing"},
		{"6.5", `<flags><vbsEnabled>false</vbsEnabled></flags>`, `Unexpected element tag "vbsEnabled"`},
		{"6.7", `<flags><vbsEnabled>false</vbsEnabled></flags>`, ""},
	} {
		c := &Call{Server: &Server{version: parseVersion(defaultVersion)}, http: &http.Request{Header: http.Header{}}}
		c.http.Header.Set("SOAPAction", `"urn:vim25/`+test.action+`"`)
		got := value(attempt(func() {
			c.parse("vim25", `<Envelope><Body><ReconfigVM_Task xmlns="urn:vim25"><_this type="VirtualMachine">vm-1</_this><spec>`+test.spec+`</spec></ReconfigVM_Task></Body></Envelope>`)
		})).LocalizedMessage
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", test.spec, got, test.want)
		}
	}
}

func TestAnOldServerLacksNewFields(t *testing.T) {
	l := newLab(t, "5.5")
	var vm mo.VirtualMachine
	check(l.vm("template").Properties(ctx, l.state("template").Self, []string{"config"}, &vm))
	l.equal(vm.Config.CreateDate == nil, true)
	l.equal(vm.Config.Version, "vmx-10")
	l.equal(faultName(l.vm("template").Properties(ctx, vm.Self, []string{"guest.customizationInfo"}, &vm)), "InvalidProperty")
	l.equal(l.reconfigure("template", config{BootOptions: &types.VirtualMachineBootOptions{EfiSecureBootEnabled: types.NewBool(false)}}), "InvalidRequest")
	l.equal(typeSince("CustomizationCloudinitPrep"), "7.0.3.0")
}

func TestRetrievalIsPaged(t *testing.T) {
	l := newLab(t, "")
	l.server.runControl("addVms", []byte("101"))
	spec := types.PropertyFilterSpec{PropSet: []types.PropertySpec{{Type: "VirtualMachine", PathSet: []string{"name"}}}}
	for _, vm := range all[*VM](l.server, "VirtualMachine") {
		spec.ObjectSet = append(spec.ObjectSet, types.ObjectSpec{Obj: vm.Self})
	}
	collector := l.client.ServiceContent.PropertyCollector
	first := must(methods.RetrievePropertiesEx(ctx, l.client, &types.RetrievePropertiesEx{This: collector, SpecSet: []types.PropertyFilterSpec{spec}})).Returnval
	l.equal(len(first.Objects), pageSize)
	next := &types.ContinueRetrievePropertiesEx{This: collector, Token: first.Token}
	l.equal(len(must(methods.ContinueRetrievePropertiesEx(ctx, l.client, next)).Returnval.Objects), 4)
	_, err := methods.ContinueRetrievePropertiesEx(ctx, l.client, next)
	l.equal(faultName(err), "InvalidArgument")
}

func TestAHeldTaskCanBeCancelled(t *testing.T) {
	l := newLab(t, "")
	id := l.server.runControl("inject", []byte(`{"method": "CloneVM_Task", "action": {"hold": "task"}}`))
	task := must(l.clone("web", types.VirtualMachineCloneSpec{}))
	l.server.runControl("reached", id)
	check(task.Cancel(ctx))
	l.equal(outcome(task, nil), "RequestCanceled")
	l.equal(l.state("web") == nil, true)
}

func TestALostReplyStillActs(t *testing.T) {
	l := newLab(t, "")
	l.server.runControl("inject", []byte(`{"method": "MarkAsTemplate", "action": {"drop": "reply"}}`))
	l.equal(l.vm("template").MarkAsTemplate(ctx) != nil, true)
	l.equal(l.state("template").Config.Template, true)
}

func TestForbiddenAndExpiredAreToldApart(t *testing.T) {
	l := newLab(t, "")
	vm := object.NewVirtualMachine(l.client, l.state("template").Self)
	l.server.runControl("forbid", []byte(`{"object": "vm-78"}`))
	_, err := vm.PowerState(ctx)
	l.equal(faultName(err), "NoPermission")
	l.equal(string(l.server.runControl("sessions", nil)), `{"rest":0,"soap":1}`)
	l.server.runControl("expireSessions", nil)
	_, err = vm.PowerState(ctx)
	l.equal(fault.Is(err, &types.NotAuthenticated{}), true)
}

func TestAdditions(t *testing.T) {
	l := newLab(t, "")
	for _, name := range []string{"addOpaqueNetwork", "addNsxPortGroup"} {
		moid := l.server.runControl(name, []byte(`"`+name+`"`))
		l.equal(strings.Contains(string(l.server.runControl("object", moid)), `"name":"`+name), true)
	}
	l.server.runControl("addHostDevices", nil)
	l.equal(len(must(must(l.vm("template").EnvironmentBrowser(ctx)).QueryConfigTarget(ctx, nil)).Sriov), 3)
	nfs := strings.Trim(string(l.server.runControl("addNfsDatastore", []byte(`"nfs"`))), `"`)
	l.equal(outcome(l.clone("web", types.VirtualMachineCloneSpec{Location: eagerOn(nfs)})), "")
	l.equal(fileOf(l.disk("web")).format, thin)
}
