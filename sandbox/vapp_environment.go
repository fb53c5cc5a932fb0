package main

import (
	"encoding/xml"
	"path"
	"slices"

	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/types"
)

const environmentKey = "guestinfo.ovfEnv"

// vAppDomain checks the values of vApp properties, and carries them to the guest.
func vAppDomain(s *Server) {
	handleTask(s, "", func(c *Call, req *types.CreateVM_Task) any {
		checkVAppValues(nil, &req.Config)
		return c.nextInline()
	})
	handleTask(s, "", func(c *Call, req *types.CloneVM_Task) any {
		checkVAppValues(vAppOf(c.vm()).Property, req.Spec.Config)
		return c.nextInline()
	})
	handleTask(s, "", func(c *Call, req *types.ReconfigVM_Task) any {
		checkVAppValues(vAppOf(c.vm()).Property, &req.Spec)
		return c.nextInline()
	})
	handleTask(s, "", func(c *Call, _ *types.PowerOnVM_Task) any {
		onlyISO := slices.Equal(vAppOf(c.vm()).OvfEnvironmentTransport, []string{"iso"})
		if onlyISO && devicesOf[*types.VirtualCdrom](c.vm().Config.Hardware.Device) == nil {
			refuse(&types.VAppConfigFault{}, "The OVF environment's ISO transport needs a CD-ROM drive.")
		}
		return c.nextInline()
	})
	control(s, "guestProperties", func(name string) any { return guestProperties(s.requireVM(name)) })
}

// deliverEnvironment follows a change of power. The ISO transport borrows the first drive while the VM runs, and a
// standalone host forgets an injected environment at power-off.
func (s *Server) deliverEnvironment(vm *VM) {
	if s.ESX && vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff {
		setExtraConfig(vm.Config, environmentKey, "")
	}
	state, drives := s.machine(vm.Self), devicesOf[*types.VirtualCdrom](vm.Config.Hardware.Device)
	switch {
	case drives == nil:
		state.ejected = nil
	case !isOn(vm) && state.ejected != nil:
		drives[0].Backing, state.ejected = state.ejected, nil
	case isOn(vm) && state.ejected == nil && slices.Contains(vAppOf(vm).OvfEnvironmentTransport, "iso"):
		if _, inUse := drives[0].Backing.(*types.VirtualCdromIsoBackingInfo); !inUse {
			image := &types.VirtualCdromIsoBackingInfo{}
			image.FileName = path.Dir(vm.Config.Files.VmPathName) + "/_ovfenv-" + vm.Name + ".iso"
			state.ejected, drives[0].Backing = drives[0].Backing, image
		}
	}
}

// guestProperties is what the guest can read, by qualified id. With no transport it reads nothing.
func guestProperties(vm *VM) map[string]string {
	properties := map[string]string{}
	if config := vAppOf(vm); vm.Config.VAppConfig != nil {
		for _, p := range config.Property {
			if len(config.OvfEnvironmentTransport) > 0 {
				properties[qualifiedID(p)] = effectiveValue(p)
			}
		}
	} else if injected := optionValue(vm.Config.ExtraConfig, environmentKey); injected != "" {
		var environment ovf.Env
		check(xml.Unmarshal([]byte(injected), &environment))
		for _, p := range value(environment.Property).Properties {
			properties[p.Key] = p.Value
		}
	}
	return properties
}
