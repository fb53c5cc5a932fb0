// Package description judges Holdfast's requests by VMware's own description of its APIs, as tools/api-description
// derives it from VMware's SDKs. Other clients are not judged: what they send is proven in production.
package description

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// Domain refuses a request that does not fit. It also remembers it, because a client may swallow the refusal.
func Domain(s *core.Server) {
	misfits := []string{}
	judge := func(r *http.Request, call string, check func() error) (misfit string) {
		if !strings.HasPrefix(r.UserAgent(), "holdfast") {
			return ""
		}
		if err := check(); err != nil {
			misfit = fmt.Sprintf("%s: %v", call, err)
			s.Lock()
			defer s.Unlock()
			misfits = append(misfits, misfit)
		}
		return misfit
	}
	for _, namespace := range []string{"vim25", "pbm", "vsan"} {
		core.Judges.In(s)[namespace] = func(c *core.Call) {
			if misfit := judge(c.HTTP, c.Method, func() error { return checkSOAP(namespace, c.XML) }); misfit != "" {
				core.Refuse(&types.InvalidRequest{}, "%s", misfit)
			}
		}
	}
	judgeREST := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if misfit := judge(r, r.Method+" "+r.URL.RequestURI(), func() error { return checkREST(r) }); misfit != "" {
			// Not 404, even for an unknown route, which could pass for an object that is gone.
			core.RESTError(w, r, http.StatusBadRequest, "invalid_request", misfit)
			return
		}
		next.ServeHTTP(w, r)
	}
	s.HandleHTTP("/rest/", judgeREST)
	s.HandleHTTP("/api/", judgeREST)
	core.Control(s, "takeMisfits", func(any) any {
		taken := misfits
		misfits = []string{}
		return taken
	})
}

// table gives the rest of each line by its first word.
func table(text string) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		lines := map[string]string{}
		for line := range strings.Lines(text) {
			name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			lines[name] = rest
		}
		return lines
	})
}

// A field is written name:type, with * after the name if it repeats, and then ? if it is optional.
type field struct {
	name, kind        string
	repeats, optional bool
}

func parseFields(words string) (fields []field) {
	for word := range strings.FieldsSeq(words) {
		var f field
		f.name, f.kind, _ = strings.Cut(word, ":")
		f.name, f.optional = strings.CutSuffix(f.name, "?")
		f.name, f.repeats = strings.CutSuffix(f.name, "*")
		fields = append(fields, f)
	}
	return fields
}
