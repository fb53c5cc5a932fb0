package inventory

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"slices"

	"holdfast/sandbox/core"
)

var associableTypes = regexp.MustCompile(`"associable_types"\s*:\s*\[[^\]]*\]`)

func TagDomain(s *core.Server) {
	// vCenter takes "urn:vim25:VirtualMachine" and answers "VirtualMachine", which the incumbent relies on.
	s.HandleHTTP("/rest/com/vmware/cis/tagging/category", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := associableTypes.ReplaceAllFunc(core.Must(io.ReadAll(r.Body)), func(list []byte) []byte {
			return bytes.ReplaceAll(list, []byte("urn:vim25:"), nil)
		})
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
	// An object without tags may be left out of a batch's answer.
	s.HandleHTTP("/rest/com/vmware/cis/tagging/tag-association", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("~action") != "list-attached-tags-on-objects" {
			next.ServeHTTP(w, r)
			return
		}
		var entries []map[string]any
		if core.RESTValue(w, r, next, &entries) {
			entries = slices.DeleteFunc(entries, func(entry map[string]any) bool { return entry["tag_ids"] == nil })
			core.WriteJSON(w, http.StatusOK, map[string]any{"value": append([]map[string]any{}, entries...)})
		}
	})
}
