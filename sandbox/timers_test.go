package main

import (
	"testing"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/machine"
)

type clockBacking = types.VirtualPrecisionClockSystemClockBackingInfo

func newWatchdog(runOnBoot bool) *types.VirtualWDT {
	return &types.VirtualWDT{VirtualDevice: types.VirtualDevice{Key: -1}, RunOnBoot: runOnBoot}
}

func newClock(protocol string) *types.VirtualPrecisionClock {
	return &types.VirtualPrecisionClock{VirtualDevice: types.VirtualDevice{Key: -1, Backing: &clockBacking{Protocol: protocol}}}
}

func (l lab) watchdog(name string) *types.VirtualWDT {
	return machine.DevicesOf[*types.VirtualWDT](l.state(name).Config.Hardware.Device)[0]
}

func (l lab) clock(name string) *types.VirtualPrecisionClock {
	return machine.DevicesOf[*types.VirtualPrecisionClock](l.state(name).Config.Hardware.Device)[0]
}

func (l lab) changeTemplate(operation string, device types.BaseVirtualDevice) string {
	return l.reconfigure("template", change(operation, "", device))
}

// newTimerLab has the oldest release and hardware that take the timers.
func newTimerLab(t *testing.T) lab {
	l := newLab(t, "7.0")
	l.equal(outcome(l.vm("template").UpgradeVM(ctx, "vmx-17")), "")
	return l
}

func forEachTimer(t *testing.T, test func(t *testing.T, timer types.BaseVirtualDevice)) {
	for _, timer := range []types.BaseVirtualDevice{newWatchdog(true), newClock("ptp")} {
		t.Run(core.TypeName(timer), func(t *testing.T) { test(t, timer) })
	}
}

func TestATimerNeedsRelease7AndHardware17(t *testing.T) {
	forEachTimer(t, func(t *testing.T, timer types.BaseVirtualDevice) {
		old := newLab(t, "6.7.3")
		old.equal(old.changeTemplate("add", timer), "InvalidRequest")
		l := newLab(t, "7.0")
		l.equal(outcome(l.vm("template").UpgradeVM(ctx, "vmx-15")), "")
		l.equal(l.changeTemplate("add", timer), "DeviceUnsupportedForVmVersion")
		l.equal(outcome(l.vm("template").UpgradeVM(ctx, "vmx-17")), "")
		l.equal(l.changeTemplate("add", timer), "")
	})
}

func TestAVMHasOneTimerOfEachKind(t *testing.T) {
	l := newTimerLab(t)
	for _, want := range []string{"", "InvalidDeviceSpec"} {
		l.equal(l.changeTemplate("add", newWatchdog(false)), want)
		l.equal(l.changeTemplate("add", newClock("")), want)
	}
}

func TestATimerChangesOnlyWhileTheVMIsOff(t *testing.T) {
	forEachTimer(t, func(t *testing.T, timer types.BaseVirtualDevice) {
		l := newTimerLab(t)
		vm := l.vm("template")
		for _, step := range []struct {
			operation string
			left      int
		}{{"add", 1}, {"edit", 1}, {"remove", 0}} {
			l.equal(outcome(vm.PowerOn(ctx)), "")
			l.equal(l.changeTemplate(step.operation, timer), "InvalidPowerState")
			l.equal(outcome(vm.PowerOff(ctx)), "")
			l.equal(l.changeTemplate(step.operation, timer), "")
			found := core.Must(vm.Device(ctx)).SelectByType(timer)
			l.equal(len(found), step.left)
			if step.left > 0 {
				timer = found[0]
			}
		}
	})
}

func TestAClockTakesPTPOrNTPOrAny(t *testing.T) {
	l := newTimerLab(t)
	l.equal(l.changeTemplate("add", newClock("any")), "InvalidDeviceSpec")
	l.equal(l.changeTemplate("add", newClock("ptp")), "")
	clock := l.clock("template")
	for _, protocol := range []string{"ntp", ""} {
		clock.Backing = &clockBacking{Protocol: protocol}
		l.equal(l.changeTemplate("edit", clock), "")
		l.equal(l.clock("template").Backing.(*clockBacking).Protocol, protocol)
	}
	clock.Backing = &clockBacking{Protocol: "PTP"}
	l.equal(l.changeTemplate("edit", clock), "InvalidDeviceSpec")
}

func TestAWatchdogRunsFromBootOnlyIfAsked(t *testing.T) {
	l := newTimerLab(t)
	l.equal(l.changeTemplate("add", newWatchdog(false)), "")
	for _, runOnBoot := range []bool{true, false} {
		timer := l.watchdog("template")
		timer.RunOnBoot, timer.Running = runOnBoot, true
		l.equal(l.changeTemplate("edit", timer), "")
		l.equal(l.watchdog("template").Running, false)
		l.equal(outcome(l.vm("template").PowerOn(ctx)), "")
		l.equal(l.watchdog("template").Running, runOnBoot)
		l.equal(outcome(l.vm("template").PowerOff(ctx)), "")
		l.equal(l.watchdog("template").Running, false)
	}
}

func TestTimersSurviveAClone(t *testing.T) {
	l := newTimerLab(t)
	l.equal(l.changeTemplate("add", newWatchdog(true)), "")
	l.equal(l.changeTemplate("add", newClock("ntp")), "")
	l.equal(outcome(l.vm("template").PowerOn(ctx)), "")
	l.equal(outcome(l.clone("web", types.VirtualMachineCloneSpec{})), "")
	l.equal(l.watchdog("web").RunOnBoot, true)
	l.equal(l.watchdog("web").Running, false)
	l.equal(l.watchdog("template").Running, true)
	l.equal(l.clock("web").Backing.(*clockBacking).Protocol, "ntp")
}
