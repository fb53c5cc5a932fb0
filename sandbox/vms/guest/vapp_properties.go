package guest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

func QualifiedID(p types.VAppPropertyInfo) string {
	return strings.Trim(p.ClassId+"."+p.Id+"."+p.InstanceId, ".")
}

func EffectiveValue(p types.VAppPropertyInfo) string {
	return cmp.Or(p.Value, p.DefaultValue)
}

func vAppOf(vm *core.VM) types.VmConfigInfo {
	if vm.Config.VAppConfig == nil {
		return types.VmConfigInfo{}
	}
	return *vm.Config.VAppConfig.GetVmConfigInfo()
}

// checkVAppValues refuses a new value for a hidden property, or one that does not fit the property's type.
func checkVAppValues(existing []types.VAppPropertyInfo, spec *types.VirtualMachineConfigSpec) {
	if spec == nil || spec.VAppConfig == nil {
		return
	}
	for _, change := range spec.VAppConfig.GetVmConfigSpec().Property {
		edit := core.Value(change.Info)
		var p types.VAppPropertyInfo
		if i := slices.IndexFunc(existing, func(p types.VAppPropertyInfo) bool { return p.Key == edit.Key }); i >= 0 {
			p = existing[i]
		} else if change.Operation != types.ArrayUpdateOperationAdd {
			continue
		}
		// The incumbent writes one space to clear a property.
		if slices.Contains([]string{"", " ", p.Value, cmp.Or(edit.DefaultValue, p.DefaultValue)}, edit.Value) {
			continue
		}
		about := types.VAppPropertyFault{Id: cmp.Or(edit.Id, p.Id), Type: cmp.Or(edit.Type, p.Type)}
		if !core.Value(cmp.Or(edit.UserConfigurable, p.UserConfigurable)) {
			core.Refuse(&types.NotUserConfigurableProperty{VAppPropertyFault: about}, "Property %s is not user configurable.", about.Id)
		}
		if !fitsType(about.Type, edit.Value) {
			core.Refuse(&types.InvalidPropertyValue{VAppPropertyFault: about}, "Invalid value specified for property %s.", about.Id)
		}
	}
}

var typeRange = regexp.MustCompile(`\((.*)\.\.(.*)\)`)

// fitsType follows the comment on VAppPropertyInfo.type.
func fitsType(kind, text string) bool {
	measure := float64(utf8.RuneCountInString(text))
	switch {
	case kind == "boolean":
		return text == "True" || text == "False"
	case strings.HasPrefix(kind, "string["):
		return strings.Contains(kind, strconv.Quote(text))
	case strings.HasPrefix(kind, "int"), strings.HasPrefix(kind, "real"):
		var err error
		if measure, err = strconv.ParseFloat(text, 64); err != nil {
			return false
		}
	}
	bounds := typeRange.FindStringSubmatch(kind)
	if bounds == nil {
		return true
	}
	low, _ := strconv.ParseFloat(cmp.Or(bounds[1], "-Inf"), 64)
	high, _ := strconv.ParseFloat(cmp.Or(bounds[2], "Inf"), 64)
	return low <= measure && measure <= high
}
