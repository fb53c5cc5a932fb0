/** The words of `planned_effects`. An entry never varies between a plan and the one that the CLI repeats to apply it. */

import type { Path } from "../../../schema/diagnostics.ts";
import type { Unknown } from "../../../schema/value.ts";
import { isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";
import type { EffectKind } from "../../shared/vm/policy.ts";

/** The outputs that describe a change, when there is none. */
export const NO_CHANGE: { reboot_required: false; planned_effects: string[]; planned_removals: null } = {
  reboot_required: false,
  planned_effects: [],
  planned_removals: null,
};

/** Whether the plan has an entry of that kind, which starts with `what`. */
export function hasEffect(kind: EffectKind, plan: { planned_effects: string[] | null }, what = ""): boolean {
  const start = `${kind}: ${what}`.normalize();
  return plan.planned_effects?.some((entry) => entry.normalize().startsWith(start)) ?? false;
}

export function howItStops(
  {
    force_power_off: force,
    shutdown_wait_timeout: minutes,
  }: Record<"force_power_off" | "shutdown_wait_timeout", unknown>,
  { power_state: power, vmware_tools_status: tools }: Record<"power_state" | "vmware_tools_status", string | null>,
): string | Unknown {
  if (!isWhollyKnown([force, minutes])) return UNKNOWN;
  if (power === "suspended") return "cuts the power of the suspended VM (its memory is lost)";
  if (tools !== "guestToolsRunning") return "cuts the power of the VM (VMware Tools are not running)";
  return force ? `shuts the VM down (by force after ${minutes} minutes)` : "shuts the VM down";
}

interface Entry {
  kind: EffectKind;
  /** Unknown when the effect is certain and its particulars are not. */
  text: string | Unknown;
  path: Path | undefined;
}

/** What the parts of a VM's plan will stop, move, customize or delete. */
export class PlannedEffects {
  readonly certain: Entry[] = [];
  /** Those that depend on an argument that is not known yet. */
  readonly possible: { kind: EffectKind; cause: string }[] = [];

  add(kind: EffectKind, text: Entry["text"], path: Entry["path"]): void {
    this.certain.push({ kind, text, path });
  }

  mayHave(kind: EffectKind, cause: string): void {
    this.possible.push({ kind, cause });
  }
}
