package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/vcenter"
)

// sharing edits publications and subscriptions, which vcsim cannot, and keeps their passwords out of every reply.
type sharing struct {
	*Server
	turn      sync.Mutex
	passwords map[string]string // by library
}

func librarySharingDomain(s *Server) {
	l := &sharing{Server: s, passwords: map[string]string{}}
	s.handleHTTP("/rest/com/vmware/content/local-library", l.write)
	s.handleHTTP("/rest/com/vmware/content/subscribed-library", l.write)
	s.handleHTTP("/rest/vcenter/vm-template/library-items", s.keepTemplateDescription)
}

// peekJSON decodes a request's body, and leaves it to be read again.
func peekJSON(r *http.Request, into any) {
	body := must(io.ReadAll(r.Body))
	r.Body = io.NopCloser(bytes.NewReader(body))
	check(json.Unmarshal(body, into))
}

func (s *Server) withLibrary(id string, use func(*library.Library)) {
	withREST(s, "Library", func(libraries any) {
		if found, ok := restEntry(libraries, id, "Library").(*library.Library); ok {
			use(found)
		}
	})
}

func (l *sharing) write(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if r.URL.Query().Get("~action") == "probe" {
		l.probe(w, r)
		return
	}
	creating := r.Method == http.MethodPost && r.URL.RawQuery == "" && strings.HasSuffix(r.URL.Path, "-library")
	if !creating && r.Method != http.MethodPatch {
		next.ServeHTTP(w, r)
		return
	}
	if !l.hasRESTLogin(w, r) {
		return
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	var request struct {
		Create *library.Library `json:"create_spec"`
		Update *library.Library `json:"update_spec"`
	}
	peekJSON(r, &request)
	id, spec := strings.TrimPrefix(path.Base(r.URL.Path), "id:"), value(cmp.Or(request.Create, request.Update))
	var stored library.Library
	l.withLibrary(id, func(found *library.Library) { stored = *found })
	offer, source := overlaid(stored.Publication, spec.Publication), overlaid(stored.Subscription, spec.Subscription)
	password := cmp.Or(value(offer).Password, value(source).Password, l.passwords[id])

	// PublishInfo.currentPassword: needed to change the password, or to stop asking for it.
	if value(stored.Publication).AuthenticationMethod == "BASIC" && offer.CurrentPassword != l.passwords[id] &&
		(password != l.passwords[id] || offer.AuthenticationMethod != "BASIC") {
		restError(w, r, http.StatusBadRequest, "invalid_argument", "The current password is missing or wrong.")
		return
	}
	if spec.Subscription != nil && !l.admits(source, password) {
		restError(w, r, http.StatusBadRequest, "resource_inaccessible", "The published library cannot be accessed.")
		return
	}
	if !restValue(w, r, next, &id) {
		return
	}
	l.passwords[id] = password
	if offer != nil {
		offer.Password, offer.CurrentPassword, offer.PublishURL = "", "", ""
		if value(offer.Published) {
			offer.PublishURL = "https://" + l.url.Host + "/cls/vcsp/lib/" + id
		}
	}
	if source != nil {
		source.Password = ""
	}
	l.withLibrary(id, func(found *library.Library) { found.Publication, found.Subscription = offer, source })
	if creating {
		writeJSON(w, http.StatusOK, map[string]any{"value": id})
	}
}

// probe follows SubscribedLibrary.probe, which reports a failure in its result.
func (l *sharing) probe(w http.ResponseWriter, r *http.Request) {
	if !l.hasRESTLogin(w, r) {
		return
	}
	var request struct {
		Source library.Subscription `json:"subscription_info"`
	}
	peekJSON(r, &request)
	l.turn.Lock()
	defer l.turn.Unlock()
	status := "SUCCESS"
	if !l.admits(&request.Source, request.Source.Password) {
		status = "RESOURCE_NOT_FOUND"
		l.withLibrary(path.Base(request.Source.SubscriptionURL), func(found *library.Library) {
			if value(value(found.Publication).Published) {
				status = "INVALID_CREDENTIALS"
			}
		})
	}
	writeJSON(w, http.StatusOK, map[string]any{"value": map[string]any{"status": status, "error_messages": []any{}}})
}

// overlaid is a copy of stored with the fields that changes sets.
func overlaid[T any](stored, changes *T) *T {
	if stored == nil && changes == nil {
		return nil
	}
	result, given := value(stored), reflect.ValueOf(value(changes))
	for i := range given.NumField() {
		if !given.Field(i).IsZero() {
			reflect.ValueOf(&result).Elem().Field(i).Set(given.Field(i))
		}
	}
	return &result
}

// admits judges a subscription to one of this server's libraries. The sandbox contacts no other publisher.
func (l *sharing) admits(source *library.Subscription, password string) bool {
	address, err := url.Parse(source.SubscriptionURL)
	if err != nil || address.Host != l.url.Host {
		return err == nil
	}
	id := path.Base(address.Path)
	var offer library.Publication
	l.withLibrary(id, func(found *library.Library) { offer = value(found.Publication) })
	loggedIn := source.AuthenticationMethod == "BASIC" && password == l.passwords[id]
	return value(offer.Published) && (offer.AuthenticationMethod != "BASIC" || loggedIn)
}

func (s *Server) keepTemplateDescription(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if r.Method != http.MethodPost || path.Base(r.URL.Path) != "library-items" {
		next.ServeHTTP(w, r)
		return
	}
	var request struct{ Spec vcenter.Template }
	peekJSON(r, &request)
	var id string
	if !restValue(w, r, next, &id) {
		return
	}
	withREST(s, "Library", func(libraries any) {
		item := restEntry(restEntry(libraries, request.Spec.Library, "Item"), id, "Item").(*library.Item)
		item.Description = &request.Spec.Description
	})
	writeJSON(w, http.StatusOK, map[string]any{"value": id})
}
