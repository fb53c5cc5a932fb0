package main

import (
	"fmt"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

func TestFirstCloneHasTheRecordedIdentity(t *testing.T) {
	l := newLab(t, "")
	l.equal(outcome(l.clone("web", types.VirtualMachineCloneSpec{})), "")
	l.equal(l.state("template").Self.Value, "vm-78")
	l.equal(l.state("web").Self.Value, "vm-81")
	l.equal(l.state("web").Config.Uuid, "3969fb7f-87dd-5774-a70b-9904a12ed83a")
	l.equal(diskfile.BackingOf(l.disk("web")).Uuid, "138deb05-ef24-50a2-ba40-16d2610bb5a1")
	l.equal(outcome(l.clone("web", types.VirtualMachineCloneSpec{})), "DuplicateName")
}

func TestConcurrentClonesShareNothing(t *testing.T) {
	l := newLab(t, "")
	var tasks []*object.Task
	for i := range 12 {
		tasks = append(tasks, core.Must(l.clone(fmt.Sprint("a/", i), types.VirtualMachineCloneSpec{})))
	}
	addresses := map[string]bool{}
	for i, task := range tasks {
		l.equal(outcome(task, nil), "")
		addresses[machine.CardsOf(l.state(fmt.Sprint("a%2f", i)))[0].MacAddress] = true
	}
	l.equal(len(addresses), len(tasks))
}

func TestDiskFormatsThroughCloneGrowthAndZeroing(t *testing.T) {
	l := newLab(t, "")
	l.equal(outcome(l.clone("web", types.VirtualMachineCloneSpec{Location: eagerOn("datastore-64")})), "")
	disk := l.disk("web")
	l.equal(diskfile.FileOf(disk).Format, diskfile.Eager)
	l.equal(diskfile.FileOf(l.disk("template")).Format, diskfile.Thin)
	diskfile.SetCapacity(disk, 2<<30)
	l.equal(l.reconfigure("web", change("edit", "", disk)), "")
	l.equal(diskfile.FileOf(l.disk("web")).Format, diskfile.Lazy)
	diskfile.SetCapacity(disk, 1<<30)
	l.equal(l.reconfigure("web", change("edit", "", disk)), "InvalidDeviceOperation")

	manager, datacenter := object.NewVirtualDiskManager(l.client), object.NewDatacenter(l.client, core.Ref{Type: "Datacenter", Value: "datacenter-1"})
	l.equal(core.Must(manager.QueryVirtualDiskInfo(ctx, diskfile.BackingOf(disk).FileName, datacenter, false))[0].DiskType, "preallocated")
	l.equal(outcome(manager.InflateVirtualDisk(ctx, "[LocalDS_0] template/template.vmdk", datacenter)), "")
	l.equal(diskfile.FileOf(l.disk("template")).Format, diskfile.Eager)
	l.equal(outcome(l.vm("web").PowerOn(ctx)), "")
	l.equal(outcome(manager.DeleteVirtualDisk(ctx, diskfile.BackingOf(disk).FileName, datacenter)), "FileLocked")
}

func TestRelocationConvertsOnlyAcrossDatastores(t *testing.T) {
	l := newLab(t, "")
	l.equal(outcome(l.vm("template").Relocate(ctx, eagerOn("datastore-64"), "")), "")
	l.equal(diskfile.FileOf(l.disk("template")).Format, diskfile.Thin)
	l.equal(outcome(l.vm("template").Relocate(ctx, eagerOn("datastore-66"), "")), "")
	l.equal(diskfile.FileOf(l.disk("template")).Format, diskfile.Eager)
	l.equal(diskfile.BackingOf(l.disk("template")).FileName, "[LocalDS_1] template/template.vmdk")
	l.equal(diskfile.Locate(l.server, "[LocalDS_0] template/template.vmdk").Exists(), false)
}

func TestARefusedReconfigureChangesNothing(t *testing.T) {
	l := newLab(t, "")
	l.equal(outcome(l.vm("template").PowerOn(ctx)), "")
	before := l.state("template").Config.ChangeVersion
	withDisk := change("add", "create", newDisk(1, "[LocalDS_0] template/new.vmdk"))
	withDisk.NumCPUs = 2
	for want, spec := range map[string]config{
		"CpuHotPlugNotSupported":    withDisk,
		"MemoryHotPlugNotSupported": {MemoryMB: 2048},
		"InvalidPowerState":         {Firmware: "efi"},
		"ConcurrentAccess":          {ChangeVersion: "stale"},
		"InvalidDeviceSpec":         change("add", "create", newDisk(0, "")),
		"FileNotFound":              change("add", "", newDisk(1, "[LocalDS_0] absent.vmdk")),
	} {
		l.equal(l.reconfigure("template", spec), want)
	}
	l.equal(l.state("template").Config.ChangeVersion, before)
	l.equal(diskfile.Locate(l.server, "[LocalDS_0] template/new.vmdk").Exists(), false)
}

func TestDestroyDeletesEveryAttachedDiskButNotALinkedBase(t *testing.T) {
	l := newLab(t, "")
	l.equal(outcome(l.vm("template").CreateSnapshot(ctx, "base", "", false, false)), "")
	linked := types.VirtualMachineCloneSpec{Snapshot: l.state("template").Snapshot.CurrentSnapshot}
	linked.Location.DiskMoveType = "createNewChildDiskBacking"
	l.equal(outcome(l.clone("web", linked)), "")
	l.equal(diskfile.BackingOf(l.disk("web")).Parent.FileName, "[LocalDS_0] template/template.vmdk")
	l.equal(l.reconfigure("web", change("add", "create", newDisk(1, "[LocalDS_1] data/data.vmdk"))), "")
	l.equal(outcome(l.vm("web").Destroy(ctx)), "")
	l.equal(diskfile.Locate(l.server, "[LocalDS_1] data/data.vmdk").Exists(), false)
	l.equal(diskfile.Locate(l.server, "[LocalDS_0] web").Exists(), false)
	l.equal(outcome(l.vm("template").RemoveAllSnapshot(ctx, nil)), "")
	l.equal(diskfile.BackingOf(l.disk("template")).FileName, "[LocalDS_0] template/template.vmdk")
	l.equal(diskfile.Locate(l.server, "[LocalDS_0] template/template.vmdk").Exists(), true)
}

func TestCustomizationNeedsOneEntryForEachCard(t *testing.T) {
	l := newLab(t, "")
	spec := types.CustomizationSpec{Identity: &types.CustomizationLinuxPrep{HostName: &types.CustomizationFixedName{Name: "web"}}}
	l.equal(outcome(l.vm("template").Customize(ctx, spec)), "NicSettingMismatch")
	spec.NicSettingMap = []types.CustomizationAdapterMapping{{Adapter: types.CustomizationIPSettings{
		Ip: &types.CustomizationFixedIp{IpAddress: "192.0.2.5"}, SubnetMask: "255.255.255.0",
	}}}
	l.equal(outcome(l.vm("template").Customize(ctx, spec)), "")
	l.equal(outcome(l.vm("template").PowerOn(ctx)), "")
	l.equal(core.Must(l.vm("template").WaitForIP(ctx)), "192.0.2.5")
}
