package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/vmware/govmomi/vapi/tags"
)

// An update leaves a description alone only if it is unset (Tag.UpdateSpec, Category.UpdateSpec). vcsim also
// ignores an empty one.
func tagDescriptionDomain(s *Server) {
	s.handleHTTP("/rest/com/vmware/cis/tagging/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		var update struct {
			Spec struct{ Description *string } `json:"update_spec"`
		}
		if r.Method != http.MethodPatch || json.Unmarshal(body, &update) != nil || update.Spec.Description == nil {
			next.ServeHTTP(w, r)
			return
		}
		if !restValue(w, r, next, nil) {
			return
		}
		_, id, _ := strings.Cut(r.URL.Path, "/id:")
		withREST(s, "Tag", func(all map[string]*tags.Tag) {
			if tag := all[id]; tag != nil {
				tag.Description = *update.Spec.Description
			}
		})
		withREST(s, "Category", func(all map[string]*tags.Category) {
			if category := all[id]; category != nil {
				category.Description = *update.Spec.Description
			}
		})
	})
}
