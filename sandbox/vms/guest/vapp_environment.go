package guest

import (
	"encoding/xml"
	"path"
	"slices"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

const environmentKey = "guestinfo.ovfEnv"

// VAppDomain checks the values of vApp properties, and carries them to the guest.
func VAppDomain(s *core.Server) {
	core.HandleTask(s, "", func(c *core.Call, req *types.CreateVM_Task) any {
		checkVAppValues(nil, &req.Config)
		return c.NextInline()
	})
	core.HandleTask(s, "", func(c *core.Call, req *types.CloneVM_Task) any {
		checkVAppValues(vAppOf(c.VM()).Property, req.Spec.Config)
		return c.NextInline()
	})
	core.HandleTask(s, "", func(c *core.Call, req *types.ReconfigVM_Task) any {
		checkVAppValues(vAppOf(c.VM()).Property, &req.Spec)
		return c.NextInline()
	})
	core.HandleTask(s, "", func(c *core.Call, _ *types.PowerOnVM_Task) any {
		onlyISO := slices.Equal(vAppOf(c.VM()).OvfEnvironmentTransport, []string{"iso"})
		if onlyISO && machine.DevicesOf[*types.VirtualCdrom](c.VM().Config.Hardware.Device) == nil {
			core.Refuse(&types.VAppConfigFault{}, "The OVF environment's ISO transport needs a CD-ROM drive.")
		}
		return c.NextInline()
	})
	core.Control(s, "guestProperties", func(name string) any { return guestProperties(s.RequireVM(name)) })
}

// DeliverEnvironment follows a change of power. The ISO transport borrows the first drive while the VM runs, and a
// standalone host forgets an injected environment at power-off.
func DeliverEnvironment(s *core.Server, vm *core.VM) {
	if s.ESX && vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff {
		SetExtraConfig(vm.Config, environmentKey, "")
	}
	state, drives := machine.Of(s, vm.Self), machine.DevicesOf[*types.VirtualCdrom](vm.Config.Hardware.Device)
	switch {
	case drives == nil:
		state.Ejected = nil
	case !machine.IsOn(vm) && state.Ejected != nil:
		drives[0].Backing, state.Ejected = state.Ejected, nil
	case machine.IsOn(vm) && state.Ejected == nil && slices.Contains(vAppOf(vm).OvfEnvironmentTransport, "iso"):
		if _, inUse := drives[0].Backing.(*types.VirtualCdromIsoBackingInfo); !inUse {
			image := &types.VirtualCdromIsoBackingInfo{}
			image.FileName = path.Dir(vm.Config.Files.VmPathName) + "/_ovfenv-" + vm.Name + ".iso"
			state.Ejected, drives[0].Backing = drives[0].Backing, image
		}
	}
}

// guestProperties is what the guest can read, by qualified id. With no transport it reads nothing.
func guestProperties(vm *core.VM) map[string]string {
	properties := map[string]string{}
	if config := vAppOf(vm); vm.Config.VAppConfig != nil {
		for _, p := range config.Property {
			if len(config.OvfEnvironmentTransport) > 0 {
				properties[QualifiedID(p)] = EffectiveValue(p)
			}
		}
	} else if injected := core.OptionValue(vm.Config.ExtraConfig, environmentKey); injected != "" {
		var environment ovf.Env
		core.Check(xml.Unmarshal([]byte(injected), &environment))
		for _, p := range core.Value(environment.Property).Properties {
			properties[p.Key] = p.Value
		}
	}
	return properties
}
