package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
)

var associableTypes = regexp.MustCompile(`"associable_types"\s*:\s*\[[^\]]*\]`)

func tagDomain(s *Server) {
	// vCenter takes "urn:vim25:VirtualMachine" and answers "VirtualMachine", which the incumbent relies on.
	s.handleHTTP("/rest/com/vmware/cis/tagging/category", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body := associableTypes.ReplaceAllFunc(must(io.ReadAll(r.Body)), func(list []byte) []byte {
			return bytes.ReplaceAll(list, []byte("urn:vim25:"), nil)
		})
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
	// An object without tags may be left out of a batch's answer.
	s.handleHTTP("/rest/com/vmware/cis/tagging/tag-association", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("~action") != "list-attached-tags-on-objects" {
			next.ServeHTTP(w, r)
			return
		}
		var entries []map[string]any
		if restValue(w, r, next, &entries) {
			entries = slices.DeleteFunc(entries, func(entry map[string]any) bool { return entry["tag_ids"] == nil })
			writeJSON(w, http.StatusOK, map[string]any{"value": append([]map[string]any{}, entries...)})
		}
	})
}

// restValue decodes the value with which next answers. If next fails, it passes that answer on and returns false.
func restValue(w http.ResponseWriter, r *http.Request, next http.Handler, into any) bool {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	if answer.Code != http.StatusOK {
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
		return false
	}
	if answer.Body.Len() > 0 {
		check(json.Unmarshal(answer.Body.Bytes(), &struct{ Value any }{into}))
	}
	return true
}
