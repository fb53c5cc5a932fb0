import { isDeepStrictEqual } from "node:util";
import { changedArguments } from "../../../schema/compare.ts";
import type { Plan } from "../../../schema/definition.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import type { Context } from "../../define.ts";
import { policyOf } from "../../shared/vm/policy.ts";
import { NO_CHANGE, PlannedEffects } from "../edit/effects.ts";
import type { Origin, VmNotes } from "../edit/notes.ts";
import { declares, notesOf, releasesOf } from "../edit/notes.ts";
import { refuseNewOddValues } from "../edit/odd-values.ts";
import { Restarts } from "../edit/restarts.ts";
import type { VmFields, VmPlanning, VmState } from "../fields.ts";
import { parts, steeringFields, vmFields } from "../fields.ts";
import { planCustomization } from "../guest/customization-plan.ts";
import { withUndeclared } from "../read/import.ts";
import { locate } from "../read/locate.ts";
import { BLANK_DEFAULTS } from "../sources/blank.ts";
import { planSource } from "../sources/plan.ts";
import { publishEffects } from "./effects.ts";
import { planPower, planTemplate } from "./power.ts";
import { refusesReplacement } from "./protection.ts";
import { checkWithFormerIds, isInPlaceOf } from "./replacement.ts";
import { planRestart } from "./restart.ts";
import { checkWithServer, plannedSource } from "./server-checks.ts";

export async function planVm(plan: Plan<VmFields>, context: Context): Promise<void> {
  const notes = notesOf(context);
  refuseNewOddValues(vmFields, plan.config, plan.prior, context.report);
  if (context.report.failed) return;
  if (plan.presumed && !(await isInPlaceOf(plan, context))) plan.predecessor = null;
  if (refusesReplacement(plan, context)) return;
  if (plan.prior?.disks_inherited) notes.born = true;
  let touched = notes.unfinished !== undefined || notes.marked === true;
  const source = plan.prior ? undefined : await plannedSource(plan, context);
  const origin = source?.origin ?? originOf(plan, notes);
  const name = isKnown(plan.config.name) ? plan.config.name : plan.prior?.name;
  const planning: VmPlanning = {
    ...plan,
    name: name ? `VM ${JSON.stringify(name)}` : "a VM",
    report: context.report,
    notes,
    policy: policyOf(plan.config, context.vmPolicy),
    origin,
    releases: releasesOf(origin, notes),
    restarts: new Restarts(),
    effects: new PlannedEffects(),
    touch: (): void => {
      touched = true;
    },
    live: async () => (plan.prior ? locate(plan.prior, context) : undefined),
    readdress: (): void => {
      touched = true;
      Object.assign(plan.planned, { default_ip_address: UNKNOWN, guest_ip_addresses: UNKNOWN });
    },
  };

  await planSource(planning, context);
  if (plan.replace.length === 0 && notes.unfinished !== "birth") planCustomization(planning);
  // Core plans a replacement again as a creation, so limits on editing in place do not apply.
  if (plan.replace.length > 0) return;

  if (plan.prior) notes.origin = origin;
  if (plan.prior && !plan.offline) planning.prior = await withUndeclared(plan.prior, plan.planned, context);
  if (plan.prior && notes.unfinished === "birth") planRebirth(planning, plan.prior);
  if (!planning.prior) planBirth(planning);
  for (const part of parts) {
    await part.plan?.(planning, context);
    if (planning.prior) planning.restarts.addChanged(part.fields as VmFields, plan.planned, planning.prior);
  }
  planTemplate(planning);

  // Core plans an update for any difference, even one between null and false.
  if (!touched && isDeepStrictEqual(plan.planned, plan.prior)) return;
  const changes = plan.prior ? changedArguments(vmFields, plan.planned, plan.prior) : [];
  const changesVm = touched || changes.some((name) => !(name in steeringFields));
  if (planning.prior) planUpdate(planning, planning.prior, changesVm);
  if (planning.prior) publishEffects(planning, planning.prior);
  planCardAddresses(planning);
  if (!plan.offline && !context.report.failed && (changesVm || !plan.prior))
    await checkWithServer(planning, source, context);
  if (plan.predecessor && !plan.offline && !context.report.failed) await checkWithFormerIds(planning, context);
}

function originOf({ config, prior }: Plan<VmFields>, notes: VmNotes): Origin {
  // Only an import leaves `imported` set, whether true or false, and that outlives the notes.
  if (prior?.imported || (prior?.imported === false && !notes.origin)) return "import";
  const has = (blocks: unknown[] | typeof UNKNOWN | undefined): boolean =>
    blocks === UNKNOWN || Boolean(blocks?.length);
  const { clone, ovf_deploy: ovf } = prior ?? config;
  // A new VM's clone source that is not known yet may prove to be an appliance.
  if (has(ovf) || (!prior && has(clone))) return notes.origin ?? "appliance";
  return notes.origin ?? (has(clone) ? "template" : "blank");
}

function planBirth({ config, planned, origin }: VmPlanning): void {
  const inherits = isKnown(config.disk) ? config.disk.length === 0 || null : UNKNOWN;
  const disks_inherited = origin === "blank" ? null : inherits;
  Object.assign(planned, { ...NO_CHANGE, customization_pending: [], disks_inherited, imported: null });
  if (origin !== "blank") return;
  const defaults = Object.entries(BLANK_DEFAULTS).filter(
    ([name]) => config[name as keyof typeof BLANK_DEFAULTS] === null,
  );
  Object.assign(planned, Object.fromEntries(defaults));
}

/** A VM whose creation was interrupted is planned as a new one that already has its ids. */
function planRebirth(planning: VmPlanning, { id, uuid, moid }: VmState): void {
  Object.assign(planning.planned, planning.afresh(), { id, uuid, moid });
  planning.prior = null;
  planning.report.warn(`${planning.name} is unfinished`, "Its creation was interrupted. This plan finishes it.");
}

function planUpdate(planning: VmPlanning, prior: VmState, changesVm: boolean): void {
  const { config, planned, notes, report, name } = planning;
  if (notes.marked) report.warn(`${name} is still marked as unfinished`, "This plan removes the mark of its creation.");
  if (prior.imported) planned.imported = false;
  if (prior.disks_inherited) planned.disks_inherited = isKnown(config.disk) ? !declares(config.disk) || null : UNKNOWN;
  planned.reboot_required = false;
  if (!changesVm) return;
  planned.change_version = UNKNOWN;
  const endsOff = planPower(planning, prior);
  if (!endsOff) planRestart(planning, prior);
}

/** Each card's addresses are unknown whenever the guest's are. */
function planCardAddresses({ config, planned }: VmPlanning): void {
  const { network_interface: nics } = planned;
  if (isKnown(planned.guest_ip_addresses) || !isKnown(nics) || !isKnown(config.network_interface)) return;
  if (config.network_interface.length > 0)
    planned.network_interface = nics.map((nic) => ({ ...nic, ip_addresses: UNKNOWN }));
}
