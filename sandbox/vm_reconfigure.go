package main

import (
	"maps"
	"slices"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

// An edit works on a copy, and changes nothing until commit: a reconfigure is atomic (VirtualMachine.ReconfigVM_Task).
type edit struct {
	*Server
	vm       *VM
	config   *types.VirtualMachineConfigInfo
	profiles map[int32]string
	host     Ref
	planned  map[string]bool // disk files that commit will write
	effects  []func()
	fixed    bool // no disk may grow
}

func reconfigureDomain(s *Server) {
	handleTask(s, "", func(c *Call, req *types.ReconfigVM_Task) any {
		s.reconfigure(c.vm(), &req.Spec, c.XML.find("spec"))
		return nil
	})
	handleTask(s, "", func(c *Call, req *types.UpgradeVM_Task) any {
		e := s.edit(c.vm())
		requireOff(e.vm)
		e.setHardware(req.Version, s.newestHardware())
		if hardwareNumber(e.config.Version) <= hardwareNumber(e.vm.Config.Version) {
			refuse(&types.AlreadyUpgraded{}, "Virtual machine compatibility is already up-to-date.")
		}
		e.commit()
		return nil
	})
	evcDomain(s)
}

// reconfigure applies a spec. sent is the spec's XML, or nil if it was built here.
func (s *Server) reconfigure(vm *VM, spec *types.VirtualMachineConfigSpec, sent *element) {
	if spec.ChangeVersion != "" && spec.ChangeVersion != vm.Config.ChangeVersion {
		refuse(&types.ConcurrentAccess{}, "Cannot complete operation due to concurrent modification by another operation.")
	}
	// The version belongs to creation and to UpgradeVM_Task (terraform-provider-vsphere#1049).
	if spec.Version != "" {
		refuseArgument("spec.version")
	}
	if vm.Config.Template && slices.ContainsFunc(value(sent).Children, func(field *element) bool {
		return !slices.Contains([]string{"changeVersion", "name", "annotation"}, field.XMLName.Local)
	}) {
		refuseUnsupported()
	}
	e := s.edit(vm)
	if spec.Name != "" {
		e.config.Name = storedName(spec.Name)
		s.checkNameFree(value(vm.Parent), e.config.Name, vm.Self)
	}
	e.apply(spec, sent)
	e.commit()
	s.post(vm, &types.VmReconfiguredEvent{})
}

func (s *Server) edit(vm *VM) *edit {
	return &edit{
		Server:   s,
		vm:       vm,
		config:   deepCopy(vm.Config),
		profiles: maps.Clone(s.machine(vm.Self).profiles),
		host:     *vm.Runtime.Host,
		planned:  map[string]bool{},
	}
}

func (e *edit) apply(spec *types.VirtualMachineConfigSpec, sent *element) {
	e.applySettings(spec, sent)
	e.applyVApp(spec, sent.find("vAppConfig"))
	e.setProfile(homeKey, spec.VmProfile)
	e.applyDevices(spec.DeviceChange)
	e.checkSettings()
	e.checkBootOrder(spec)
	if e.running() {
		e.checkLiveSettings(spec)
	}
}

func (e *edit) running() bool {
	return e.vm.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOff
}

// needOff refuses a change that cannot be made live.
func (e *edit) needOff() {
	requireOff(e.vm)
}

func (e *edit) commit() {
	for _, effect := range e.effects {
		effect()
	}
	for _, disk := range devicesOf[*types.VirtualDisk](e.config.Hardware.Device) {
		if backing, ok := disk.Backing.(*flatBacking); ok && e.planned[backing.FileName] {
			e.locate(backing.FileName).writeDisk(fileOf(disk))
		}
	}
	e.config.Modified = time.Now()
	e.config.ChangeVersion = e.config.Modified.UTC().Format(time.RFC3339Nano)
	e.vm.Config, e.machine(e.vm.Self).profiles = e.config, e.profiles
	e.summarise(e.vm)
	if e.vm.Guest.GuestState == "running" {
		e.reportGuest(e.vm, true)
	}
}
