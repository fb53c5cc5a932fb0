// Package compute has hosts and clusters.
package compute

import (
	"reflect"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
)

// ClusterDomain keeps a cluster's whole configuration. vcsim keeps four switches of it.
func ClusterDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, req *types.CreateClusterEx) any {
		req.Name = core.StoredName(req.Name)
		s.CheckNameFree(c.This, req.Name, core.Ref{})
		response := c.Next().(*types.CreateClusterExResponse)
		config := clusterConfig(s, response.Returnval)
		setClusterDefaults(config)
		mergeClusterServices(config, &req.Spec, c.XML.Find("spec"))
		return response
	})
	core.HandleTask(s, "ClusterComputeResource", func(c *core.Call, req *types.ReconfigureComputeResource_Task) any {
		spec, ok := req.Spec.(*types.ClusterConfigSpecEx)
		if !ok {
			core.RefuseArgument("spec")
		}
		config := core.DeepCopy(clusterConfig(s, c.This))
		mergeClusterServices(config, spec, c.XML.Find("spec"))
		changeClusterLists(s, c, config, spec)
		*clusterConfig(s, c.This) = *config
		// vcsim does well with the rest: groups, new and removed rules, and turning on its vSAN datastore.
		spec.DasVmConfigSpec, spec.DrsVmConfigSpec = nil, nil
		spec.RulesSpec = slices.DeleteFunc(spec.RulesSpec, func(rule types.ClusterRuleSpec) bool { return rule.Operation == "edit" })
		return c.NextInline()
	})
	core.HandleTask(s, "ClusterComputeResource", func(c *core.Call, req *types.Rename_Task) any {
		cluster, name := clusterAt(s, c.This), core.StoredName(req.NewName)
		s.CheckNameFree(*cluster.Parent, name, c.This)
		cluster.Name = name
		return nil
	})
	// A cluster takes its hosts with it (ManagedEntity.Destroy_Task).
	core.HandleTask(s, "ClusterComputeResource", func(c *core.Call, _ *types.Destroy_Task) any {
		cluster := clusterAt(s, c.This)
		core.RemoveRef(&s.Folder(*cluster.Parent).ChildEntity, c.This)
		for _, ref := range append(slices.Clone(cluster.Host), *cluster.ResourcePool, c.This) {
			s.Map.Remove(c.Ctx, ref)
		}
		return nil
	})
	// Removes the overrides of one VM or host, which govc can do only for a VM.
	core.Control(s, "removeOverrides", func(moid string) any {
		for _, cluster := range core.All[*simulator.ClusterComputeResource](s, "ClusterComputeResource") {
			config := clusterConfig(s, cluster.Self)
			config.DrsVmConfig = slices.DeleteFunc(config.DrsVmConfig, func(o types.ClusterDrsVmConfigInfo) bool { return o.Key.Value == moid })
			config.DasVmConfig = slices.DeleteFunc(config.DasVmConfig, func(o types.ClusterDasVmConfigInfo) bool { return o.Key.Value == moid })
			config.DpmHostConfig = slices.DeleteFunc(config.DpmHostConfig, func(o types.ClusterDpmHostConfigInfo) bool { return o.Key.Value == moid })
		}
		return nil
	})
	clusterEVC(s)
	clusterHosts(s)
	clusterVSAN(s)
}

func clusterAt(s *core.Server, ref core.Ref) *mo.ClusterComputeResource {
	return core.Get[*mo.ClusterComputeResource](s, ref)
}

func clusterConfig(s *core.Server, ref core.Ref) *types.ClusterConfigInfoEx {
	return clusterAt(s, ref).ConfigurationEx.(*types.ClusterConfigInfoEx)
}

// setClusterDefaults follows the "default value" notes of ClusterDasConfigInfo, ClusterDrsConfigInfo and their kin.
func setClusterDefaults(config *types.ClusterConfigInfoEx) {
	off, on := func() *bool { return types.NewBool(false) }, func() *bool { return types.NewBool(true) }
	config.DrsConfig = types.ClusterDrsConfigInfo{Enabled: off(), EnableVmBehaviorOverrides: on(), DefaultVmBehavior: "fullyAutomated", VmotionRate: 3}
	config.DasConfig = types.ClusterDasConfigInfo{
		Enabled: off(), VmMonitoring: "vmMonitoringDisabled", HostMonitoring: "enabled", VmComponentProtecting: "disabled",
		AdmissionControlEnabled: on(), AdmissionControlPolicy: &types.ClusterFailoverLevelAdmissionControlPolicy{FailoverLevel: 1},
		HBDatastoreCandidatePolicy: "allFeasibleDsWithUserPreference",
	}
	config.DpmConfigInfo = &types.ClusterDpmConfigInfo{Enabled: off(), DefaultDpmBehavior: "automated", HostPowerActionRate: 3}
}

// mergeSent copies the fields that a request holds: "an unset property has no effect" (ClusterConfigSpecEx).
func mergeSent(target, source reflect.Value, sent *core.Element) {
	if sent == nil {
		return
	}
	if target.Kind() != reflect.Struct && (target.Kind() != reflect.Pointer || target.Type().Elem().Kind() != reflect.Struct) {
		target.Set(source)
		return
	}
	if target.Kind() == reflect.Pointer && target.IsNil() {
		target.Set(reflect.New(target.Type().Elem()))
	}
	target, source = reflect.Indirect(target), reflect.Indirect(source)
	if target.Type() == reflect.TypeFor[core.Ref]() {
		target.Set(source)
		return
	}
	for _, child := range sent.Children {
		if field := target.FieldByName(core.UpperFirst(child.XMLName.Local)); field.IsValid() {
			mergeSent(field, source.FieldByName(core.UpperFirst(child.XMLName.Local)), child)
		}
	}
}

func mergeSection(target, source any, sent *core.Element) {
	mergeSent(reflect.ValueOf(target).Elem(), reflect.ValueOf(source), sent)
}

func mergeClusterServices(config *types.ClusterConfigInfoEx, spec *types.ClusterConfigSpecEx, sent *core.Element) {
	drsOptions, haOptions := config.DrsConfig.Option, config.DasConfig.Option
	mergeSection(&config.DrsConfig, spec.DrsConfig, sent.Find("drsConfig"))
	mergeSection(&config.DasConfig, spec.DasConfig, sent.Find("dasConfig"))
	mergeSection(&config.DpmConfigInfo, spec.DpmConfig, sent.Find("dpmConfig"))
	mergeSection(&config.Orchestration, spec.Orchestration, sent.Find("orchestration"))
	mergeSection(&config.ProactiveDrsConfig, spec.ProactiveDrsConfig, sent.Find("proactiveDrsConfig"))
	mergeSection(&config.InfraUpdateHaConfig, spec.InfraUpdateHaConfig, sent.Find("infraUpdateHaConfig"))
	config.DrsConfig.Option = mergeClusterOptions(drsOptions, core.Value(spec.DrsConfig).Option)
	config.DasConfig.Option = mergeClusterOptions(haOptions, core.Value(spec.DasConfig).Option)
	// "An empty list will delete all such earlier specified ones" (ClusterDasConfigInfo.heartbeatDatastore).
	if spec.DasConfig != nil {
		config.DasConfig.HeartbeatDatastore = spec.DasConfig.HeartbeatDatastore
	}
	// Both rules are in ClusterInfraUpdateHaConfigInfo.
	if proactive := config.InfraUpdateHaConfig; proactive != nil {
		if slices.Equal(proactive.Providers, []string{""}) {
			proactive.Providers = nil
		}
		if proactive.ModerateRemediation == "MaintenanceMode" && proactive.SevereRemediation == "QuarantineMode" {
			core.RefuseArgument("infraUpdateHaConfig.moderateRemediation")
		}
	}
}

// mergeClusterOptions takes an empty value to remove an option. The API reference is silent on removal.
func mergeClusterOptions(options, changes []types.BaseOptionValue) []types.BaseOptionValue {
	for _, change := range changes {
		option := change.GetOptionValue()
		options = slices.DeleteFunc(options, func(old types.BaseOptionValue) bool { return old.GetOptionValue().Key == option.Key })
		if option.Value != nil && option.Value != "" {
			options = append(options, change)
		}
	}
	return options
}

// changeOverride follows ClusterDrsVmConfigSpec: add overwrites, edit is incremental, and edit and remove need an entry.
func changeOverride[T any](list *[]T, spec types.ArrayUpdateSpec, info *T, sent *core.Element) {
	keyOf := func(entry T) any { return reflect.ValueOf(entry).FieldByName("Key").Interface() }
	key := any(spec.RemoveKey)
	if spec.Operation != "remove" {
		key = keyOf(core.Value(info))
	}
	index := slices.IndexFunc(*list, func(entry T) bool { return keyOf(entry) == key })
	switch {
	case index < 0 && spec.Operation == "add" && info != nil:
		*list = append(*list, *info)
	case index < 0:
		core.RefuseArgument("key")
	case spec.Operation == "add":
		(*list)[index] = *info
	case spec.Operation == "edit":
		mergeSection(&(*list)[index], info, sent.Find("info"))
	default:
		*list = slices.Delete(*list, index, index+1)
	}
}

func changeClusterLists(s *core.Server, c *core.Call, config *types.ClusterConfigInfoEx, spec *types.ClusterConfigSpecEx) {
	sent := c.XML.Find("spec")
	for i, change := range spec.DrsVmConfigSpec {
		changeOverride(&config.DrsVmConfig, change.ArrayUpdateSpec, change.Info, sent.Nth("drsVmConfigSpec", i))
	}
	for i, change := range spec.DasVmConfigSpec {
		changeOverride(&config.DasVmConfig, change.ArrayUpdateSpec, change.Info, sent.Nth("dasVmConfigSpec", i))
	}
	for i, change := range spec.DpmHostConfigSpec {
		changeOverride(&config.DpmHostConfig, change.ArrayUpdateSpec, change.Info, sent.Nth("dpmHostConfigSpec", i))
	}
	// A rule is known by its key (ClusterRuleInfo.key), so an edit can rename it.
	for _, change := range spec.RulesSpec {
		if change.Operation != "edit" {
			continue
		}
		index := slices.IndexFunc(config.Rule, func(rule types.BaseClusterRuleInfo) bool {
			return rule.GetClusterRuleInfo().Key == change.Info.GetClusterRuleInfo().Key
		})
		if index < 0 {
			core.RefuseArgument("rulesSpec.info.key")
		}
		config.Rule[index] = change.Info
	}
	for _, change := range spec.VsanHostConfigSpec {
		if change.FaultDomainInfo != nil {
			setFaultDomain(config, core.Value(change.HostSystem), change.FaultDomainInfo.Name)
		}
	}
}

type evcManager struct{ mo.ClusterEVCManager }

func clusterEVC(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, _ *types.EvcManager) any {
		manager := &evcManager{}
		manager.Self, manager.ManagedCluster = core.Ref{Type: "ClusterEVCManager", Value: "evc" + c.This.Value}, c.This
		s.Map.Put(manager)
		return &types.EvcManagerResponse{Returnval: &manager.Self}
	})
	setMode := func(c *core.Call, mode string) any {
		cluster := clusterAt(s, core.Get[*evcManager](s, c.This).ManagedCluster)
		cluster.Summary.(*types.ClusterComputeResourceSummary).CurrentEVCModeKey = mode
		return nil
	}
	core.HandleTask(s, "", func(c *core.Call, req *types.ConfigureEvcMode_Task) any {
		modes := core.Get[*simulator.ServiceInstance](s, core.Ref{Type: "ServiceInstance", Value: "ServiceInstance"}).Capability.SupportedEVCMode
		if !slices.ContainsFunc(modes, func(mode types.EVCMode) bool { return mode.Key == req.EvcModeKey }) {
			core.RefuseArgument("evcModeKey")
		}
		return setMode(c, req.EvcModeKey)
	})
	core.HandleTask(s, "", func(c *core.Call, _ *types.DisableEvcMode_Task) any { return setMode(c, "") })
}
