import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { LiveVm, PowerState } from "../../../vsphere/vm/live-vm.ts";
import { rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import { ChangedSincePlanError } from "../../gate/gate.ts";
import { markAsTemplate, markAsVm } from "../../shared/vm/template.ts";
import { hasEffect } from "../edit/effects.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmEdit, VmValues, WriteContext } from "../fields.ts";
import { awaitGuest } from "../guest/wait.ts";
import { unmarking } from "./mark.ts";
import { powerOn, shutDown, suspend } from "./power.ts";
import { noteFinished, noteStartIsOwed } from "./progress.ts";

/** What the VM is to be when the apply ends. With no `power`, only a new or restarted VM is started. */
export interface Goal {
  power: PowerState | null;
  template: boolean;
}

/** A plan that found the VM running has announced no start, so one that someone has stopped since stays so. */
export function goalOf({ prior }: VmEdit, vm: LiveVm, { config }: WriteContext): Goal {
  const template = config.template ?? vm.config.template;
  if (template && config.power_state && config.power_state !== "off")
    throw new ArgumentError("power_state", "the VM is a template, which cannot run. Set template = false.");
  const keepsRunning = config.power_state === "on" && prior?.power_state === "on";
  return { template, power: template ? "off" : keepsRunning ? null : config.power_state };
}

/** A VM that is to be off stops before it is changed, and one that is to resume does so before. */
export async function prepareForChanges(goal: Goal, edit: VmEdit, vm: LiveVm, context: WriteContext): Promise<LiveVm> {
  const { vc, signal } = context;
  const notes = notesOf(context);
  refuseUnplannedStop(goal, edit, vm);
  if (goal.power === "off" && notes.unfinished === "start") noteFinished(notes);
  if (vm.config.template) return goal.template ? vm : markAsVm(vc, vm, edit.found);
  if (goal.power === "off" && vm.power !== "off") await shutDown(context, vm, edit.wanted, signal);
  else if (goal.power === "on" && vm.power === "suspended") await start(edit, vm, context);
  else return vm;
  return rereadLiveVm(vc, vm.ref);
}

/** A plan that found the VM stopped has announced no stop. */
function refuseUnplannedStop({ power, template }: Goal, { prior }: VmEdit, vm: LiveVm): void {
  if (!prior || !power || power !== prior.power_state || vm.power === power || vm.power === "off") return;
  throw new ArgumentError(
    template ? "template" : "power_state",
    `the plan took the VM to be ${power}, and it is ${vm.power} now. Nothing was changed. Plan again.`,
  );
}

/** Starts the VM if it is to run, or makes it a template. Returns whether it booted. */
export async function startOrMakeTemplate(
  goal: Goal,
  edit: VmEdit,
  machine: LiveVm,
  context: WriteContext,
): Promise<boolean> {
  const notes = notesOf(context);
  if (goal.power === "off") {
    if (goal.template) await markAsTemplate(context.vc, machine.ref, unmarking(context));
    noteFinished(notes);
    return false;
  }
  if (!edit.prior) noteStartIsOwed(notes);
  if (notes.unfinished !== "start") {
    if (!goal.power || machine.power !== "off") return false;
    // Someone else may have booted the VM since its customization was staged.
    const { tools } = (await rereadLiveVm(context.vc, machine.ref)).config;
    if (!tools?.pendingCustomization) notes.awaitedAfterEvent = undefined;
  }
  await start(edit, machine, context);
  return true;
}

async function start(edit: VmEdit, machine: LiveVm, context: WriteContext): Promise<void> {
  const { signal } = context;
  // Its present host, since a VM that DRS has moved since the plan has no move back in that plan.
  const host = context.config.host_system_id ? machine.host : undefined;
  if (machine.power !== "on") await powerOn(machine.ref, edit.wanted, context, signal, host);
  await awaitGuest(edit, machine, context).finally(() => {
    if (signal.aborted) return;
    noteFinished(notesOf(context));
    notesOf(context).awaitedAfterEvent = undefined;
  });
}

export async function suspendIfAsked(goal: Goal, machine: LiveVm, context: WriteContext): Promise<void> {
  if (goal.power === "suspended" && machine.power === "on") await suspend(context, machine.ref, context.signal);
}

export function refuseUnplannedPowerCut(wanted: VmValues, { power, guest }: LiveVm): void {
  const asksGuest = hasEffect("restart", wanted, "shuts") || hasEffect("power_off", wanted, "shuts");
  if (asksGuest && power !== "off" && guest["guest.toolsRunningStatus"] !== "guestToolsRunning")
    throw new ChangedSincePlanError("VMware Tools have stopped since the plan, which did not say to cut the power");
}
