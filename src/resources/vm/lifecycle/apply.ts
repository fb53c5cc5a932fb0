import { ArgumentError } from "../../../schema/diagnostics.ts";
import { awaitGuest } from "../guest/wait.ts";
import type { Job, WriteContext } from "../job.ts";
import { type Machine, type PowerState, rereadMachine } from "../machine.ts";
import { notesOf } from "../notes.ts";
import { powerOn, shutDown, suspend } from "../power.ts";
import { markAsTemplate, markAsVm } from "./template.ts";

/** What the VM is to be when the apply ends. With no `power`, only a new or restarted VM is started. */
export interface Goal {
  power: PowerState | null;
  template: boolean;
}

/** A plan that found the VM running has announced no start, so one that someone has stopped since stays so. */
export function goalOf({ prior }: Job, found: Machine, { config }: WriteContext): Goal {
  const template = config.template ?? found.config.template;
  if (template && config.power_state && config.power_state !== "off")
    throw new ArgumentError("power_state", "the VM is a template, which cannot run. Set template = false.");
  const keepsRunning = config.power_state === "on" && prior?.power_state === "on";
  return { template, power: template ? "off" : keepsRunning ? null : config.power_state };
}

/** A VM that is to be off stops before it is changed, and one that is to resume does so before. */
export async function prepareForChanges(goal: Goal, job: Job, found: Machine, context: WriteContext): Promise<Machine> {
  const { vc, signal } = context;
  const notes = notesOf(context);
  refuseUnplannedStop(goal, job, found);
  if (goal.power === "off" && notes.unfinished === "start") notes.unfinished = undefined;
  if (found.config.template) return goal.template ? found : markAsVm(vc, found, job.targets);
  if (goal.power === "off" && found.power !== "off") await shutDown(context, found, job.wanted, signal);
  else if (goal.power === "on" && found.power === "suspended") await start(job, found, context);
  else return found;
  return rereadMachine(vc, found.ref);
}

/** A plan that found the VM stopped has announced no stop. */
function refuseUnplannedStop({ power, template }: Goal, { prior }: Job, found: Machine): void {
  if (!prior || !power || power !== prior.power_state || found.power === power || found.power === "off") return;
  throw new ArgumentError(
    template ? "template" : "power_state",
    `the plan took the VM to be ${power}, and it is ${found.power} now. Nothing was changed. Plan again.`,
  );
}

/** Starts the VM if it is to run, or makes it a template. Returns whether it booted. */
export async function startOrStow(goal: Goal, job: Job, machine: Machine, context: WriteContext): Promise<boolean> {
  const notes = notesOf(context);
  if (goal.power === "off") {
    if (goal.template) await markAsTemplate(context, machine.ref);
    notes.unfinished = undefined;
    return false;
  }
  if (!job.prior) notes.unfinished = "start";
  if (notes.unfinished !== "start") {
    if (!goal.power || machine.power !== "off") return false;
    // Someone else may have booted the VM since its customization was staged.
    const { tools } = (await rereadMachine(context.vc, machine.ref)).config;
    if (!tools?.pendingCustomization) notes.awaitedAfterEvent = undefined;
  }
  await start(job, machine, context);
  return true;
}

async function start(job: Job, machine: Machine, context: WriteContext): Promise<void> {
  const { signal } = context;
  if (machine.power !== "on") await powerOn(machine.ref, job.wanted, context, signal);
  await awaitGuest(job, machine, context).finally(() => {
    if (!signal.aborted) Object.assign(notesOf(context), { unfinished: undefined, awaitedAfterEvent: undefined });
  });
}

export async function suspendIfAsked(goal: Goal, machine: Machine, context: WriteContext): Promise<void> {
  if (goal.power === "suspended" && machine.power === "on") await suspend(context, machine.ref, context.signal);
}
