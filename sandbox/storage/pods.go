package storage

import (
	"cmp"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// PodDomain keeps the whole of a Storage DRS configuration (StorageResourceManager.ConfigureStorageDrsForPod_Task).
func PodDomain(s *core.Server) {
	var lastRuleKey int32
	core.HandleTask(s, "", func(_ *core.Call, req *types.ConfigureStorageDrsForPod_Task) any {
		entry := core.Get[*simulator.StoragePod](s, req.Pod).PodStorageDrsEntry
		var config types.StorageDrsConfigInfo
		if req.Modify {
			config = core.DeepCopy(entry.StorageDrsConfig)
		}
		pod, spec := &config.PodConfig, core.Value(req.Spec.PodConfigSpec)
		configurePod(pod, spec)
		for _, change := range spec.Option {
			pod.Option = updateEntries(pod.Option, change.ArrayUpdateSpec, change.Option, func(o types.BaseOptionValue) any { return o.GetOptionValue().Key })
		}
		for _, change := range spec.Rule {
			if change.Operation == types.ArrayUpdateOperationAdd {
				lastRuleKey++
				change.Info.GetClusterRuleInfo().Key = lastRuleKey
			}
			pod.Rule = updateEntries(pod.Rule, change.ArrayUpdateSpec, change.Info, func(r types.BaseClusterRuleInfo) any { return r.GetClusterRuleInfo().Key })
		}
		for _, change := range req.Spec.VmConfigSpec {
			config.VmConfig = updateEntries(config.VmConfig, change.ArrayUpdateSpec, core.Value(change.Info), func(c types.StorageDrsVmConfigInfo) any { return *c.Vm })
		}
		entry.StorageDrsConfig = config
		return nil
	})
	// Removes a datastore cluster's rules and VM overrides, for which govc has no command.
	core.Control(s, "clearStorageDrsEntries", func(id string) any {
		config := &core.Get[*simulator.StoragePod](s, core.Ref{Type: "StoragePod", Value: id}).PodStorageDrsEntry.StorageDrsConfig
		config.PodConfig.Rule, config.VmConfig = nil, nil
		return nil
	})
	// Its datastores pass to its folder.
	core.HandleTask(s, "StoragePod", func(c *core.Call, _ *types.Destroy_Task) any {
		pod := core.Get[*simulator.StoragePod](s, c.This)
		for _, ref := range slices.Clone(pod.ChildEntity) {
			s.Move(core.Get[*simulator.Datastore](s, ref), *pod.Parent)
		}
		core.RemoveRef(&s.Folder(*pod.Parent).ChildEntity, pod.Self)
		s.Map.Remove(c.Ctx, pod.Self)
		return nil
	})
}

// configurePod replaces a group of settings whole: what a group leaves out "is not specified", and so has its default.
func configurePod(pod *types.StorageDrsPodConfigInfo, spec types.StorageDrsPodConfigSpec) {
	if threshold := core.Value(spec.SpaceLoadBalanceConfig).SpaceUtilizationThreshold; threshold != 0 && (threshold < 50 || threshold > 100) {
		core.RefuseArgument("spaceUtilizationThreshold")
	}
	pod.Enabled = *cmp.Or(spec.Enabled, &pod.Enabled)
	pod.IoLoadBalanceEnabled = *cmp.Or(spec.IoLoadBalanceEnabled, &pod.IoLoadBalanceEnabled)
	pod.DefaultVmBehavior = cmp.Or(spec.DefaultVmBehavior, pod.DefaultVmBehavior)
	pod.LoadBalanceInterval = cmp.Or(spec.LoadBalanceInterval, pod.LoadBalanceInterval)
	pod.DefaultIntraVmAffinity = cmp.Or(spec.DefaultIntraVmAffinity, pod.DefaultIntraVmAffinity)
	pod.SpaceLoadBalanceConfig = cmp.Or(spec.SpaceLoadBalanceConfig, pod.SpaceLoadBalanceConfig)
	pod.IoLoadBalanceConfig = cmp.Or(spec.IoLoadBalanceConfig, pod.IoLoadBalanceConfig)
	pod.AutomationOverrides = cmp.Or(spec.AutomationOverrides, pod.AutomationOverrides)
}

// updateEntries applies an ArrayUpdateSpec. "add" replaces an entry with the same key, as terraform-provider-vsphere relies on.
func updateEntries[T any](entries []T, spec types.ArrayUpdateSpec, entry T, keyOf func(T) any) []T {
	removes, key := spec.Operation == types.ArrayUpdateOperationRemove, any(spec.RemoveKey)
	if !removes {
		key = keyOf(entry)
	}
	others := slices.DeleteFunc(slices.Clone(entries), func(other T) bool { return keyOf(other) == key })
	if len(others) == len(entries) && spec.Operation != types.ArrayUpdateOperationAdd {
		core.RefuseArgument("spec")
	}
	if removes {
		return others
	}
	return append(others, entry)
}
