package core

import "strings"

// gates gives the release that added a method, a type or a field, up to 7.0, where govmomi's own records begin.
// The source is the "Since" notes of VMware's API reference. It covers VMs and what they use.
var gates = byName(map[string]string{
	"5.5": `VirtualDisk.capacityInBytes VirtualMachineConfigSpec.vmProfile VirtualDeviceConfigSpec.profile
		VirtualMachineRelocateSpec.profile VirtualMachineRelocateSpec.deviceChange VirtualMachineRelocateSpecDiskLocator.profile
		VirtualEthernetCardOpaqueNetworkBackingInfo VirtualAHCIController VirtualSriovEthernetCard`,
	"6.0": `QueryConfigOptionEx VirtualDiskFlatVer2BackingInfo.sharing VirtualDiskRawDiskMappingVer1BackingInfo.sharing
		VirtualEthernetCard.resourceAllocation VirtualEthernetCard.externalId VirtualEthernetCard.uptCompatibilityEnabled
		VirtualMachineRelocateSpec.folder VirtualMachineRelocateSpec.service VirtualDisk.iofilter
		VirtualMachineConfigSpec.messageBusTunnelEnabled VirtualMachineConfigInfo.messageBusTunnelEnabled
		VirtualMachineBootOptions.networkBootProtocol VirtualMachineVideoCard.graphicsMemorySizeInKB
		VirtualPCIPassthroughVmiopBackingInfo VirtualMachineFileInfo.ftMetadataDirectory HostConfigManager.hostAccessManager`,
	"6.5": `VirtualMachineBootOptions.efiSecureBootEnabled VirtualNVMEController VirtualVmxnet3Vrdma VirtualDisk.vDiskId
		VirtualMachineConfigSpec.crypto VirtualMachineConfigSpec.migrateEncryption VirtualMachineConfigInfo.migrateEncryption
		VirtualMachineConfigInfo.keyId VirtualDiskFlatVer2BackingInfo.keyId VirtualDeviceConfigSpec.backing
		CreateSnapshotEx_Task AttachDisk_Task DetachDisk_Task FileInfo.friendlyName`,
	"6.7": `VirtualMachineFlagInfo.vbsEnabled VirtualMachineFlagInfo.vvtdEnabled VirtualTPM ApplyEvcModeVM_Task
		HttpNfcLeasePullFromUrls_Task HttpNfcLease.mode HttpNfcLease.capabilities HttpNfcLease.transferProgress
		VirtualMachineConfigInfo.createDate VirtualDisk.nativeUnmanagedLinkedClone InstantClone_Task VirtualNVDIMM`,
	"6.8.7": `CustomizeGuest_Task`,
	"6.9.1": `GuestInfo.hwVersion VirtualMachineGuestSummary.hwVersion VirtualMachineConfigSummary.hwVersion`,
	"7.0": `CustomizationLinuxPrep.scriptText DVPortgroupConfigInfo.backingType DVPortgroupConfigInfo.segmentId
		DVPortgroupConfigInfo.logicalSwitchUuid DVPortgroupConfigSpec.backingType DVPortgroupConfigSpec.segmentId
		DVPortgroupConfigSpec.logicalSwitchUuid VirtualPCIPassthroughDynamicBackingInfo
		VirtualPrecisionClock VirtualPrecisionClockSystemClockBackingInfo VirtualWDT
		VirtualMachineConfigSpec.sgxInfo VirtualMachineRelocateSpec.cryptoSpec ResourceConfigSpec.scaleDescendantsShares`,
})

func byName(byRelease map[string]string) map[string]string {
	since := map[string]string{}
	for release, names := range byRelease {
		for _, name := range strings.Fields(names) {
			since[name] = release
		}
	}
	return since
}
