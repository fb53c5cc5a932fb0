package main

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// hostDomain adds and removes hosts, and gives each the managers that vcsim only names. It never contacts a host.
func hostDomain(s *Server) {
	for _, host := range all[*simulator.HostSystem](s, "HostSystem") {
		s.equipHost(host)
	}
	thumbprints := map[string]string{}
	control(s, "setHostThumbprint", func(args struct{ Name, Thumbprint string }) any {
		thumbprints[args.Name] = args.Thumbprint
		return nil
	})
	// vCenter answers with the certificate's thumbprint unless it was given that (HostConnectSpec.sslThumbprint).
	verify := func(spec types.HostConnectSpec) {
		if actual, ok := thumbprints[spec.HostName]; ok && actual != spec.SslThumbprint {
			refuse(&types.SSLVerifyFault{SelfSigned: true, Thumbprint: actual}, "Authenticity of the host's SSL certificate is not verified.")
		}
	}
	add := func(c *Call, spec types.HostConnectSpec) *simulator.HostSystem {
		verify(spec)
		host := get[*simulator.HostSystem](s, c.nextInline().(Ref))
		s.equipHost(host)
		return host
	}
	handleTask(s, "", func(c *Call, req *types.AddHost_Task) any { return add(c, req.Spec).Self })
	// Its result is the new compute resource (Folder.AddStandaloneHost_Task), where vcsim gives the host.
	handleTask(s, "", func(c *Call, req *types.AddStandaloneHost_Task) any { return *add(c, req.Spec).Parent })
	handleTask(s, "", func(c *Call, req *types.ReconnectHost_Task) any {
		verify(value(req.CnxSpec))
		return c.nextInline()
	})
	// A host leaves a cluster only when it is disconnected or in maintenance mode.
	handleTask(s, "HostSystem", func(c *Call, _ *types.Destroy_Task) any {
		host := get[*simulator.HostSystem](s, c.This)
		if host.Parent.Type != "ClusterComputeResource" {
			refuseUnsupported()
		}
		if host.Runtime.ConnectionState == types.HostSystemConnectionStateConnected && !host.Runtime.InMaintenanceMode {
			refuse(&types.InvalidState{}, "The operation is not allowed in the current state.")
		}
		s.forgetHost(host)
		return nil
	})
	handle(s, "ComputeResource", func(c *Call, _ *types.Destroy_Task) any {
		if c.This.Type != "ComputeResource" {
			return c.Next()
		}
		return c.startTask(func() any {
			owner := get[*mo.ComputeResource](s, c.This)
			s.forgetHost(get[*simulator.HostSystem](s, owner.Host[0]))
			removeRef(&s.folder(*owner.Parent).ChildEntity, owner.Self)
			s.Map.Remove(c.Ctx, *owner.ResourcePool)
			s.Map.Remove(c.Ctx, owner.Self)
			return nil
		})
	})

	handle(s, "", func(c *Call, req *types.ChangeLockdownMode) any {
		s.hostWith(c.This, func(m types.HostConfigManager) *Ref { return m.HostAccessManager }).Config.LockdownMode = req.Mode
		return nil
	})
	handle(s, "", func(c *Call, req *types.UpdateDateTimeConfig) any {
		if host := s.hostWith(c.This, func(m types.HostConfigManager) *Ref { return m.DateTimeSystem }); req.Config.NtpConfig != nil {
			host.Config.DateTimeInfo.NtpConfig = req.Config.NtpConfig
		}
		return nil
	})
	service := func(c *Call, key string) *types.HostService {
		services := s.hostWith(c.This, func(m types.HostConfigManager) *Ref { return m.ServiceSystem }).Config.Service.Service
		return &services[indexOrNotFound(services, func(service types.HostService) bool { return service.Key == key })]
	}
	run := func(c *Call, key string, running bool) any {
		service(c, key).Running = running
		return nil
	}
	handle(s, "", func(c *Call, req *types.StartService) any { return run(c, req.Id, true) })
	handle(s, "", func(c *Call, req *types.RestartService) any { return run(c, req.Id, true) })
	handle(s, "", func(c *Call, req *types.StopService) any { return run(c, req.Id, false) })
	handle(s, "", func(c *Call, req *types.UpdateServicePolicy) any {
		if !slices.Contains([]string{"on", "off", "automatic"}, req.Policy) {
			refuseArgument("policy")
		}
		service(c, req.Id).Policy = req.Policy
		return nil
	})
	control(s, "addVgpuProfile", func(name string) any {
		for _, host := range all[*simulator.HostSystem](s, "HostSystem") {
			host.Config.SharedGpuCapabilities = append(host.Config.SharedGpuCapabilities, types.HostSharedGpuCapabilities{Vgpu: name, MigrateSupported: true})
		}
		return nil
	})
}

// equipHost names the new managers after the host, so that they take no number from the counter.
func (s *Server) equipHost(host *simulator.HostSystem) {
	manager := func(kind string) *Ref { return &Ref{Type: kind, Value: kind + "-" + host.Self.Value} }
	managers := &host.ConfigManager
	managers.HostAccessManager, managers.ServiceSystem, managers.DateTimeSystem = manager("HostAccessManager"), manager("HostServiceSystem"), manager("HostDateTimeSystem")
	services := &mo.HostServiceSystem{}
	services.Self = *managers.ServiceSystem
	s.Map.Put(services)
	s.Map.Put(&mo.HostAccessManager{Self: *managers.HostAccessManager})
	s.Map.Put(&mo.HostDateTimeSystem{Self: *managers.DateTimeSystem})
	host.Config.LockdownMode = types.HostLockdownModeLockdownDisabled
	host.Config.DateTimeInfo = &types.HostDateTimeInfo{NtpConfig: &types.HostNtpConfig{}}
	get[*simulator.HostNetworkSystem](s, *managers.NetworkSystem).NetworkInfo = host.Config.Network
	s.listAdapters(host)
}

// hostWith finds the host of a manager, which answers only while that host is connected.
func (s *Server) hostWith(manager Ref, pick func(types.HostConfigManager) *Ref) *simulator.HostSystem {
	hosts := all[*simulator.HostSystem](s, "HostSystem")
	host := hosts[indexOrNotFound(hosts, func(host *simulator.HostSystem) bool { return value(pick(host.ConfigManager)) == manager })]
	if host.Runtime.ConnectionState != types.HostSystemConnectionStateConnected {
		refuse(&types.HostNotConnected{}, "Unable to communicate with the remote host, since it is disconnected.")
	}
	return host
}

// forgetHost refuses a host with VMs, as vcsim does. vCenter would drop them from its inventory.
func (s *Server) forgetHost(host *simulator.HostSystem) {
	if len(host.Vm) > 0 {
		refuseInUse(host.Name)
	}
	removeRef(&s.computeResource(host.Self).Host, host.Self)
	// vcsim looks up every host that a browser ever listed when it next adds one.
	for _, browser := range all[*simulator.EnvironmentBrowser](s, "EnvironmentBrowser") {
		descriptors := browser.QueryConfigOptionDescriptorResponse.Returnval
		for i := range descriptors {
			removeRef(&descriptors[i].Host, host.Self)
		}
	}
	s.Map.Remove(s.context(), host.Self)
}
