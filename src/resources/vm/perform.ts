import type * as vim from "../../vsphere/generated/vim.ts";
import { type Client, Fault, isA, isFault, type MoRef } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import type { LiveDisk } from "./disks/live.ts";
import type { Job } from "./job.ts";
import type { Machine } from "./machine.ts";
import { MARK_KEY, RESTART_MARK, setMark } from "./mark.ts";
import { notesOf } from "./notes.ts";
import { patiently } from "./patience.ts";
import { shutDown } from "./power.ts";
import type { Step } from "./steps.ts";

export async function perform(step: Step, job: Job, machine: Machine, context: Context): Promise<unknown> {
  const { vc, gate, signal } = context;
  const { wanted } = job;
  const { ref } = machine;
  context.log("info", `VM ${JSON.stringify(wanted.name)}: ${step.do}`);
  switch (step.do) {
    case "shut down":
      await setMark(context, ref, RESTART_MARK);
      notesOf(context).unfinished = "start";
      return shutDown(context, machine, wanted, signal);
    case "move to pool":
      return gate.call("MoveIntoResourcePool", step.pool, { list: [ref] });
    case "relocate": {
      const migration = gate.task("RelocateVM_Task", ref, { spec: step.spec }, { signal });
      return patiently(migration, ["migrate_wait_timeout"], wanted.migrate_wait_timeout, wanted.name, context);
    }
    case "upgrade":
      return vc.task("UpgradeVM_Task", ref, { version: step.version }, { signal });
    case "reconfigure":
      return reconfigure(machine, step.spec, context);
    case "apply EVC":
      return vc.task("ApplyEvcModeVM_Task", ref, { mask: step.masks, completeMasks: true }, { signal });
    case "zero":
      return zero(step.disk, job, machine, context);
  }
}

async function reconfigure(
  { ref, power }: Machine,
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

/** Both calls keep the disk's data. Storage that offers only thin disks refuses them, which is no reason to fail. */
async function zero(
  disk: LiveDisk,
  { targets, server, wanted }: Job,
  { ref }: Machine,
  { vc, signal, report }: Context,
): Promise<void> {
  const method = disk.format === "thin" ? "InflateVirtualDisk_Task" : "EagerZeroVirtualDisk_Task";
  const args = { name: disk.backing.fileName, datacenter: targets.pool?.datacenter };
  try {
    await vc.task(method, server.content.virtualDiskManager as MoRef, args, { signal });
    // The VM does not notice by itself that its file changed.
    await vc.call("Reload", ref, {}, { repeatable: true });
  } catch (error) {
    if (!(error instanceof Fault) || signal.aborted) throw error;
    report.warn(`Could not zero ${disk.path} of VM ${JSON.stringify(wanted.name)}`, error.message);
  }
}
