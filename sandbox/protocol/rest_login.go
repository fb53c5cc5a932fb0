package protocol

import (
	"net/http"

	"holdfast/sandbox/core"
)

// RESTLoginDomain gives /rest to vCenter from 6.0, and /api/session from 7.0.2 (VMware KB 83022).
func RESTLoginDomain(s *core.Server) {
	if s.ESX || s.Release.Before("6.0") {
		for _, prefix := range []string{"/rest", "/api"} {
			s.HandleHTTP(prefix, func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) })
		}
	}
	if s.ESX || s.Release.Before("7.0.2") {
		return
	}
	s.HandleHTTP("/api/session", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.Path = "/rest/com/vmware/cis/session"
		var answer any
		if !core.RESTValue(w, r, next, &answer) {
			return
		}
		switch r.Method {
		case http.MethodPost:
			core.WriteJSON(w, http.StatusCreated, answer)
		case http.MethodDelete:
			w.WriteHeader(http.StatusNoContent)
		default:
			core.WriteJSON(w, http.StatusOK, answer)
		}
	})
}
