import type { Property } from "../../../../ovf/index.ts";
import { findProperties, isRequired } from "../../../../ovf/index.ts";
import { quoteAll, type Report } from "../../../../schema/diagnostics.ts";
import type { Draft } from "../../../../schema/fields.ts";
import type { Unknown } from "../../../../schema/value.ts";
import { isEmpty, isKnown, UNKNOWN } from "../../../../schema/value.ts";
import type { Context } from "../../../define.ts";
import type { SecretMarks } from "../../edit/secret-maps.ts";
import { causeOf, secretsDiffer } from "../../edit/secret-maps.ts";
import { isUnstoredPassword, removedProperties } from "./changes.ts";
import type { VappPlanning, VappValues, VappView } from "./fields.ts";
import {
  configuredProperties,
  holds,
  isVappDisabled,
  liveProperties,
  matchProperties,
  propertyPath,
} from "./properties.ts";

export function validateVapp({ vapp }: Draft<VappView>, report: Report): void {
  const [block] = isKnown(vapp) ? vapp : [];
  if (block?.enabled !== false || !isKnown(block.properties) || isEmpty(block.properties)) return;
  report.error("Conflicting arguments", "vapp.enabled is false, so the VM has no properties. Remove one of the two.", [
    "vapp",
    0,
  ]);
}

/** The planned values, undefined where one is not known yet; or undefined when not even their names are. */
function plannedProperties({ planned, prior }: VappPlanning): Record<string, string | undefined> | undefined {
  const { vapp } = planned;
  const properties = isKnown(vapp) ? (vapp[0]?.properties ?? {}) : UNKNOWN;
  const secrets = secretPropertiesToWrite(planned, prior);
  if (!isKnown(properties) || !isKnown(secrets)) return undefined;
  const entries = Object.entries({ ...properties, ...secrets }).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([name, value]) => [name, isKnown(value) ? value : undefined]));
}

/** Checks the planned values against the properties that a source has. */
export function checkSourceProperties(
  properties: readonly Property[],
  wanted: VappValues,
  planning: VappPlanning,
): void {
  const values = plannedProperties(planning);
  if (!values || isVappDisabled(wanted)) return;
  reportMistakes(properties, wanted, values, planning.report);
  const given = Object.keys(values).flatMap((name) => findProperties(properties, name));
  const missing = properties.filter(
    (property) => isRequired(property) && !given.includes(property) && !("value" in property && property.value),
  );
  // A password's value is never revealed, so a template may well have one.
  const certain = missing.filter((property) => !("value" in property) || property.type.kind !== "password");
  if (certain.length === 0) return;
  const detail = `vCenter may refuse to start it without values for ${certain.map(({ id }) => id).join(", ")}. Set them in vapp.properties.`;
  planning.report.warn(`${planning.name} lacks vApp properties`, detail);
}

function reportMistakes(
  properties: readonly Property[],
  wanted: VappValues,
  values: Record<string, string | undefined>,
  report: Report,
): void {
  for (const { name, message } of matchProperties(properties, wanted, values).errors) {
    report.error("Invalid vApp property", message, propertyPath(name));
  }
}

/** Checks edits against the VM's properties, and restarts it only for those that it does not have already. */
export async function planVapp(
  planning: VappPlanning,
  prior: VappValues,
  wanted: VappValues,
  context: Context,
): Promise<void> {
  const { planned, notes, restarts, report, name: vm } = planning;
  const [block] = isKnown(planned.vapp) ? planned.vapp : [];
  const values = plannedProperties(planning);
  if (!values || block?.enabled === UNKNOWN) {
    restarts.add(["vapp"], UNKNOWN);
    return;
  }
  if (isVappDisabled(wanted)) {
    if (isVappDisabled(prior)) return;
    planning.touch();
    planned.vapp_transport = UNKNOWN;
    const machine = planning.offline ? undefined : await planning.live();
    if (planning.offline || machine?.config.vAppConfig)
      restarts.add(["vapp", 0, "enabled"], planning.offline ? UNKNOWN : true);
    return;
  }

  if (isVappDisabled(prior)) {
    const detail =
      "Its vApp configuration was removed, and vSphere cannot restore it. allow_new_properties makes new ones.";
    report.warn(`The former vApp properties of ${vm} stay gone`, detail, ["vapp"]);
  }
  const stored = configuredProperties(prior);
  if (removedProperties(Object.keys(values), prior, notes).length > 0) restarts.add(["vapp", 0, "properties"], true);
  const released = notes.declaresVapp ? [] : Object.keys(stored).filter((name) => !(name in values));
  if (released.length > 0) {
    const detail = `The configuration does not declare ${quoteAll(released)}. The VM keeps those values, unmanaged.`;
    report.warn(`No longer managing vApp properties of ${vm}`, detail);
  }
  const edited = Object.entries(values).filter(([name, value]) => value === undefined || value !== stored[name]);
  if (edited.length === 0) return;
  if (block?.allow_new_properties) planned.vapp_transport = UNKNOWN;
  const onVCenter = !planning.offline && (await context.vc.about()).isVCenter;
  const machine = onVCenter ? await planning.live() : undefined;
  const live = machine ? liveProperties(machine.config) : [];

  const unmet = edited.filter(([name, value]) => {
    const [property] = findProperties(live, name);
    if (!property || value === undefined) return true;
    if (property.type.kind !== "password") return !holds(property, value);
    if (!isUnstoredPassword(name, prior, notes)) return true;
    const detail =
      "vSphere never reveals a password, so the VM is taken to have this one already. It is recorded; a later change is applied.";
    report.warn(`The vApp property ${JSON.stringify(name)} of ${vm} is not written`, detail, propertyPath(name));
    return false;
  });
  const properties = machine ? live : notes.properties;
  if (properties) reportMistakes(properties, wanted, Object.fromEntries(unmet), report);
  for (const [name, value] of unmet) restarts.add(propertyPath(name), planning.offline ? UNKNOWN : (value ?? UNKNOWN));
}

function marksOf(vm: Draft<VappView> | null): SecretMarks {
  if (vm?.vapp === UNKNOWN) return [UNKNOWN, UNKNOWN];
  return [vm?.vapp[0]?.properties_wo_version, vm?.vapp[0]?.properties_wo_keys];
}

export function planSecretProperties({ planned, restarts, touch }: VappPlanning, prior: VappValues): void {
  const rotates = secretsDiffer(marksOf(planned), marksOf(prior));
  if (!rotates) return;
  touch();
  restarts.add(["vapp", 0, causeOf("properties", marksOf(planned), marksOf(prior))], rotates);
}

/** The write-only properties that a plan sends, as values that are not known. */
function secretPropertiesToWrite(
  planned: Draft<VappView>,
  prior: VappValues | null,
): Record<string, Unknown> | Unknown {
  const marks = marksOf(planned);
  const [, keys] = marks;
  if (!isKnown(keys)) return UNKNOWN;
  return secretsDiffer(marks, marksOf(prior)) ? Object.fromEntries((keys ?? []).map((key) => [key, UNKNOWN])) : {};
}
