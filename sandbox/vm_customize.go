package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"
)

const pendingPackageKey = "tools.deployPkg.fileName"

func customizationDomain(s *Server) {
	handle(s, "", func(c *Call, req *types.CheckCustomizationSpec) any {
		checkCustomization(c.vm(), &req.Spec)
		return nil
	})
	handleTask(s, "", func(c *Call, req *types.CustomizeVM_Task) any {
		s.stageCustomization(c.vm(), &req.Spec)
		return nil
	})
}

// checkCustomization wants one entry for each card, and an identity that fits the guest (CustomizationSpec).
func checkCustomization(vm *VM, spec *types.CustomizationSpec) {
	_, cloudInit := spec.Identity.(*types.CustomizationCloudinitPrep)
	cards := cardsOf(vm)
	if entries := len(spec.NicSettingMap); entries != len(cards) && !(cloudInit && entries == 0) {
		refuse(&types.NicSettingMismatch{NumberOfNicsInSpec: int32(entries), NumberOfNicsInVM: int32(len(cards))},
			"The number of network adapter settings in the customization specification: %d does not match the number of network adapters present in the virtual machine: %d.", entries, len(cards))
	}
	for _, entry := range spec.NicSettingMap {
		if entry.MacAddress != "" && cardWithMAC(cards, entry.MacAddress) == nil {
			refuseArgument("spec.nicSettingMap.macAddress")
		}
	}
	_, linux := spec.Identity.(*types.CustomizationLinuxPrep)
	if (linux || cloudInit) != (guestFamily(vm) == string(types.VirtualMachineGuestOsFamilyLinuxGuest)) {
		refuseArgument("spec.identity")
	}
}

func cardWithMAC(cards []*types.VirtualEthernetCard, address string) *types.VirtualEthernetCard {
	for _, card := range cards {
		if strings.EqualFold(card.MacAddress, address) {
			return card
		}
	}
	return nil
}

// stageCustomization only leaves a package for the next boot (Web Services SDK guide, "Guest Operating System Customization").
func (s *Server) stageCustomization(vm *VM, spec *types.CustomizationSpec) {
	requireOff(vm)
	if vm.Config.Template {
		refuseUnsupported()
	}
	m := s.machine(vm.Self)
	if m.pending != nil {
		refuse(&types.CustomizationPending{}, "A customization is already pending for this virtual machine.")
	}
	checkCustomization(vm, spec)
	m.pending = spec
	setPendingPackage(vm, "imcf-"+vm.Self.Value)
	vm.Guest.CustomizationInfo = &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_PENDING"}
}

// withdrawCustomization: emptying the key that names the package is how administrators cancel one (PowerCLI's Set-AdvancedSetting).
func (e *edit) withdrawCustomization(option *types.OptionValue) {
	if strings.EqualFold(option.Key, pendingPackageKey) && cmp.Or[any](option.Value, "") == "" {
		e.config.Tools.PendingCustomization = ""
		e.effects = append(e.effects, func() { e.machine(e.vm.Self).pending = nil })
	}
}

func setPendingPackage(vm *VM, name string) {
	vm.Config.Tools.PendingCustomization = name
	setExtraConfig(vm.Config, pendingPackageKey, name)
}

// setExtraConfig deletes the key when the value is empty (VirtualMachineConfigSpec).
func setExtraConfig(config *types.VirtualMachineConfigInfo, key, value string) {
	config.ExtraConfig = slices.DeleteFunc(config.ExtraConfig, func(option types.BaseOptionValue) bool {
		return strings.EqualFold(option.GetOptionValue().Key, key)
	})
	if value != "" {
		config.ExtraConfig = append(config.ExtraConfig, &types.OptionValue{Key: key, Value: value})
	}
}

func (s *Server) runCustomization(vm *VM) {
	m := s.machine(vm.Self)
	info := &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_RUNNING", StartTime: types.NewTime(time.Now())}
	vm.Guest.CustomizationInfo = info
	s.post(vm, &types.CustomizationStartedEvent{})

	// The cards stay disconnected until the run succeeds.
	outcome, cards := s.behaviour(vm).Customization, cardsOf(vm)
	for _, card := range cards {
		card.Connectable.Connected = outcome == "" && card.Connectable.StartConnected
	}
	if outcome == "hang" {
		return
	}
	spec := m.pending
	m.pending, info.EndTime = nil, types.NewTime(time.Now())
	setPendingPackage(vm, "")
	if outcome == "fail" {
		info.CustomizationStatus, info.ErrorMsg = "TOOLSDEPLOYPKG_FAILED", "The guest could not apply its network settings."
		failure := &types.CustomizationNetworkSetupFailed{}
		failure.FullFormattedMessage = "An error occurred while setting up network properties of the guest OS."
		s.post(vm, failure)
		return
	}

	// An entry without a MAC address goes to the card at its position on the PCI bus (CustomizationAdapterMapping).
	slices.SortFunc(cards, func(a, b *types.VirtualEthernetCard) int { return cmp.Compare(pciOrder(a), pciOrder(b)) })
	m.adapters, m.hostName = map[string]types.CustomizationIPSettings{}, customizedName(vm, spec)
	for i, entry := range spec.NicSettingMap[:min(len(spec.NicSettingMap), len(cards))] {
		m.adapters[cmp.Or(cardWithMAC(cards, entry.MacAddress), cards[i]).MacAddress] = entry.Adapter
	}
	info.CustomizationStatus = "TOOLSDEPLOYPKG_SUCCEEDED"
	s.post(vm, &types.CustomizationSucceeded{})
}

func pciOrder(card *types.VirtualEthernetCard) int32 {
	return value(card.UnitNumber)
}

func customizedName(vm *VM, spec *types.CustomizationSpec) string {
	var name types.BaseCustomizationName
	switch identity := spec.Identity.(type) {
	case *types.CustomizationLinuxPrep:
		name = identity.HostName
	case *types.CustomizationSysprep:
		name = identity.UserData.ComputerName
	}
	if fixed, ok := name.(*types.CustomizationFixedName); ok {
		return fixed.Name
	}
	return vm.Name
}
