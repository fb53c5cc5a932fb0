import { bool, oneOf } from "../../../../schema/attributes.ts";
import type { Attribute, Mapping } from "../../../../schema/fields.ts";
import { settings, vm } from "./setting.ts";

function script(moment: string, runs: boolean, api: Mapping<boolean>): Attribute<boolean> {
  return bool({ doc: `Runs the VMware Tools scripts ${moment}.`, default: runs, change: "restart", api });
}

const toolsFields = {
  sync_time_with_host: bool({
    doc: "Sets the guest's clock from the host at start and resume. Before vSphere 7.0.1 it also does so periodically.",
    default: true,
    api: vm("tools.syncTimeWithHostAllowed"),
  }),
  sync_time_with_host_periodically: bool({
    doc: "Also sets the guest's clock periodically.",
    requires: "ToolsConfigInfo.syncTimeWithHostAllowed",
    default: false,
    api: vm("tools.syncTimeWithHost"),
  }),
  tools_upgrade_policy: oneOf(["manual", "upgradeAtPowerCycle"], {
    doc: "When VMware Tools is upgraded.",
    default: "manual",
    change: "restart",
    api: vm("tools.toolsUpgradePolicy"),
  }),
  run_tools_scripts_after_power_on: script("after power-on", true, vm("tools.afterPowerOn")),
  run_tools_scripts_after_resume: script("after a resume", true, vm("tools.afterResume")),
  run_tools_scripts_before_guest_reboot: script("before a reboot", false, vm("tools.beforeGuestReboot")),
  run_tools_scripts_before_guest_shutdown: script("before a shutdown", true, vm("tools.beforeGuestShutdown")),
  run_tools_scripts_before_guest_standby: script("before a standby", true, vm("tools.beforeGuestStandby")),
};

/** Before 7.0.1 there is one switch for the clock, and `sync_time_with_host` is that switch. */
const singleClockSwitchFields = {
  ...toolsFields,
  sync_time_with_host: { ...toolsFields.sync_time_with_host, api: vm("tools.syncTimeWithHost") },
  sync_time_with_host_periodically: bool({ doc: toolsFields.sync_time_with_host_periodically.doc, default: false }),
};

export const tools = settings({
  topic: "VMware Tools",
  fields: toolsFields,
  fieldsOn: (server) =>
    server.supports("ToolsConfigInfo", "syncTimeWithHostAllowed") ? toolsFields : singleClockSwitchFields,
  // Servers take this flag, but do not report it.
  corrected: (_, config) => ({ run_tools_scripts_before_guest_reboot: config.tools?.beforeGuestReboot }),
});
