package core

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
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

// HandleHTTP serves every path with this prefix, except SOAP calls. next is the earlier handler, and at last vcsim's.
func (s *Server) HandleHTTP(prefix string, serve func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.restHandlers = append(s.restHandlers, restHandler{prefix, serve})
}

func (s *Server) serveREST(w http.ResponseWriter, c *Call) {
	s.Lock()
	forbidden := Attempt(c.checkAllowed)
	s.Unlock()
	if forbidden != nil {
		RESTError(w, c.HTTP, http.StatusForbidden, "unauthorized", forbidden.LocalizedMessage)
		return
	}
	var chain http.Handler = s.Model.Service.ServeMux
	for _, handler := range s.restHandlers {
		if next := chain; strings.HasPrefix(c.HTTP.URL.Path, handler.prefix) {
			chain = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.serve(w, r, next) })
		}
	}
	if crash := Attempt(func() { chain.ServeHTTP(w, c.HTTP) }); crash != nil {
		RESTError(w, c.HTTP, http.StatusInternalServerError, "internal_server_error", crash.LocalizedMessage)
	}
}

// RESTError writes an error such as "not_found" in the form of the request's prefix, /rest or /api.
func RESTError(w http.ResponseWriter, r *http.Request, status int, kind, message string) {
	messages := []any{map[string]any{"id": "sandbox." + kind, "default_message": message, "args": []string{}}}
	body := map[string]any{"error_type": strings.ToUpper(kind), "messages": messages}
	if strings.HasPrefix(r.URL.Path, "/rest/") {
		body = map[string]any{"type": "com.vmware.vapi.std.errors." + kind, "value": body}
	}
	WriteJSON(w, status, body)
}

func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// WithREST lends one of the maps in which vcsim's REST half keeps its state, such as "Session", "Category" or "Library".
// Call it without the server's lock.
func WithREST[T any](s *Server, field string, use func(T)) {
	if s.ESX {
		return
	}
	state, _ := s.Model.Service.ServeMux.Handler(&http.Request{URL: &url.URL{Path: rest.Path + "/"}})
	state.(sync.Locker).Lock()
	defer state.(sync.Locker).Unlock()
	use(reflect.ValueOf(state).Elem().FieldByName(field).Interface().(T))
}

// RESTUser is empty for a request without a valid login.
func (s *Server) RESTUser(r *http.Request) (name string) {
	id := r.Header.Get("vmware-api-session-id")
	if cookie, err := r.Cookie("vmware-api-session-id"); id == "" && err == nil {
		id = cookie.Value
	}
	WithREST(s, "Session", func(sessions map[string]*rest.Session) { name = Value(sessions[id]).User })
	return name
}

// HasRESTLogin answers 401 itself when the request has no valid login.
func (s *Server) HasRESTLogin(w http.ResponseWriter, r *http.Request) bool {
	ok := s.RESTUser(r) != ""
	if !ok {
		RESTError(w, r, http.StatusUnauthorized, "unauthenticated", "Authentication required.")
	}
	return ok
}

// RESTValue decodes the value with which next answers. If next fails, it passes that answer on and returns false.
func RESTValue(w http.ResponseWriter, r *http.Request, next http.Handler, into any) bool {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	if answer.Code != http.StatusOK {
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
		return false
	}
	if answer.Body.Len() > 0 {
		Check(json.Unmarshal(answer.Body.Bytes(), &struct{ Value any }{into}))
	}
	return true
}
