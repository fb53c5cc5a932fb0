import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, isA, isFault } from "../../../vsphere/index.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmValues } from "../fields.ts";
import { MARK_KEY, RESTART_MARK, setMark } from "./mark.ts";
import { shutDown } from "./power.ts";
import { noteStartIsOwed } from "./progress.ts";

export async function reconfigure(
  { ref, power }: LiveVm,
  spec: vim.VirtualMachineConfigSpec,
  { vc, gate, signal }: Context,
): Promise<void> {
  const done = new AbortController();
  if (power === "on" && spec.deviceChange?.some(({ device }) => isA(device, "VirtualCdrom"))) {
    // If the answer fails, the task's own outcome says so.
    releaseLockedCdrom(vc, ref, done.signal).catch(() => undefined);
  }
  try {
    await gate.task("ReconfigVM_Task", ref, { spec }, { signal }).catch((error: unknown) => {
      const extraConfig = spec.extraConfig?.filter(({ key }) => key !== MARK_KEY);
      // A user without the privilege for advanced settings goes without the mark that a library deploy moves there.
      if (!isFault(error, "NoPermission") || extraConfig?.length === spec.extraConfig?.length) throw error;
      return gate.task("ReconfigVM_Task", ref, { spec: { ...spec, extraConfig } }, { signal });
    });
  } finally {
    done.abort();
  }
}

/** Ejecting a medium that the guest has locked stalls the task on a question. */
async function releaseLockedCdrom(vc: Client, vm: MoRef, signal: AbortSignal): Promise<void> {
  const isAsked = ({
    "runtime.question": question,
  }: {
    "runtime.question"?: vim.VirtualMachineQuestionInfo | undefined;
  }): string | undefined =>
    question?.message?.some(({ id }) => id === "msg.cdromdisconnect.locked") ? question.id : undefined;
  const questionId = await vc.watch("VirtualMachine", vm.value, ["runtime.question"], isAsked, { signal });
  if (questionId) await vc.call("AnswerVM", vm, { questionId, answerChoice: "0" });
}

export async function shutDownToRestart(vm: LiveVm, wanted: VmValues, context: Context): Promise<void> {
  await setMark(context, vm.ref, RESTART_MARK);
  noteStartIsOwed(notesOf(context));
  await shutDown(context, vm, wanted, context.signal);
}
