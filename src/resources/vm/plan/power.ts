import type { Report } from "../../../schema/diagnostics.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import { howItStops } from "../edit/effects.ts";
import type { VmDraft, VmPlanning, VmState } from "../fields.ts";
import { customizationDigest } from "../guest/customization-plan.ts";
import { POWER_CUT } from "./restart.ts";

function refuseRunningTemplate(power: VmDraft["power_state"], report: Report): void {
  if (power === "on" || power === "suspended")
    report.error("A template cannot run", "Remove power_state, or set template = false.", ["power_state"]);
}

export function validatePower({ template, power_state: power, disk: disks }: VmDraft, report: Report): void {
  if (template !== true) return;
  refuseRunningTemplate(power, report);
  for (const [index, { rdm_lun: lun, rdm_mode: mode }] of (isKnown(disks) ? disks : []).entries()) {
    if (!isKnown(lun) || !lun || !isKnown(mode) || mode === "virtual") continue;
    const detail = "vSphere cannot copy a LUN that is mapped in physical mode. Remove that disk, or template.";
    report.error("A template cannot map a LUN physically", detail, ["disk", index, "rdm_lun"]);
  }
}

export function planTemplate(planning: VmPlanning): void {
  const { config, planned, prior, restarts, report, name } = planning;
  const { template } = planned;
  if (template && config.power_state === null) planned.power_state = isKnown(template) ? "off" : UNKNOWN;
  // Elsewhere false means the same as unset.
  if (prior && template === false && prior.template === null) planning.touch();
  if (prior?.template && template === null) {
    refuseRunningTemplate(config.power_state, report);
    if (!prior.imported) report.warn(`${name} stays a template`, "Set template = false to make it a VM again.");
  }

  const customizes = prior
    ? restarts.certain.some(([block]) => block === "clone")
    : customizationDigest(planned) !== "" && isKnown(planned.clone);
  if (template === true && customizes) {
    const detail = "A guest is customized when it boots, and a template never does. Set template in a later apply.";
    report.error(`Cannot customize ${name}`, detail, ["template"]);
  }
}

/** Plans the power of an existing VM that changes. Returns whether it is to be off, and so needs no restart. */
export function planPower(planning: VmPlanning, prior: VmState): boolean {
  const { config, planned, notes, restarts, effects, report, name } = planning;
  const managed = Boolean(config.power_state || planned.template);
  const goal = planned.template === true ? "off" : managed && planned.power_state;
  if (notes.unfinished === "start" && goal !== "off") {
    report.warn(`${name} will be started`, "The apply that was to start it and wait for its guest was interrupted.");
    if (!config.power_state) planned.power_state = UNKNOWN;
    planned.vmware_tools_status = UNKNOWN;
    planning.readdress();
  }
  if (!goal || goal === prior.power_state) return goal === "off";

  Object.assign(planned, { vmware_tools_status: UNKNOWN, guest_ip_addresses: UNKNOWN });
  if (goal === "off") announceShutdown(planning, prior);
  else if (goal !== "suspended" || prior.power_state === "off") planning.readdress();
  if (goal === "suspended" && prior.power_state === "on") {
    report.warn(`${name} will be suspended`, "power_state asks for that. Its guest stops running.", ["power_state"]);
    effects.add("power_off", "suspends the VM, because power_state asks for that", ["power_state"]);
  }
  if (!isKnown(goal) && prior.power_state !== "off") {
    const argument = isKnown(config.power_state) ? "template" : "power_state";
    report.warn(`${name} may be shut down`, `That depends on ${argument}, which is not known yet.`, [argument]);
    effects.mayHave("power_off", argument);
  }
  if (!isKnown(goal) && restarts.certain.length > 0) {
    restarts.certain.length = 0;
    restarts.add(["power_state"], UNKNOWN);
  }
  return goal === "off";
}

function announceShutdown({ planned, effects, report, name }: VmPlanning, prior: VmState): void {
  const argument = planned.template === true ? "template" : "power_state";
  // Whether template or power_state is the cause may not be known yet.
  const how = isKnown(planned.template) ? howItStops(planned, prior) : UNKNOWN;
  effects.add("power_off", isKnown(how) ? `${how}, because ${argument} needs it to be off` : how, [argument]);
  const suspended = prior.power_state === "suspended";
  if (!suspended && prior.vmware_tools_status === "guestToolsRunning") {
    report.warn(`${name} will be shut down`, `${argument} needs it to be off.`, [argument]);
  } else if (planned.force_power_off === false) {
    const detail = `${argument} needs it to be off. Its VMware Tools are not running, and force_power_off forbids cutting its power. Shut it down yourself, or allow that.`;
    report.error(`${name} cannot be shut down`, detail, [argument]);
  } else {
    const loss = suspended ? "It is suspended, so what its memory holds is lost." : POWER_CUT;
    report.warn(`${name} will be powered off`, `${argument} needs it to be off. ${loss}`, [argument]);
  }
}
