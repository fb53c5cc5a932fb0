package main

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// environmentDomain makes the server's account of itself fit its release.
func environmentDomain(s *Server) {
	s.handleHTTP("/sdk/vimServiceVersions.xml", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		ids := releases[slices.Index(releases, s.version.id()):]
		w.Header().Set("Content-Type", "text/xml")
		fmt.Fprintf(w, `<?xml version="1.0" encoding="UTF-8" ?><namespaces version="1.0"><namespace><name>urn:vim25</name>`+
			`<version>%s</version><priorVersions><version>%s</version></priorVersions></namespace></namespaces>`,
			ids[0], strings.Join(ids[1:], "</version><version>"))
	})
	describe := func(c *Call, shared *types.VirtualMachineConfigOption, key string) *types.VirtualMachineConfigOption {
		option := deepCopy(shared)
		option.Version = cmp.Or(key, s.defaultHardware())
		option.HardwareOptions.HwVersion = int32(hardwareNumber(option.Version))
		c.Version.prune(reflect.ValueOf(option))
		return option
	}
	handle(s, "", func(c *Call, req *types.QueryConfigOption) any {
		c.Method, c.Request = "QueryConfigOptionEx", &types.QueryConfigOptionEx{This: c.This}
		option := c.vcsim().(*types.QueryConfigOptionExResponse).Returnval
		return &types.QueryConfigOptionResponse{Returnval: describe(c, option, req.Key)}
	})
	handle(s, "", func(c *Call, req *types.QueryConfigOptionEx) any {
		option := c.Next().(*types.QueryConfigOptionExResponse).Returnval
		return &types.QueryConfigOptionExResponse{Returnval: describe(c, option, value(req.Spec).Key)}
	})
}

// newestHardware is the highest virtual hardware version of the server's release (VMware KB 1003746).
func (s *Server) newestHardware() int {
	newest := 10
	for release, hardware := range map[string]int{
		"6.0": 11, "6.5": 13, "6.7": 14, "6.7.2": 15, "7.0": 17, "7.0.1": 18, "7.0.2": 19, "8.0": 20, "8.0.2": 21, "9.0": 22,
	} {
		if !s.version.before(release) {
			newest = max(newest, hardware)
		}
	}
	return newest
}

// defaultHardware stays at 13, as in the recorded states.
func (s *Server) defaultHardware() string {
	return fmt.Sprintf("vmx-%d", min(13, s.newestHardware()))
}

func hardwareNumber(version string) (number int) {
	_, _ = fmt.Sscanf(version, "vmx-%d", &number)
	return number
}
