package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"

	"github.com/vmware/govmomi/vapi/vcenter"
)

// libraryTemplateDomain makes a deployed VM-template item a VM. vcsim makes it another template.
func libraryTemplateDomain(s *Server) {
	s.handleHTTP("/rest/vcenter/vm-template/library-items/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("action") != "deploy" {
			next.ServeHTTP(w, r)
			return
		}
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		var moid string
		if !restValue(w, r, next, &moid) {
			return
		}
		var request struct{ Spec vcenter.DeployTemplate }
		check(json.Unmarshal(body, &request))

		s.Lock()
		defer s.Unlock()
		defer s.changed()
		vm := get[*VM](s, Ref{Type: "VirtualMachine", Value: moid})
		id := cmp.Or(value(request.Spec.Placement).ResourcePool, s.computeResource(*vm.Runtime.Host).ResourcePool.Value)
		vm.Config.Template = false
		// The Automation API's DeploySpec gives its description to the deployed VM.
		vm.Config.Annotation = cmp.Or(request.Spec.Description, vm.Config.Annotation)
		pool := s.exact(Ref{Type: "ResourcePool", Value: id})
		s.place(vm, &pool, *vm.Runtime.Host)
		s.summarise(vm)
		writeJSON(w, http.StatusOK, map[string]any{"value": moid})
	})
}
