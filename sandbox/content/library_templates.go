package content

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"

	"github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms"
	"holdfast/sandbox/vms/machine"
)

// LibraryTemplateDomain makes a deployed VM-template item a VM. vcsim makes it another template.
func LibraryTemplateDomain(s *core.Server) {
	s.HandleHTTP("/rest/vcenter/vm-template/library-items/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("action") != "deploy" {
			next.ServeHTTP(w, r)
			return
		}
		body := core.Must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		var moid string
		if !core.RESTValue(w, r, next, &moid) {
			return
		}
		var request struct{ Spec vcenter.DeployTemplate }
		core.Check(json.Unmarshal(body, &request))

		s.Lock()
		defer s.Unlock()
		defer s.Changed()
		vm := core.Get[*core.VM](s, core.Ref{Type: "VirtualMachine", Value: moid})
		id := cmp.Or(core.Value(request.Spec.Placement).ResourcePool, s.ComputeResource(*vm.Runtime.Host).ResourcePool.Value)
		vm.Config.Template = false
		// The Automation API's DeploySpec gives its description to the deployed VM.
		vm.Config.Annotation = cmp.Or(request.Spec.Description, vm.Config.Annotation)
		pool := s.Exact(core.Ref{Type: "ResourcePool", Value: id})
		applyPolicies(s, vm, request.Spec)
		vms.Place(s, vm, &pool, *vm.Runtime.Host)
		vms.Summarise(s, vm)
		core.WriteJSON(w, http.StatusOK, map[string]any{"value": moid})
	})
}

// applyPolicies: storage that is given with no policy gets its datastore's default, not the source's (the Automation
// API's VmTemplate.LibraryItems.DeploySpecVmHomeStorage and DeploySpecDiskStorage).
func applyPolicies(s *core.Server, vm *core.VM, spec vcenter.DeployTemplate) {
	policies := machine.Of(s, vm.Self).Profiles
	apply := func(key int32, storage *vcenter.DiskStorage) {
		switch {
		case storage == nil:
		case storage.StoragePolicy == nil:
			delete(policies, key)
		case storage.StoragePolicy.Type == "USE_SPECIFIED_POLICY":
			policies[key] = storage.StoragePolicy.Policy
		}
	}
	apply(machine.HomeKey, spec.VMHomeStorage)
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
		apply(disk.Key, spec.DiskStorage)
	}
}
