package guest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

const PendingPackageKey = "tools.deployPkg.fileName"

func CustomizationDomain(s *core.Server) {
	core.Handle(s, "", func(c *core.Call, req *types.CheckCustomizationSpec) any {
		CheckCustomization(c.VM(), &req.Spec)
		return nil
	})
	core.HandleTask(s, "", func(c *core.Call, req *types.CustomizeVM_Task) any {
		StageCustomization(s, c.VM(), &req.Spec)
		return nil
	})
}

// CheckCustomization wants one entry for each card, and an identity that fits the guest (CustomizationSpec).
func CheckCustomization(vm *core.VM, spec *types.CustomizationSpec) {
	_, cloudInit := spec.Identity.(*types.CustomizationCloudinitPrep)
	cards := machine.CardsOf(vm)
	if entries := len(spec.NicSettingMap); entries != len(cards) && !(cloudInit && entries == 0) {
		core.Refuse(&types.NicSettingMismatch{NumberOfNicsInSpec: int32(entries), NumberOfNicsInVM: int32(len(cards))},
			"The number of network adapter settings in the customization specification: %d does not match the number of network adapters present in the virtual machine: %d.", entries, len(cards))
	}
	for _, entry := range spec.NicSettingMap {
		if entry.MacAddress != "" && cardWithMAC(cards, entry.MacAddress) == nil {
			core.RefuseArgument("spec.nicSettingMap.macAddress")
		}
	}
	_, linux := spec.Identity.(*types.CustomizationLinuxPrep)
	if (linux || cloudInit) != (Family(vm) == string(types.VirtualMachineGuestOsFamilyLinuxGuest)) {
		core.RefuseArgument("spec.identity")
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

// StageCustomization only leaves a package for the next boot (Web Services SDK guide, "Guest Operating System Customization").
func StageCustomization(s *core.Server, vm *core.VM, spec *types.CustomizationSpec) {
	machine.RequireOff(vm)
	if vm.Config.Template {
		core.RefuseUnsupported()
	}
	m := machine.Of(s, vm.Self)
	if m.Pending != nil {
		core.Refuse(&types.CustomizationPending{}, "A customization is already pending for this virtual machine.")
	}
	CheckCustomization(vm, spec)
	m.Pending = spec
	SetPendingPackage(vm, "imcf-"+vm.Self.Value)
	vm.Guest.CustomizationInfo = &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_PENDING"}
}

func SetPendingPackage(vm *core.VM, name string) {
	vm.Config.Tools.PendingCustomization = name
	SetExtraConfig(vm.Config, PendingPackageKey, name)
}

// SetExtraConfig deletes the key when the value is empty (VirtualMachineConfigSpec).
func SetExtraConfig(config *types.VirtualMachineConfigInfo, key, value string) {
	config.ExtraConfig = slices.DeleteFunc(config.ExtraConfig, func(option types.BaseOptionValue) bool {
		return strings.EqualFold(option.GetOptionValue().Key, key)
	})
	if value != "" {
		config.ExtraConfig = append(config.ExtraConfig, &types.OptionValue{Key: key, Value: value})
	}
}

func runCustomization(s *core.Server, vm *core.VM) {
	m := machine.Of(s, vm.Self)
	info := &types.GuestInfoCustomizationInfo{CustomizationStatus: "TOOLSDEPLOYPKG_RUNNING", StartTime: types.NewTime(time.Now())}
	vm.Guest.CustomizationInfo = info
	machine.Post(s, vm, &types.CustomizationStartedEvent{})

	// The cards stay disconnected until the run succeeds.
	outcome, cards := BehaviourOf(s, vm).Customization, machine.CardsOf(vm)
	for _, card := range cards {
		card.Connectable.Connected = outcome == "" && card.Connectable.StartConnected
	}
	if outcome == "hang" {
		return
	}
	spec := m.Pending
	m.Pending, info.EndTime = nil, types.NewTime(time.Now())
	SetPendingPackage(vm, "")
	if outcome == "fail" {
		info.CustomizationStatus, info.ErrorMsg = "TOOLSDEPLOYPKG_FAILED", "The guest could not apply its network settings."
		failure := &types.CustomizationNetworkSetupFailed{}
		failure.FullFormattedMessage = "An error occurred while setting up network properties of the guest OS."
		machine.Post(s, vm, failure)
		return
	}

	// An entry without a MAC address goes to the card at its position on the PCI bus (CustomizationAdapterMapping).
	slices.SortFunc(cards, func(a, b *types.VirtualEthernetCard) int { return cmp.Compare(pciOrder(a), pciOrder(b)) })
	m.Adapters, m.HostName = map[string]types.CustomizationIPSettings{}, customizedName(vm, spec)
	for i, entry := range spec.NicSettingMap[:min(len(spec.NicSettingMap), len(cards))] {
		m.Adapters[cmp.Or(cardWithMAC(cards, entry.MacAddress), cards[i]).MacAddress] = entry.Adapter
	}
	info.CustomizationStatus = "TOOLSDEPLOYPKG_SUCCEEDED"
	machine.Post(s, vm, &types.CustomizationSucceeded{})
}

func pciOrder(card *types.VirtualEthernetCard) int32 {
	return core.Value(card.UnitNumber)
}

func customizedName(vm *core.VM, spec *types.CustomizationSpec) string {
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
