/** The Storage DRS arguments of a datastore cluster. */
import { bool, int, oneOf, stringMap } from "../../../schema/attributes.ts";
import type { Attribute, Mapping, Observed, Values } from "../../../schema/fields.ts";
import { fieldsOf, fromApi, toApi } from "../../../schema/mapping.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type About, compareReleases } from "../../../vsphere/index.ts";
import { AUTOMATION_LEVELS } from "./storage-drs.ts";

const field = fieldsOf<vim.StorageDrsPodConfigInfo, vim.StorageDrsPodConfigSpec>();

function automationFor(purpose: string, api: Mapping<string>): Attribute<string | null> {
  return oneOf(AUTOMATION_LEVELS, { doc: `Overrides \`sdrs_automation_level\` for moves that ${purpose}.`, api });
}

const generalFields = {
  sdrs_enabled: bool({ doc: "Turns Storage DRS on.", default: false, api: field("enabled") }),
  sdrs_automation_level: oneOf(AUTOMATION_LEVELS, {
    doc: "Whether moves are only recommended, or also made.",
    default: "manual",
    api: field("defaultVmBehavior"),
  }),
  sdrs_space_balance_automation_level: automationFor(
    "balance space",
    field("automationOverrides.spaceLoadBalanceAutomationMode"),
  ),
  sdrs_rule_enforcement_automation_level: automationFor(
    "enforce affinity rules",
    field("automationOverrides.ruleEnforcementAutomationMode"),
  ),
  sdrs_policy_enforcement_automation_level: automationFor(
    "enforce storage policies",
    field("automationOverrides.policyEnforcementAutomationMode"),
  ),
  sdrs_vm_evacuation_automation_level: automationFor(
    "empty a datastore",
    field("automationOverrides.vmEvacuationAutomationMode"),
  ),
  sdrs_default_intra_vm_affinity: bool({
    doc: "Keeps each VM's disks on one datastore.",
    default: true,
    api: field("defaultIntraVmAffinity"),
  }),
  sdrs_load_balance_interval: int({
    doc: "Minutes between checks of the balance.",
    default: 480,
    min: 60,
    max: 2505600,
    api: field("loadBalanceInterval"),
  }),
  sdrs_free_space_threshold_mode: oneOf(["utilization", "freeSpace"], {
    doc: "Whether a datastore counts as full by its share of used space, or by its free space.",
    default: "utilization",
    api: field("spaceLoadBalanceConfig.spaceThresholdMode"),
  }),
  sdrs_space_utilization_threshold: int({
    doc: "In the mode `utilization`, the percentage of used space above which VMs are moved off.",
    default: 80,
    min: 50,
    max: 100,
    api: field("spaceLoadBalanceConfig.spaceUtilizationThreshold"),
  }),
  sdrs_free_space_threshold: int({
    doc: "In the mode `freeSpace`, the free GB below which VMs are moved off.",
    default: 50,
    min: 1,
    api: field("spaceLoadBalanceConfig.freeSpaceThresholdGB"),
  }),
  sdrs_free_space_utilization_difference: int({
    doc: "How many percentage points emptier a destination must be.",
    default: 5,
    min: 1,
    max: 50,
    api: field("spaceLoadBalanceConfig.minSpaceUtilizationDifference"),
  }),
  sdrs_advanced_options: stringMap({ doc: "Advanced options. Those that others set are left alone." }),
};

export const ioFields = {
  sdrs_io_load_balance_enabled: bool({
    doc: "Balances I/O load as well as space. vCenter 9 has none of the `sdrs_io_` settings.",
    default: true,
    api: field("ioLoadBalanceEnabled"),
  }),
  sdrs_io_balance_automation_level: automationFor(
    "balance I/O",
    field("automationOverrides.ioLoadBalanceAutomationMode"),
  ),
  sdrs_io_latency_threshold: int({
    doc: "The latency, in milliseconds, above which VMs are moved off.",
    default: 15,
    min: 5,
    max: 100,
    api: field("ioLoadBalanceConfig.ioLatencyThreshold"),
  }),
  sdrs_io_load_imbalance_threshold: int({
    doc: "How much I/O imbalance is tolerated, from 1 to 100.",
    default: 5,
    min: 1,
    max: 100,
    api: field("ioLoadBalanceConfig.ioLoadImbalanceThreshold"),
  }),
  sdrs_io_reservable_threshold_mode: oneOf(AUTOMATION_LEVELS, {
    doc: "Whether the limit on reserved IOPS is a percentage of the estimated peak (`automated`) or a number (`manual`).",
    default: "automated",
    api: field("ioLoadBalanceConfig.reservableThresholdMode"),
  }),
  sdrs_io_reservable_percent_threshold: int({
    doc: "That limit in the mode `automated`.",
    default: 60,
    min: 30,
    max: 100,
    api: field("ioLoadBalanceConfig.reservablePercentThreshold"),
  }),
  sdrs_io_reservable_iops_threshold: int({
    doc: "That limit in the mode `manual`.",
    inherited: true,
    min: 0,
    api: field("ioLoadBalanceConfig.reservableIopsThreshold"),
  }),
};

export const storageDrsFields = { ...generalFields, ...ioFields };
type Settings = Values<typeof storageDrsFields>;

export function balancesIo({ release }: About): boolean {
  return compareReleases(release, "9.0") < 0;
}

function fieldsOn(server: About): typeof storageDrsFields {
  return (balancesIo(server) ? storageDrsFields : generalFields) as typeof storageDrsFields;
}

export function readSettings(
  config: vim.StorageDrsPodConfigInfo,
  stored: Settings,
  server: About,
): Observed<typeof storageDrsFields> {
  const observed = fromApi(fieldsOn(server), config);
  // Of each pair of thresholds, the server need keep only the one that the mode uses.
  const byFreeSpace = observed.sdrs_free_space_threshold_mode === "freeSpace";
  observed[byFreeSpace ? "sdrs_space_utilization_threshold" : "sdrs_free_space_threshold"] = undefined;
  const byIops = observed.sdrs_io_reservable_threshold_mode === "manual";
  observed[byIops ? "sdrs_io_reservable_percent_threshold" : "sdrs_io_reservable_iops_threshold"] = undefined;
  const ours = (config.option ?? []).filter(({ key }) => Object.hasOwn(stored.sdrs_advanced_options ?? {}, key));
  observed.sdrs_advanced_options = Object.fromEntries(ours.map(({ key, value }) => [key, String(value ?? "")]));
  return observed;
}

/** Undefined if nothing changes. */
export function settingsSpec(
  it: Settings,
  prior: Settings | null,
  live: vim.StorageDrsPodConfigInfo | undefined,
  server: About,
): vim.StorageDrsPodConfigSpec | undefined {
  const fields = fieldsOn(server);
  const spec: vim.StorageDrsPodConfigSpec = toApi(fields, it, prior);
  // A group of settings is replaced whole, and what it leaves out returns to the default.
  const whole: vim.StorageDrsPodConfigSpec = toApi(fields, it);
  spec.spaceLoadBalanceConfig &&= whole.spaceLoadBalanceConfig;
  spec.ioLoadBalanceConfig &&= withoutBlanks(whole.ioLoadBalanceConfig);
  // The overrides must come with the level that they override.
  if (spec.automationOverrides || spec.defaultVmBehavior) {
    spec.automationOverrides = withoutBlanks(whole.automationOverrides);
    spec.defaultVmBehavior = whole.defaultVmBehavior;
  }
  const option = optionChanges(it.sdrs_advanced_options ?? {}, prior?.sdrs_advanced_options ?? {}, live?.option ?? []);
  if (option.length > 0) spec.option = option;
  return Object.keys(spec).length > 0 ? spec : undefined;
}

function withoutBlanks(group: object = {}): object {
  return Object.fromEntries(Object.entries(group).filter(([, value]) => value));
}

function optionChanges(
  wanted: Record<string, string>,
  prior: Record<string, string>,
  live: vim.SomeOptionValue[],
): vim.StorageDrsOptionSpec[] {
  return Object.keys({ ...prior, ...wanted }).flatMap((key): vim.StorageDrsOptionSpec[] => {
    const [value, exists] = [wanted[key], live.some((option) => option.key === key)];
    if (value === undefined) return exists ? [{ operation: "remove", removeKey: key }] : [];
    // "add" also changes an option that exists.
    return value === prior[key] ? [] : [{ operation: "add", option: { key, value } }];
  });
}
