import { isDeepStrictEqual } from "node:util";
import { changedArguments } from "../../schema/compare.ts";
import type { Plan } from "../../schema/definition.ts";
import { ArgumentError, Report } from "../../schema/diagnostics.ts";
import type { ObjectValue } from "../../schema/value.ts";
import { isEmpty, isKnown, isWhollyKnown, UNKNOWN } from "../../schema/value.ts";
import { workingValues } from "../../schema/working.ts";
import type { Context } from "../define.ts";
import { sameFolderPath } from "../inventory/folders.ts";
import { planBootOrder } from "./devices/boot-order.ts";
import { planPeripherals } from "./devices/peripherals.ts";
import { planDevices } from "./devices/plan.ts";
import { planScsiDefaults } from "./devices/scsi-plan.ts";
import { planDisks } from "./disks/plan.ts";
import { howItStops, NO_CHANGE } from "./effects/entries.ts";
import { PlannedEffects, publishEffects } from "./effects/planned.ts";
import { steeringFields, type VmFields, type VmState, vmFields } from "./fields.ts";
import { planCloudInit } from "./guest/cloud-init.ts";
import { planCustomization } from "./guest/customization-plan.ts";
import { importBaseline, planImported } from "./import.ts";
import { planPower, planTemplate } from "./lifecycle/plan.ts";
import { refusesReplacement } from "./lifecycle/protection.ts";
import { planCardAddresses, planConnections } from "./nics/connection.ts";
import { planNics } from "./nics/plan.ts";
import { declares, notesOf, type Origin, releasesOf, type VmNotes } from "./notes.ts";
import { planPlacement } from "./placement/plan.ts";
import type { Planning } from "./planning.ts";
import { policyOf } from "./policy.ts";
import { checkWithServer } from "./preflight.ts";
import { Restarts } from "./restarts.ts";
import { planSecrets } from "./secrets.ts";
import { planSettings } from "./settings/plan.ts";
import { BLANK_DEFAULTS } from "./sources/blank.ts";
import { findSource } from "./sources/index.ts";
import { planSource } from "./sources/plan.ts";
import type { Source } from "./sources/source.ts";
import { withFormerIds } from "./successor.ts";
import { planVapp } from "./vapp/plan.ts";

export async function planVm(plan: Plan<VmFields>, context: Context): Promise<void> {
  const notes = notesOf(context);
  if (plan.presumed && !isInPlaceOf(plan)) plan.predecessor = null;
  if (refusesReplacement(plan, context)) return;
  if (plan.prior?.disks_inherited) notes.born = true;
  let touched = notes.unfinished !== undefined || notes.marked === true;
  const source = plan.prior ? undefined : await plannedSource(plan, context);
  const origin = source?.origin ?? originOf(plan, notes);
  const name = isKnown(plan.config.name) ? plan.config.name : plan.prior?.name;
  const planning: Planning = {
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
  if (plan.prior?.imported && !plan.offline) planning.prior = await importBaseline(plan.prior, plan.planned, context);
  if (plan.prior && notes.unfinished === "birth") planRebirth(planning, plan.prior);
  if (!planning.prior) planBirth(planning);
  if (origin === "import") planImported(planning);
  planSettings(planning);
  planSecrets(planning);
  await planPlacement(planning, context);
  planScsiDefaults(planning);
  planDisks(planning);
  planDevices(planning);
  planNics(planning);
  planConnections(planning);
  planPeripherals(planning);
  planBootOrder(planning);
  planCloudInit(planning);
  planTemplate(planning);
  if (planning.prior && declaresVapp(plan))
    await planVapp(planning, planning.prior, workingValues(vmFields, plan.planned), context);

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

/** A namesake in another place, which has had no plan yet, is most likely another resource's. */
function isInPlaceOf({ config: { resource_pool_id: pool, folder }, predecessor }: Plan<VmFields>): boolean {
  return (
    pool === predecessor?.resource_pool_id && isKnown(folder) && sameFolderPath(folder ?? "", predecessor.folder ?? "")
  );
}

/** By the time that an unknown id is known, the predecessor is gone. Most often it proves to be the one that was. */
async function checkWithFormerIds(planning: Planning, context: Context): Promise<void> {
  const { planned, predecessor, isDoomed, name, report } = planning;
  const presumed = new Set<string>();
  const likely = {
    ...planning,
    planned: withFormerIds(planned, predecessor as ObjectValue, isDoomed, presumed) as Planning["planned"],
  };
  if (presumed.size === 0) return;
  const aside = { ...context, report: new Report() };
  const check = async (): Promise<void> =>
    checkWithServer({ ...likely, report: aside.report }, await plannedSource(likely, aside), aside);
  // A former id that names nothing any more says nothing about the new one.
  const failure = await check().catch((error: unknown) => {
    if (!(error instanceof ArgumentError)) throw error;
    return presumed.has(String(error.path.at(-1))) ? undefined : { detail: error.message, path: error.path };
  });
  const problem = failure ?? aside.report.diagnostics.find(({ severity }) => severity === "error");
  if (!problem) return;
  const doubt = `That holds if ${[...presumed].join(" and ")}, which is not known yet, stays as it is. If it does not, first apply what it depends on, with -target.`;
  report.error(`Cannot replace ${name}`, `${problem.detail}\n\n${doubt}`, problem.path);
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

function declaresVapp({ planned, prior }: Plan<VmFields>): boolean {
  return !isEmpty(planned.vapp) || !isEmpty(prior?.vapp);
}

/** The source of a new VM, once it is known. */
async function plannedSource(
  { config, planned, offline }: Plan<VmFields>,
  context: Context,
): Promise<Source | undefined> {
  const { clone, ovf_deploy: ovf } = planned;
  if (!isKnown(clone) || !isKnown(ovf) || !isKnown(config.ovf_deploy)) return undefined;
  if (ovf[0] && config.ovf_deploy[0]?.allow_unverified_ssl_cert === null) {
    ovf[0].allow_unverified_ssl_cert = /^(1|t|true)$/i.test(process.env.VSPHERE_ALLOW_UNVERIFIED_SSL ?? "");
  }
  const image = [
    clone[0]?.template_uuid,
    clone[0]?.snapshot_name,
    clone[0]?.instant_clone,
    ovf[0] && { ...ovf[0], ovf_network_map: null },
  ];
  return !offline && isWhollyKnown(image) ? findSource(workingValues(vmFields, planned), context) : undefined;
}

function planBirth({ config, planned, origin }: Planning): void {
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
function planRebirth(planning: Planning, { id, uuid, moid }: VmState): void {
  Object.assign(planning.planned, planning.afresh(), { id, uuid, moid });
  planning.prior = null;
  planning.report.warn(`${planning.name} is unfinished`, "Its creation was interrupted. This plan finishes it.");
}

function planUpdate(planning: Planning, prior: VmState, changesVm: boolean): void {
  const { config, planned, notes, report, name } = planning;
  if (notes.marked) report.warn(`${name} is still marked as unfinished`, "This plan removes the mark of its creation.");
  if (prior.imported) planned.imported = false;
  if (prior.disks_inherited) planned.disks_inherited = isKnown(config.disk) ? !declares(config.disk) || null : UNKNOWN;
  planned.reboot_required = false;
  if (!changesVm) return;
  planned.change_version = UNKNOWN;
  const endsOff = planPower(planning, prior);
  const nics = planned.network_interface;
  const networks = isKnown(nics) ? nics.map((nic) => nic.network_id) : [UNKNOWN];
  if (prior.network_interface.some((nic, index) => nic.network_id !== networks[index]) && !planning.releases.nics)
    planning.readdress();
  else if (networks.length > prior.network_interface.length) planned.guest_ip_addresses = UNKNOWN;
  if (!endsOff) planRestart(planning, prior);
}

/** A VM that is off stays off, so it needs no restart. */
function planRestart({ config, planned, restarts, effects, policy, report, name }: Planning, prior: VmState): void {
  const { power_state: power, vmware_tools_status: tools } = prior;
  const { needed, causes, certain, possible } = restarts;
  if (needed === false || power === "off") return;
  planned.reboot_required = needed;
  const path = certain[0] ?? possible[0];
  // A secret, or what the server chooses, is still unknown in the plan that is applied.
  const willClear = possible.length > 0 && !isWhollyKnown(config);
  const how = willClear ? UNKNOWN : howItStops(planned, prior);
  const reason = `${isKnown(needed) ? "" : "if that is needed "}to change ${causes}`;
  if (willClear && !isKnown(needed)) effects.mayHave("restart", causes);
  else effects.add("restart", isKnown(how) ? `${how} and starts it again, ${reason}` : how, path);
  if (!isKnown(needed)) {
    const outcome = policy.allow_restart ? "" : " allow_restart is false, so the apply would then fail instead.";
    report.warn(`${name} may restart`, `That depends on ${causes}, which is not known yet.${outcome}`, path);
  } else if (power === "suspended") {
    report.error(
      `${name} is suspended`,
      `Changing ${causes} needs it to be off, which would lose its memory. Resume it first.`,
      path,
    );
  } else if (planned.force_power_off === false && tools !== "guestToolsRunning") {
    const detail = `Changing ${causes} needs it to be off. Its VMware Tools are not running, and force_power_off forbids cutting its power. Shut it down yourself, or allow that.`;
    report.error(`${name} cannot be shut down`, detail, path);
  } else if (policy.allow_restart) {
    report.warn(
      `${name} will restart`,
      `Changing ${causes} needs the VM to be shut down. It is started again afterwards.`,
      path,
    );
  } else {
    const detail = `Changing ${causes} needs a restart, and allow_restart is false. Allow it, or power the VM off first.`;
    report.error(`${name} would restart`, detail, path);
  }
}
