package inventory

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/vmware/govmomi/vapi/tags"

	"holdfast/sandbox/core"
)

// An update leaves a description alone only if it is unset (Tag.UpdateSpec, Category.UpdateSpec). vcsim also
// ignores an empty one.
func TagDescriptionDomain(s *core.Server) {
	s.HandleHTTP("/rest/com/vmware/cis/tagging/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := core.Must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		var update struct {
			Spec struct{ Description *string } `json:"update_spec"`
		}
		if r.Method != http.MethodPatch || json.Unmarshal(body, &update) != nil || update.Spec.Description == nil {
			next.ServeHTTP(w, r)
			return
		}
		if !core.RESTValue(w, r, next, nil) {
			return
		}
		_, id, _ := strings.Cut(r.URL.Path, "/id:")
		core.WithREST(s, "Tag", func(all map[string]*tags.Tag) {
			if tag := all[id]; tag != nil {
				tag.Description = *update.Spec.Description
			}
		})
		core.WithREST(s, "Category", func(all map[string]*tags.Category) {
			if category := all[id]; category != nil {
				category.Description = *update.Spec.Description
			}
		})
	})
}
