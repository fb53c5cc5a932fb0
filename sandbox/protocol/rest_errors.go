package protocol

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"

	"holdfast/sandbox/core"
)

// RESTErrorDomain gives vcsim's bare 404s a type. The API reference lists NotFound for each call that takes an id.
func RESTErrorDomain(s *core.Server) {
	typeNotFound := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		if answer.Code == http.StatusNotFound && !strings.HasPrefix(answer.Body.String(), "{") {
			core.RESTError(w, r, http.StatusNotFound, "not_found", "The object was not found.")
			return
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
	s.HandleHTTP("/rest/", typeNotFound)
	s.HandleHTTP("/api/", typeNotFound)
}
