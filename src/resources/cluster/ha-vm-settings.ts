/** How HA treats a VM: as a cluster's defaults, and as one VM's override of them. */
import { bool, int, oneOf } from "../../schema/attributes.ts";
import type { Fields } from "../../schema/fields.ts";
import { fieldsOf } from "../../schema/mapping.ts";
import type { ClusterDasVmSettings } from "../../vsphere/generated/vim.ts";

const PRIORITIES = ["lowest", "low", "medium", "high", "highest"] as const;
const ISOLATION = ["none", "powerOff", "shutdown"] as const;
const PDL = ["disabled", "warning", "restartAggressive"] as const;
const APD = ["disabled", "warning", "restartConservative", "restartAggressive"] as const;
const RECOVERY = ["none", "reset"] as const;
const MONITORING = ["vmMonitoringDisabled", "vmMonitoringOnly", "vmAndAppMonitoring"] as const;

const field = fieldsOf<ClusterDasVmSettings>();

const priority = { doc: "How early a VM restarts after its host fails.", api: field("restartPriority") };
const timeout = {
  doc: "The most seconds to wait for a VM to be ready before those of lower priority start.",
  api: field("restartPriorityTimeout"),
};
const isolation = {
  doc: "What a host that is cut off from the cluster does with a VM.",
  api: field("isolationResponse"),
};
const pdl = {
  doc: "What happens to a VM whose datastore is lost for good.",
  api: field("vmComponentProtectionSettings.vmStorageProtectionForPDL"),
};
const apd = {
  doc: "What happens to a VM when all paths to its datastore are down.",
  api: field("vmComponentProtectionSettings.vmStorageProtectionForAPD"),
};
const apdDelay = {
  doc: "The seconds to wait, after the paths have timed out, before that response.",
  api: field("vmComponentProtectionSettings.vmTerminateDelayForAPDSec"),
};
const recovery = {
  doc: "What happens to a VM if the paths return during that wait.",
  api: field("vmComponentProtectionSettings.vmReactionOnAPDCleared"),
};

const monitoringFields = {
  ha_vm_monitoring: oneOf(MONITORING, {
    doc: "Whose missing heartbeats reset a VM: nobody's, the guest's, or also its applications'.",
    default: "vmMonitoringDisabled",
    api: field("vmToolsMonitoringSettings.vmMonitoring"),
  }),
  ha_vm_failure_interval: int({
    doc: "The seconds without a heartbeat after which a VM has failed.",
    default: 30,
    api: field("vmToolsMonitoringSettings.failureInterval"),
  }),
  ha_vm_minimum_uptime: int({
    doc: "The seconds after power-on before monitoring starts.",
    default: 120,
    api: field("vmToolsMonitoringSettings.minUpTime"),
  }),
  ha_vm_maximum_resets: int({
    doc: "The most resets of a VM within the failure window.",
    default: 3,
    api: field("vmToolsMonitoringSettings.maxFailures"),
  }),
  ha_vm_maximum_failure_window: int({
    doc: "The seconds over which resets are counted, or -1 for all time.",
    default: -1,
    api: field("vmToolsMonitoringSettings.maxFailureWindow"),
  }),
};

/** Moves mappings from `ClusterDasVmSettings` to where it lies in a larger object. */
function under<F extends Fields>(steps: string[], fields: F): F {
  type Tree = { [step: string]: Tree | undefined };
  const open = (tree: Tree, step: string): Tree => {
    tree[step] ??= {};
    return tree[step];
  };
  const moved = Object.entries(fields).map(([name, attribute]) => {
    const inner = attribute.kind === "attribute" ? attribute.api : undefined;
    const api = {
      read: (source: Tree): unknown =>
        inner?.read(steps.reduce<Tree | undefined>((tree, step) => tree?.[step], source) as never),
      write: (target: Tree, value: unknown): void => inner?.write(steps.reduce(open, target) as never, value),
    };
    return [name, { ...attribute, api }];
  });
  return Object.fromEntries(moved);
}

export const defaultVmFields = under(["dasConfig", "defaultVmSettings"], {
  ha_vm_restart_priority: oneOf(PRIORITIES, { ...priority, default: "medium" }),
  ha_vm_restart_timeout: int({ ...timeout, default: 600 }),
  ha_host_isolation_response: oneOf(ISOLATION, { ...isolation, default: "none" }),
  ha_datastore_pdl_response: oneOf(PDL, { ...pdl, default: "disabled" }),
  ha_datastore_apd_response: oneOf(APD, { ...apd, default: "disabled" }),
  ha_datastore_apd_response_delay: int({ ...apdDelay, default: 180 }),
  ha_datastore_apd_recovery_action: oneOf(RECOVERY, { ...recovery, default: "none" }),
  ...monitoringFields,
});

const AS_CLUSTER = "-1 means as the cluster.";

export const overrideVmFields = under(["dasSettings"], {
  ha_vm_restart_priority: oneOf(["clusterRestartPriority", ...PRIORITIES, "disabled"], {
    ...priority,
    default: "clusterRestartPriority",
  }),
  ha_vm_restart_timeout: int({ ...timeout, doc: `${timeout.doc} ${AS_CLUSTER}`, default: -1 }),
  ha_host_isolation_response: oneOf(["clusterIsolationResponse", ...ISOLATION], {
    ...isolation,
    default: "clusterIsolationResponse",
  }),
  ha_datastore_pdl_response: oneOf(["clusterDefault", ...PDL], { ...pdl, default: "clusterDefault" }),
  ha_datastore_apd_response: oneOf(["clusterDefault", ...APD], { ...apd, default: "clusterDefault" }),
  ha_datastore_apd_response_delay: int({ ...apdDelay, doc: `${apdDelay.doc} ${AS_CLUSTER}`, default: -1 }),
  ha_datastore_apd_recovery_action: oneOf(["useClusterDefault", ...RECOVERY], {
    ...recovery,
    default: "useClusterDefault",
  }),
  ha_vm_monitoring_use_cluster_defaults: bool({
    doc: "Whether the cluster's monitoring settings apply, instead of this resource's.",
    default: true,
    api: field("vmToolsMonitoringSettings.clusterSettings"),
  }),
  ...monitoringFields,
});

/** A response to paths being down works only if hosts time such paths out. */
export function completeVmSettings(settings: ClusterDasVmSettings | undefined): ClusterDasVmSettings | undefined {
  const protection = settings?.vmComponentProtectionSettings;
  if (!protection || protection.vmStorageProtectionForAPD === "disabled") return settings;
  return { ...settings, vmComponentProtectionSettings: { ...protection, enableAPDTimeoutForHosts: true } };
}
