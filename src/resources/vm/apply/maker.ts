/** Who is making a VM, and whether they are still at it. A login outlives a killed process, so it cannot tell. */

import { createHash, randomBytes } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { markOf, markOption, setMark } from "./mark.ts";

const ANSWER_EVERY_MS = 5000;
const ANSWER_WITHIN_MS = 20_000;
const QUESTION = "_asked";

export function digestOf(facts: unknown): string {
  return createHash("sha256").update(JSON.stringify(facts)).digest("hex").slice(0, 32);
}

/** Names the kernel and the namespace in which a process id means something. Only Linux tells. */
function machineId(): string {
  try {
    return digestOf([readFileSync("/proc/sys/kernel/random/boot_id", "utf8"), readlinkSync("/proc/self/ns/pid")]);
  } catch {
    return "";
  }
}

/** `what` is a digest of the VM that is asked for. */
export function birthMark(what: string): string {
  return [what, machineId(), process.pid, randomBytes(4).toString("hex")].join("_");
}

export function marksSameVm(mark: string, other: string): boolean {
  return mark.split("_")[0] === other.split("_")[0];
}

/** Undefined where this machine cannot tell. A killed process may linger as a zombie. */
function isRunningHere(mark: string): boolean | undefined {
  const [, machine, pid] = mark.split("_");
  if (!machine || machine !== machineId()) return undefined;
  // Within one process, a name is claimed before its VM is made.
  if (Number(pid) === process.pid) return false;
  try {
    process.kill(Number(pid), 0);
    return !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH" ? false : undefined;
  }
}

/**
 * Puts `own` in place of the mark of a maker that is gone, and returns whether it did. A maker on another machine is
 * asked through the mark itself, which it writes back if it lives.
 */
export async function takeOverMark(machine: LiveVm, own: string, context: Context): Promise<boolean> {
  const { vc, gate, signal } = context;
  const { ref } = machine;
  const found = markOf(machine) ?? "";
  // With the version, of two runs that try at once only one succeeds.
  const write = (mark: string, { changeVersion }: vim.VirtualMachineConfigInfo): Promise<unknown> =>
    gate.task("ReconfigVM_Task", ref, { spec: { extraConfig: markOption(mark), changeVersion } }, { signal });
  const isRunning = isRunningHere(found);
  if (isRunning) return false;
  let { config } = machine;
  if (isRunning === undefined) {
    const question = `${found.split(QUESTION)[0]}${QUESTION}${own.split("_").at(-1)}`;
    await write(question, config);
    const isAnswered = (vm: { config?: vim.VirtualMachineConfigInfo | undefined }): true | undefined => {
      config = vm.config ?? config;
      return markOf({ config }) !== question || undefined;
    };
    if (await vc.watch("VirtualMachine", ref.value, ["config"], isAnswered, { signal, timeoutMs: ANSWER_WITHIN_MS }))
      return false;
  }
  await write(own, config);
  return true;
}

/** Answers whoever asks whether this run still makes the VM. Returns the way to stop. */
export function answerForMark(vm: MoRef, own: string, context: Context): () => Promise<void> {
  const done = new AbortController();
  const answer = async (): Promise<void> => {
    const config = (await context.vc.read("VirtualMachine", vm.value, ["config"]))?.config;
    if (config && markOf({ config })?.startsWith(own + QUESTION)) await setMark(context, vm, own);
  };
  const answering = (async (): Promise<void> => {
    const pause = (): Promise<boolean> =>
      sleep(ANSWER_EVERY_MS, true, { signal: done.signal, ref: false }).catch(() => false);
    while (await pause()) await answer().catch(() => undefined);
  })();
  return () => {
    done.abort();
    return answering;
  };
}
