package core

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/vim25/types"
	"github.com/vmware/govmomi/vsan"
)

// namespaces maps each SOAP endpoint to its XML namespace.
var namespaces = map[string]string{"/sdk": "vim25", "/sdk/vimService": "vim25", pbm.Path: "pbm", vsan.Path: "vsan"}

// serveHTTP is in front of everything: it logs, delays, injects and checks, then lets vcsim answer.
func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	c := &Call{Server: s, HTTP: r, Exempt: isExempt(r.UserAgent()), Method: r.Method + " " + r.URL.RequestURI()}
	entry := &request{Protocol: "http", RequestBytes: max(r.ContentLength, 0)}
	namespace := namespaces[r.URL.Path]
	isSOAP := namespace != "" && r.Method == http.MethodPost
	if isSOAP || isREST(r) && r.Method != http.MethodPut || strings.Contains(r.Header.Get("Content-Type"), "json") {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		entry.Body, entry.RequestBytes = string(body), int64(len(body))
	}
	var malformed *types.LocalizedMethodFault
	if isSOAP {
		entry.Protocol = strings.Replace(namespace, "vim25", "soap", 1)
		malformed = Attempt(func() { c.parse(namespace, entry.Body) })
	} else if isREST(r) {
		entry.Protocol = "rest"
	}
	entry.Method = c.Method

	leave, throttled := s.enter(c, entry)
	defer leave()
	latency, injected := s.admit(c, entry, throttled)
	time.Sleep(latency)
	if injected.holds("request") {
		injected.wait(nil)
	}
	out := httptest.NewRecorder()
	if isSOAP {
		out.Header().Set("Content-Type", "text/xml; charset=utf-8")
	}
	switch action := Value(injected).Action; {
	case throttled:
		http.Error(out, http.StatusText(http.StatusTooManyRequests), http.StatusTooManyRequests)
	case action.Drop == "request":
		panic(http.ErrAbortHandler)
	case action.Status != 0:
		http.Error(out, http.StatusText(action.Status), action.Status)
	case action.Fault != "":
		WriteFault(out, injected.fault(c))
	case malformed != nil:
		WriteFault(out, malformed)
	case isSOAP:
		if action.TaskFault != "" || injected.holds("task") || injected.holds("result") {
			c.injected = injected
		}
		s.serveSOAP(out, c)
	default:
		s.serveREST(out, c)
	}
	if injected.holds("reply") {
		injected.wait(nil)
	}
	if Value(injected).Action.Drop == "reply" {
		panic(http.ErrAbortHandler)
	}
	if !s.Plain && entry.Protocol != "http" && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		compress(out)
	}
	s.Lock()
	entry.Status, entry.ResponseBytes = out.Code, out.Body.Len()
	s.Unlock()
	leave() // before the reply, upon which the client sends its next request
	maps.Copy(w.Header(), out.Header())
	w.WriteHeader(out.Code)
	_, _ = out.Body.WriteTo(w)
}

func (s *Server) serveSOAP(w http.ResponseWriter, c *Call) {
	s.Lock()
	defer s.Unlock()
	s.current = c
	s.Model.Service.ServeMux.ServeHTTP(w, c.HTTP)
}

func isREST(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/rest/") || strings.HasPrefix(r.URL.Path, "/api/")
}

// isExempt knows govc, with which tests act as another user, and the calls that vcsim's REST half makes to its SOAP half.
func isExempt(userAgent string) bool {
	return strings.HasPrefix(userAgent, "govc/") || strings.HasPrefix(userAgent, filepath.Base(os.Args[0]))
}

func compress(out *httptest.ResponseRecorder) {
	if out.Body.Len() == 0 {
		return
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	Must(out.Body.WriteTo(writer))
	Check(writer.Close())
	out.Body = &packed
	out.Header().Set("Content-Encoding", "gzip")
	out.Header().Del("Content-Length")
}
