import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import type { EffectKind } from "../../shared/vm/policy.ts";
import { EFFECT_KINDS } from "../../shared/vm/policy.ts";
import { IF_IT_IS_TO_GO } from "../edit/planning.ts";
import type { VmPlanning, VmState } from "../fields.ts";
import { refuseDiskDeletion } from "./protection.ts";

const isLoss = ({ kind }: { kind: EffectKind }): boolean =>
  kind === "delete_disk" || kind === "remove_network_interface";

/**
 * Fills `planned_effects`, and refuses what a guard forbids. A list cannot have an unknown length and known entries, so
 * once a loss is certain it holds only what is. An apply is not told what the plan said, but the CLI holds it to that.
 */
export function publishEffects(planning: VmPlanning, prior: VmState): void {
  const { planned, effects, policy, report, name } = planning;
  const { certain, possible } = effects;
  const entries = EFFECT_KINDS.flatMap((kind) => certain.filter((entry) => entry.kind === kind));
  const isOpen = possible.length > 0 && !certain.some(isLoss);
  planned.planned_removals = certain.filter(isLoss).length || null;
  planned.planned_effects = isOpen
    ? UNKNOWN
    : entries.map(({ kind, text }) => (isKnown(text) ? `${kind}: ${text}` : text));

  for (const { kind, text, path } of entries) {
    const entry = isKnown(text) ? `${kind}: ${text}` : kind;
    if (kind === "delete_disk") refuseDiskDeletion(planning, prior, entry);
    if (!policy.forbid_effects.includes(kind)) continue;
    const remedy = `Undo the edit, or take ${JSON.stringify(kind)} out of forbid_effects. ${IF_IT_IS_TO_GO}`;
    report.error(`forbid_effects refuses the plan of ${name}`, `It has the effect ${entry}. ${remedy}`, path);
  }
  const stopping = isOpen ? possible.filter(isLoss) : possible;
  if (stopping.length > 0) {
    const causes = [...new Set(stopping.flatMap(({ cause }) => cause.split(", ")))].join(", ");
    const outcome = isOpen ? "delete a disk or remove a network interface" : "add to planned_effects";
    const detail = `${causes} is not known yet. Should that prove to ${outcome}, the apply stops with "inconsistent final plan" before it touches the VM. Plan again then, to see every effect.`;
    report.warn(`The effects on ${name} are not all known yet`, detail);
  }
}
