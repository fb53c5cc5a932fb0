import { formatPath } from "../../../schema/diagnostics.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";
import { howItStops } from "../edit/effects.ts";
import type { VmPlanning, VmState } from "../fields.ts";

export const POWER_CUT = "Its VMware Tools are not running, so its power is cut without a shutdown of the guest.";

/** A VM that is off stays off, so it needs no restart. */
export function planRestart(
  { config, planned, restarts, effects, policy, report, name }: VmPlanning,
  prior: VmState,
): void {
  const { power_state: power, vmware_tools_status: tools } = prior;
  const { needed, causes, certain, possible } = restarts;
  if (power === "off") return;
  for (const { path, remedy } of needed === false ? restarts.advisable : []) {
    const detail = `A host may erase guestinfo keys that were written while the VM ran, once it is powered off. Started by anyone but Holdfast, it then boots with neither the old values nor the new. ${remedy}`;
    report.warn(`The edit of ${formatPath(path)} may last only until ${name} is powered off`, detail, path);
  }
  if (needed === false) return;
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
    const stop = tools === "guestToolsRunning" ? "shut down." : `off. ${POWER_CUT}`;
    report.warn(
      `${name} will restart`,
      `Changing ${causes} needs the VM to be ${stop} It is started again afterwards.`,
      path,
    );
  } else {
    const detail = `Changing ${causes} needs a restart, and allow_restart is false. Allow it, or power the VM off first.`;
    report.error(`${name} would restart`, detail, path);
  }
}
