/** A cluster's DRS, power management and proactive HA. */
import { bool, int, oneOf, stringSet } from "../../schema/attributes.ts";
import { fieldsOf } from "../../schema/mapping.ts";
import type { ClusterConfigInfoEx, ClusterConfigSpecEx } from "../../vsphere/generated/vim.ts";

export const DRS_LEVELS = ["manual", "partiallyAutomated", "fullyAutomated"] as const;
export const DPM_LEVELS = ["manual", "automated"] as const;
const REMEDIES = ["MaintenanceMode", "QuarantineMode"] as const;

const field = fieldsOf<ClusterConfigInfoEx, ClusterConfigSpecEx>();

export const drsFields = {
  drs_enabled: bool({
    doc: "Whether DRS balances VMs across hosts. Turning it off deletes the cluster's resource pools.",
    default: false,
    api: field("drsConfig.enabled"),
  }),
  drs_automation_level: oneOf(DRS_LEVELS, {
    doc: "Whether DRS only recommends, also places starting VMs, or also migrates running ones.",
    default: "manual",
    api: field("drsConfig.defaultVmBehavior"),
  }),
  drs_migration_threshold: int({
    doc: "The imbalance that DRS tolerates, on the API's scale: 1 migrates most and 5 least.",
    default: 3,
    min: 1,
    max: 5,
    api: field("drsConfig.vmotionRate"),
  }),
  drs_enable_vm_overrides: bool({
    doc: "Whether single VMs may have DRS settings of their own.",
    default: true,
    api: field("drsConfig.enableVmBehaviorOverrides"),
  }),
  drs_enable_predictive_drs: bool({
    doc: "Whether DRS also acts on forecasts of load.",
    api: field("proactiveDrsConfig.enabled"),
  }),
  drs_scale_descendants_shares: oneOf(["disabled", "scaleCpuAndMemoryShares"], {
    doc: "Whether the shares of resource pools grow with their contents. It needs vSphere 7.0.",
    default: "disabled",
    api: field("drsConfig.scaleDescendantsShares"),
  }),

  dpm_enabled: bool({
    doc: "Whether idle hosts are put on standby. It works only with DRS.",
    default: false,
    api: field("dpmConfigInfo.enabled", "dpmConfig.enabled"),
  }),
  dpm_automation_level: oneOf(DPM_LEVELS, {
    doc: "Whether DPM only recommends powering hosts off and on, or does it.",
    default: "manual",
    api: field("dpmConfigInfo.defaultDpmBehavior", "dpmConfig.defaultDpmBehavior"),
  }),
  dpm_threshold: int({
    doc: "How readily DPM acts, on the API's scale: 1 acts most and 5 least.",
    default: 3,
    min: 1,
    max: 5,
    api: field("dpmConfigInfo.hostPowerActionRate", "dpmConfig.hostPowerActionRate"),
  }),

  proactive_ha_enabled: bool({
    doc: "Whether VMs leave hosts whose hardware is degrading. It works only with DRS.",
    api: field("infraUpdateHaConfig.enabled"),
  }),
  proactive_ha_automation_level: oneOf(["Manual", "Automated"], {
    doc: "Whether proactive HA only recommends, or acts.",
    default: "Manual",
    api: field("infraUpdateHaConfig.behavior"),
  }),
  proactive_ha_moderate_remediation: oneOf(REMEDIES, {
    doc: "What happens to a moderately degraded host.",
    default: "QuarantineMode",
    api: field("infraUpdateHaConfig.moderateRemediation"),
  }),
  proactive_ha_severe_remediation: oneOf(REMEDIES, {
    doc: "What happens to a severely degraded host.",
    default: "QuarantineMode",
    api: field("infraUpdateHaConfig.severeRemediation"),
  }),
  proactive_ha_provider_ids: stringSet({
    doc: "The ids of the providers that report hardware health.",
    api: field("infraUpdateHaConfig.providers"),
  }),
};
