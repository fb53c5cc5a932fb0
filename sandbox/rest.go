package main

import (
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vapi/rest"
)

// A restHandler runs without the server's lock, because vcsim's REST half calls its SOAP half.
type restHandler struct {
	prefix string
	serve  func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

// handleHTTP serves every path with this prefix, except SOAP calls. next is the earlier handler, and at last vcsim's.
func (s *Server) handleHTTP(prefix string, serve func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.restHandlers = append(s.restHandlers, restHandler{prefix, serve})
}

func (s *Server) serveREST(w http.ResponseWriter, c *Call) {
	s.Lock()
	forbidden := attempt(c.checkAllowed)
	s.Unlock()
	if forbidden != nil {
		restError(w, c.http, http.StatusForbidden, "unauthorized", forbidden.LocalizedMessage)
		return
	}
	var chain http.Handler = s.model.Service.ServeMux
	for _, handler := range s.restHandlers {
		if next := chain; strings.HasPrefix(c.http.URL.Path, handler.prefix) {
			chain = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.serve(w, r, next) })
		}
	}
	if crash := attempt(func() { chain.ServeHTTP(w, c.http) }); crash != nil {
		restError(w, c.http, http.StatusInternalServerError, "internal_server_error", crash.LocalizedMessage)
	}
}

// restError writes an error such as "not_found" in the form of the request's prefix, /rest or /api.
func restError(w http.ResponseWriter, r *http.Request, status int, kind, message string) {
	messages := []any{map[string]any{"id": "sandbox." + kind, "default_message": message, "args": []string{}}}
	body := map[string]any{"error_type": strings.ToUpper(kind), "messages": messages}
	if strings.HasPrefix(r.URL.Path, "/rest/") {
		body = map[string]any{"type": "com.vmware.vapi.std.errors." + kind, "value": body}
	}
	writeJSON(w, status, body)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// withREST lends one of the maps in which vcsim's REST half keeps its state, such as "Session", "Category" or "Library".
// Call it without the server's lock.
func withREST[T any](s *Server, field string, use func(T)) {
	if s.ESX {
		return
	}
	state, _ := s.model.Service.ServeMux.Handler(&http.Request{URL: &url.URL{Path: rest.Path + "/"}})
	state.(sync.Locker).Lock()
	defer state.(sync.Locker).Unlock()
	use(reflect.ValueOf(state).Elem().FieldByName(field).Interface().(T))
}

// hasRESTLogin answers 401 itself when the request has no valid login.
func (s *Server) hasRESTLogin(w http.ResponseWriter, r *http.Request) (ok bool) {
	id := r.Header.Get("vmware-api-session-id")
	if cookie, err := r.Cookie("vmware-api-session-id"); id == "" && err == nil {
		id = cookie.Value
	}
	withREST(s, "Session", func(sessions map[string]*rest.Session) { ok = sessions[id] != nil })
	if !ok {
		restError(w, r, http.StatusUnauthorized, "unauthenticated", "Authentication required.")
	}
	return ok
}
