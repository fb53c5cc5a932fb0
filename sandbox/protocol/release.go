package protocol

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// ReleaseDomain makes the server's account of itself fit its release.
func ReleaseDomain(s *core.Server) {
	s.HandleHTTP("/sdk/vimServiceVersions.xml", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		ids := core.Releases[slices.Index(core.Releases, s.Release.ID()):]
		w.Header().Set("Content-Type", "text/xml")
		fmt.Fprintf(w, `<?xml version="1.0" encoding="UTF-8" ?><namespaces version="1.0"><namespace><name>urn:vim25</name>`+
			`<version>%s</version><priorVersions><version>%s</version></priorVersions></namespace></namespaces>`,
			ids[0], strings.Join(ids[1:], "</version><version>"))
	})
	describe := func(c *core.Call, shared *types.VirtualMachineConfigOption, key string) *types.VirtualMachineConfigOption {
		option := core.DeepCopy(shared)
		option.Version = cmp.Or(key, s.DefaultHardware())
		option.HardwareOptions.HwVersion = int32(core.HardwareNumber(option.Version))
		c.Version.Prune(reflect.ValueOf(option))
		return option
	}
	core.Handle(s, "", func(c *core.Call, req *types.QueryConfigOption) any {
		c.Method, c.Request = "QueryConfigOptionEx", &types.QueryConfigOptionEx{This: c.This}
		option := c.Vcsim().(*types.QueryConfigOptionExResponse).Returnval
		return &types.QueryConfigOptionResponse{Returnval: describe(c, option, req.Key)}
	})
	core.Handle(s, "", func(c *core.Call, req *types.QueryConfigOptionEx) any {
		option := c.Next().(*types.QueryConfigOptionExResponse).Returnval
		return &types.QueryConfigOptionExResponse{Returnval: describe(c, option, core.Value(req.Spec).Key)}
	})
}
