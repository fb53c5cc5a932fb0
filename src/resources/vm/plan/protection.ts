import type { Plan } from "../../../schema/definition.ts";
import { isKnown } from "../../../schema/value.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, onePer } from "../../../vsphere/index.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import type { VmNotes } from "../edit/notes.ts";
import { notesOf } from "../edit/notes.ts";
import { tellPredecessor } from "../edit/successor.ts";
import type { ObservedVm, VmFields, VmPlanning, VmState } from "../fields.ts";
import { neededSources } from "./needs.ts";

const REMEDY = "Set deletion_protection = false, and apply that first.";
const TAINTED_REMEDY = `If it is tainted, untaint it. ${REMEDY}`;

/** A tainted VM's notes reach its refresh, and not its successor's plan. */
const neverRan = onePer((_: Client) => new Set<string>());

export function refuseDestroy({ deletion_protection: guarded, name, id }: VmState, { vc, report }: Context): void {
  if (guarded) report.error(`VM ${JSON.stringify(name)} is protected from deletion`, REMEDY);
  if (neededSources(vc).has(id)) {
    const detail = "This run replaces another VM with a clone of it. Destroy it in a later apply.";
    report.error(`VM ${JSON.stringify(name)} is still needed`, detail);
  }
}

/** The CLI asks for no plan of the destruction of a tainted VM, so the apply checks too. */
export function requireUnprotected({ deletion_protection: guarded, id }: VmState, { successor }: VmNotes): void {
  if (guarded || (successor?.isProtected && !successor.neverRan?.includes(id)))
    throw new Error(`It is protected from deletion. ${TAINTED_REMEDY}`);
}

/** Whatever its cause, `-replace` included, a replacement ends in the plan of a creation. */
export function refusesReplacement(
  { config, prior, predecessor, presumed }: Plan<VmFields>,
  context: Context,
): boolean {
  const { deletion_protection: asked } = config;
  if (!prior && asked) tellPredecessor(notesOf(context), { isProtected: true, neverRan: [...neverRan(context.vc)] });
  if (!predecessor) return false;
  const { id = "", name, deletion_protection: guarded } = predecessor;
  if (!guarded && (!asked || neverRan(context.vc).has(id))) return false;
  const doubt = guarded || isKnown(asked) ? "" : ", and deletion_protection is not known yet";
  const detail = `This plan would replace it${doubt}. ${presumed ? TAINTED_REMEDY : REMEDY}`;
  context.report.error(`VM ${JSON.stringify(name)} is protected from deletion`, detail, ["deletion_protection"]);
  return true;
}

export function refuseDiskDeletion({ config, report, name }: VmPlanning, prior: VmState, effect: string): void {
  if (!prior.deletion_protection && config.deletion_protection !== true) return;
  const detail = `This plan has the effect ${effect}. To keep the file, first apply keep_on_remove = true. Otherwise: ${REMEDY}`;
  report.error(`The disks of ${name} are protected from deletion`, detail, ["deletion_protection"]);
}

/** A VM whose creation failed holds nothing until it first runs. From then on it has the protection that it asked for. */
export async function observeProtection({ ref, power, config }: LiveVm, context: Context): Promise<ObservedVm> {
  const notes = notesOf(context);
  if (!notes.unprotected || !context.refreshing) return {};
  if (power === "off" && !(await wasEverStarted(context.vc, ref))) {
    neverRan(context.vc).add(config.uuid);
    return {};
  }
  notes.unprotected = undefined;
  return { deletion_protection: true };
}

async function wasEverStarted(vc: Client, vm: MoRef): Promise<boolean> {
  const manager = (await vc.about()).content.eventManager as MoRef;
  const eventTypeId = ["VmPoweredOnEvent", "DrsVmPoweredOnEvent"];
  const events = await vc.call("QueryEvents", manager, {
    filter: { entity: { entity: vm, recursion: "self" }, eventTypeId },
  });
  return Boolean(events?.length);
}
