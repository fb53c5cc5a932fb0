package network

import (
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// RetiredSettingsDomain has the settings of switches and port groups that a release has replaced or dropped.
func RetiredSettingsDomain(s *core.Server) {
	core.HandleTask(s, "Folder", func(c *core.Call, req *types.CreateDVS_Task) any {
		retireOnSwitch(s, req.Spec.ConfigSpec)
		return c.NextInline()
	})
	core.HandleTask(s, SwitchType, func(c *core.Call, req *types.ReconfigureDvs_Task) any {
		retireOnSwitch(s, req.Spec)
		return c.NextInline()
	})
	core.HandleTask(s, SwitchType, func(c *core.Call, req *types.CreateDVPortgroup_Task) any {
		retireOnGroup(s, req.Spec)
		return c.NextInline()
	})
	core.HandleTask(s, "DistributedVirtualPortgroup", func(c *core.Call, req *types.ReconfigureDVPortgroup_Task) any {
		retireOnGroup(s, req.Spec)
		return c.NextInline()
	})
}

func retireOnSwitch(s *core.Server, base types.BaseDVSConfigSpec) {
	if spec, ok := base.(*types.VMwareDVSConfigSpec); ok && spec.IpfixConfig != nil && !s.Release.Before("9.0") {
		spec.IpfixConfig.IdleFlowTimeout = 15 // VMwareIpfixConfig.idleFlowTimeout
	}
	retireOnPorts(s, base.GetDVSConfigSpec().DefaultPortConfig)
}

// retireOnGroup wants the security flag and its successor alike (ansible-collections/community.vmware#1508).
func retireOnGroup(s *core.Server, spec types.DVPortgroupConfigSpec) {
	retireOnPorts(s, spec.DefaultPortConfig)
	policy, ok := spec.Policy.(*types.VMwareDVSPortgroupPolicy)
	if !ok || s.Release.Before("6.7.1") {
		return
	}
	if successor := policy.MacManagementOverrideAllowed; successor != nil && *successor != policy.SecurityPolicyOverrideAllowed {
		core.RefuseArgument("spec.policy.macManagementOverrideAllowed")
	}
	policy.MacManagementOverrideAllowed = types.NewBool(policy.SecurityPolicyOverrideAllowed)
}

// retireOnPorts: DVPortSetting.vmDirectPathGen2Allowed is unsupported from 8.0. No source says whether it is still stored.
func retireOnPorts(s *core.Server, setting types.BaseDVPortSetting) {
	if s.Awkward && setting != nil && !s.Release.Before("8.0") {
		setting.GetDVPortSetting().VmDirectPathGen2Allowed = nil
	}
}
