package main

import "net/http"

// restLoginDomain gives /rest to vCenter from 6.0, and /api/session from 7.0.2 (VMware KB 83022).
func restLoginDomain(s *Server) {
	if s.ESX || s.version.before("6.0") {
		for _, prefix := range []string{"/rest", "/api"} {
			s.handleHTTP(prefix, func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) })
		}
	}
	if s.ESX || s.version.before("7.0.2") {
		return
	}
	s.handleHTTP("/api/session", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.Path = "/rest/com/vmware/cis/session"
		var answer any
		if !restValue(w, r, next, &answer) {
			return
		}
		switch r.Method {
		case http.MethodPost:
			writeJSON(w, http.StatusCreated, answer)
		case http.MethodDelete:
			w.WriteHeader(http.StatusNoContent)
		default:
			writeJSON(w, http.StatusOK, answer)
		}
	})
}
