package description

import (
	"reflect"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vapi/namespace"
)

// spells accepts the SDK's spelling of a field, and govmomi's where that differs in case: floating_IP_address and floating_ip_address.
func spells(sent, described string) bool {
	return sent == described || strings.EqualFold(sent, described) && govmomiNames()[sent]
}

var govmomiNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	var collect func(kind reflect.Type)
	collect = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice:
			collect(kind.Elem())
		case reflect.Struct:
			for _, member := range reflect.VisibleFields(kind) {
				name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
				names[name] = true
				collect(member.Type)
			}
		}
	}
	for _, request := range []any{
		namespace.EnableClusterSpec{},
		namespace.EnableOnZonesSpec{},
		namespace.EnableOnComputeClusterSpec{},
		namespace.NamespacesInstanceCreateSpec{},
		namespace.VirtualMachineClassCreateSpec{},
	} {
		collect(reflect.TypeOf(request))
	}
	return names
})
