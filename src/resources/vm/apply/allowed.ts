/** What the gate lets a VM's apply do. For an update that is read from `planned_effects`, which the user saw. */

import { changedArguments } from "../../../schema/compare.ts";
import { isA } from "../../../vsphere/index.ts";
import { identityOfDevice, OTHER_DEVICES } from "../../../vsphere/strikes.ts";
import type { Change, Context } from "../../define.ts";
import type { Effect } from "../../gate/gate.ts";
import { each } from "../../gate/gate.ts";
import { hasEffect } from "../edit/effects.ts";
import type { VmNotes } from "../edit/notes.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmFields, VmState, VmValues } from "../fields.ts";
import { parts, vmFields } from "../fields.ts";
import { locate } from "../read/locate.ts";

export function allowedEffects({ prior, planned }: Change<VmFields>, context: Context): Promise<Effect[]> | Effect[] {
  const { birth } = notesOf(context);
  if (!planned) return ofDestroy(prior as VmState, context);
  if (birth && (!prior || notesOf(context).unfinished === "birth")) return ofBirth(birth, planned);
  return prior ? ofUpdate(prior, planned, context) : [];
}

/** An adopted VM may be in use, so a creation takes nothing from it but what its source brought, and no disk. */
function ofBirth({ moid, brought }: NonNullable<VmNotes["birth"]>, planned: VmValues): Effect[] {
  const stops = planned.template || planned.power_state === "off";
  return [
    ...(["move", "migrate", "customize"] as const).map((harm) => ({ harm, target: moid })),
    ...each("stop", stops ? [moid] : []),
    ...each("suspend", planned.power_state === "suspended" ? [moid] : []),
    ...each("detach", [OTHER_DEVICES, ...brought.map(({ identity }) => identity)]),
  ];
}

async function ofUpdate(prior: VmState, planned: VmValues, context: Context): Promise<Effect[]> {
  const moid = await moidOf(prior, context);
  const changes: string[] = changedArguments(vmFields, planned, prior);
  const when = (allowed: unknown, harm: Effect["harm"], target = moid): Effect[] => (allowed ? [{ harm, target }] : []);
  const suspends = planned.power_state === "suspended";
  return [
    ...when(hasEffect("restart", planned) || (hasEffect("power_off", planned) && !suspends), "stop"),
    ...when(suspends && (hasEffect("power_off", planned) || prior.power_state === "off"), "suspend"),
    ...when(hasEffect("migrate", planned), "migrate"),
    ...when(hasEffect("migrate", planned) || changes.includes("folder"), "move"),
    ...when(hasEffect("customize", planned), "customize"),
    ...when(changes.length > 0, "detach", OTHER_DEVICES),
    ...(await ofParts(prior, planned, context)),
  ];
}

/** Any disk may be detached, since that is how a destroy spares one. */
async function ofDestroy(prior: VmState, context: Context): Promise<Effect[]> {
  const moid = await moidOf(prior, context);
  const found = moid ? await context.vc.read("VirtualMachine", moid, ["config.hardware.device"]) : undefined;
  const attached = (found?.["config.hardware.device"] ?? []).filter((device) => isA(device, "VirtualDisk"));
  return [
    { harm: "stop", target: moid },
    { harm: "delete", target: moid },
    ...(await ofParts(prior, null, context)),
    ...each("detach", attached.map(identityOfDevice)),
  ];
}

async function ofParts(prior: VmState, planned: VmValues | null, context: Context): Promise<Effect[]> {
  return (await Promise.all(parts.map((part) => part.effects?.(prior, planned, context) ?? []))).flat();
}

/** The oldest state versions keep nothing but the UUID. */
async function moidOf(prior: VmState, context: Context): Promise<string | undefined> {
  return prior.moid || (await locate(prior, context))?.ref.value;
}
