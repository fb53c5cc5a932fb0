package core

import (
	"strings"
	"sync"
)

// awkwardLimit stands for what other clients leave of a shared endpoint. VMware's "Endpoint Limits for Concurrent REST
// Requests from vCenter APIs" gives 550 connections for all of them. govmomi never repeats a request that gets HTTP 429,
// so the limit is above the ten that Terraform's default parallelism allows it.
const awkwardLimit = 16

// A load counts the requests that one API is serving.
type load struct {
	Peak    int `json:"peak"`
	Refused int `json:"refused"`

	now, limit int
}

var loads Table[string, *load]

func (s *Server) addLoadControls() {
	apis := loads.In(s)
	apis["soap"], apis["rest"] = &load{}, &load{}
	// 0 lifts the limit. The counts start afresh.
	limitRequests := func(limit int) any {
		for _, l := range apis {
			l.limit, l.Peak, l.Refused = limit, l.now, 0
		}
		return nil
	}
	if s.Awkward {
		limitRequests(awkwardLimit)
	}
	Control(s, "limitRequests", limitRequests)
	Control(s, "load", func(any) any { return map[string]load{"soap": *apis["soap"], "rest": *apis["rest"]} })
}

// enter counts a request until leave is called, or turns it away. Long polls and file transfers are not counted.
func (s *Server) enter(c *Call, entry *request) (leave func(), throttled bool) {
	if c.Exempt || entry.Protocol == "http" || strings.HasPrefix(c.Method, "WaitForUpdates") {
		return func() {}, false
	}
	s.Lock()
	defer s.Unlock()
	l := loads.In(s)["soap"]
	if entry.Protocol == "rest" {
		l = loads.In(s)["rest"]
	}
	if l.limit > 0 && l.now >= l.limit {
		l.Refused++
		return func() {}, true
	}
	l.now++
	l.Peak = max(l.Peak, l.now)
	return sync.OnceFunc(func() {
		s.Lock()
		defer s.Unlock()
		l.now--
	}), false
}
