package guest

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"holdfast/sandbox/core"
	"holdfast/sandbox/vms/diskfile"
	"holdfast/sandbox/vms/machine"
)

// answers has a channel for each VM whose task waits on a question.
var answers core.Table[core.Ref, chan string]

// QuestionDomain stalls a VM's task until its question is answered (VirtualMachineRuntimeInfo.question).
func QuestionDomain(s *core.Server) {
	core.HandleTask(s, "", func(c *core.Call, _ *types.PowerOnVM_Task) any {
		if vm := c.VM(); s.Awkward && vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff {
			checkDiskUUIDs(s, vm)
			openSerialFiles(s, vm)
		}
		return c.NextInline()
	})
	core.HandleTask(s, "", func(c *core.Call, req *types.ReconfigVM_Task) any {
		checkDoorLock(s, c.VM(), req.Spec.DeviceChange)
		return c.NextInline()
	})
	for _, method := range []string{"PowerOnVM_Task", "ReconfigVM_Task"} {
		s.HandleNamed("", method, func(c *core.Call) any {
			if question := c.VM().Runtime.Question; question != nil {
				core.Refuse(&types.QuestionPending{Text: question.Text}, "The operation cannot be allowed at the current time because the virtual machine has a question pending: '%s'.", question.Text)
			}
			return c.Next()
		})
	}
	core.Handle(s, "", func(c *core.Call, req *types.AnswerVM) any {
		vm := c.VM()
		question := core.Value(vm.Runtime.Question)
		if question.Id != req.QuestionId {
			core.RefuseArgument("questionId")
		}
		for _, choice := range question.Choice.ChoiceInfo {
			if choice := choice.GetElementDescription(); choice.Key == req.AnswerChoice {
				vm.Runtime.Question = nil
				answers.In(s)[vm.Self] <- choice.Summary
				return nil
			}
		}
		core.RefuseArgument("answerChoice")
		return nil
	})
}

// ask returns the answer in lower case. The advanced setting answer.ID gives it beforehand (VMware KB 1027096).
func ask(s *core.Server, vm *core.VM, id, text string, choices ...types.Description) string {
	answer := core.OptionValue(vm.Config.ExtraConfig, "answer."+id)
	if answer == "" {
		question := &types.VirtualMachineQuestionInfo{Id: "_vmx" + s.NextID(), Text: text, Message: []types.VirtualMachineMessage{{Id: id, Text: text}}}
		for i, choice := range choices {
			question.Choice.ChoiceInfo = append(question.Choice.ChoiceInfo, &types.ElementDescription{Description: choice, Key: strconv.Itoa(i)})
		}
		answered := make(chan string, 1)
		vm.Runtime.Question, answers.In(s)[vm.Self] = question, answered
		s.Changed()
		s.Unlocked(func() { answer = <-answered })
	}
	return strings.ToLower(answer)
}

func confirm(s *core.Server, vm *core.VM, id, text string) {
	if ask(s, vm, id, text, types.Description{Label: "button.yes", Summary: "Yes"}, types.Description{Label: "button.no", Summary: "No"}) != "yes" {
		core.Refuse(&types.GenericVmConfigFault{Reason: text}, "The question was answered with No: %s", text)
	}
}

// openSerialFiles writes a line at each start. The choices are those of vmware/ansible-vsphere-gos-validation#176.
func openSerialFiles(s *core.Server, vm *core.VM) {
	for _, port := range machine.DevicesOf[*types.VirtualSerialPort](vm.Config.Hardware.Device) {
		backing, isFile := port.Backing.(*types.VirtualSerialPortFileBackingInfo)
		if !isFile {
			continue
		}
		file := diskfile.Locate(s, backing.FileName).Local()
		output, missing := os.ReadFile(file)
		if missing == nil {
			switch ask(s, vm, "msg.serial.file.open", "The serial port output file \""+backing.FileName+"\" already exists. Replace it, or append to it?",
				types.Description{Label: "button.serial.file.append", Summary: "Append"},
				types.Description{Label: "button.serial.file.overwrite", Summary: "Replace"},
				types.Description{Label: "button.cancel", Summary: "Cancel"}) {
			case "replace":
				output = nil
			case "cancel":
				core.Refuse(&types.RequestCanceled{}, "The task was canceled by a user.")
			}
		}
		_ = os.WriteFile(file, append(output, "boot\n"...), 0o600) // a port whose directory is missing stays silent
	}
}

// checkDiskUUIDs asks the question that VMware's vic answers beforehand (lib/spec/spec.go). Its wording is ours.
func checkDiskUUIDs(s *core.Server, vm *core.VM) {
	var seen []string
	for _, disk := range machine.DevicesOf[*types.VirtualDisk](vm.Config.Hardware.Device) {
		if backing, ok := disk.Backing.(*diskfile.FlatBacking); ok && backing.Uuid != "" {
			if slices.Contains(seen, backing.Uuid) {
				confirm(s, vm, "msg.disk.duplicateUUID", "Two disks of this virtual machine have the same UUID. Continue?")
			}
			seen = append(seen, backing.Uuid)
		}
	}
}

// checkDoorLock asks the question that terraform-provider-vsphere answers during each reconfiguration.
func checkDoorLock(s *core.Server, vm *core.VM, changes []types.BaseVirtualDeviceConfigSpec) {
	if machine.IsOn(vm) && BehaviourOf(s, vm).LocksCdrom && slices.ContainsFunc(changes, func(change types.BaseVirtualDeviceConfigSpec) bool {
		spec := change.GetVirtualDeviceConfigSpec()
		_, isDrive := spec.Device.(*types.VirtualCdrom)
		return isDrive && spec.Operation != types.VirtualDeviceConfigSpecOperationAdd
	}) {
		confirm(s, vm, "msg.cdromdisconnect.locked", "The guest operating system has locked the CD-ROM door. Disconnect anyway and override the lock?")
	}
}
