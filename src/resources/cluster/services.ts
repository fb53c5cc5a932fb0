/** Reads and writes DRS, DPM and HA, which one call configures. */
import { stringMap } from "../../schema/attributes.ts";
import { changedArguments } from "../../schema/compare.ts";
import type { Report } from "../../schema/diagnostics.ts";
import type { Draft, Observed, Values } from "../../schema/fields.ts";
import { fromApi, toApi } from "../../schema/mapping.ts";
import type {
  ClusterConfigInfoEx,
  ClusterConfigSpecEx,
  OptionValue,
  SomeOptionValue,
} from "../../vsphere/generated/vim.ts";
import type { Context } from "../define.ts";
import { admissionFields, admissionPolicy, readAdmission, validateAdmission } from "./admission-control.ts";
import { reconfigure, requireConfiguration } from "./configuration.ts";
import { drsFields } from "./drs.ts";
import { datastoreRefs, haFields } from "./ha.ts";
import { completeVmSettings, defaultVmFields } from "./ha-vm-settings.ts";

export const serviceFields = {
  ...drsFields,
  drs_advanced_options: stringMap({ doc: "Advanced DRS options. Options that others set are left alone." }),
  ...haFields,
  ...defaultVmFields,
  ...admissionFields,
  ha_advanced_options: stringMap({ doc: "Advanced HA options. Options that others set are left alone." }),
};

type Services = Values<typeof serviceFields>;
type Options = Record<string, string>;

export function validateServices(config: Draft<typeof serviceFields>, report: Report): void {
  validateAdmission(config, report);
  const severe = config.proactive_ha_severe_remediation ?? "QuarantineMode";
  if (config.proactive_ha_moderate_remediation === "MaintenanceMode" && severe === "QuarantineMode") {
    const detail =
      'A moderate fault cannot be treated more strictly than a severe one. Set proactive_ha_severe_remediation to "MaintenanceMode" too.';
    report.error("Conflicting arguments", detail, ["proactive_ha_moderate_remediation"]);
  }
}

function optionsOf(list: SomeOptionValue[] = []): Options {
  return Object.fromEntries(list.map(({ key, value }) => [key, String(value ?? "")]));
}

/** An empty value is how an option is removed, so a configured "" stays. */
function ownOptions(stored: Options | null, list: SomeOptionValue[] | undefined): Options {
  const live = optionsOf(list);
  const kept = Object.entries(stored ?? {}).filter(([key, value]) => live[key] || value === "");
  return Object.fromEntries(kept.map(([key]) => [key, live[key] ?? ""]));
}

export function readServices(it: Services, live: ClusterConfigInfoEx): Observed<typeof serviceFields> {
  const mapped = fromApi(serviceFields, live);
  return {
    ...mapped,
    ...readAdmission(live.dasConfig),
    // The cluster's own switch outranks the default for its VMs.
    ha_vm_monitoring: live.dasConfig.vmMonitoring ?? mapped.ha_vm_monitoring,
    drs_advanced_options: ownOptions(it.drs_advanced_options, live.drsConfig.option),
    ha_advanced_options: ownOptions(it.ha_advanced_options, live.dasConfig.option),
  };
}

/** Undefined if nothing changes. The list includes others' options, since the API does not promise to merge. */
function optionList(
  wanted: Options | null,
  dropped: Options | null | undefined,
  list: SomeOptionValue[] | undefined,
): OptionValue[] | undefined {
  const live = optionsOf(list);
  const cleared = Object.keys(dropped ?? {}).map((key) => [key, ""]);
  const changes = Object.entries<string>({ ...Object.fromEntries(cleared), ...wanted }).filter(
    ([key, value]) => value !== (live[key] ?? ""),
  );
  if (changes.length === 0) return undefined;
  return Object.entries({ ...live, ...Object.fromEntries(changes) }).map(([key, value]) => ({ key, value }));
}

function servicesSpec(it: Services, prior: Services | null, live: ClusterConfigInfoEx): ClusterConfigSpecEx {
  const spec = toApi<ClusterConfigSpecEx>(serviceFields, it, prior);
  const whole = toApi<ClusterConfigSpecEx>(serviceFields, it);

  const drsOptions = optionList(it.drs_advanced_options, prior?.drs_advanced_options, live.drsConfig.option);
  if (drsOptions) spec.drsConfig = { ...spec.drsConfig, option: drsOptions };
  // Servers before 7.0 lack the field, and a new cluster has it off.
  if (!prior && spec.drsConfig?.scaleDescendantsShares === "disabled")
    spec.drsConfig.scaleDescendantsShares = undefined;

  if (spec.infraUpdateHaConfig) {
    // An empty list cannot be told from an absent one, so the API takes [""] to mean none.
    const clears = !it.proactive_ha_provider_ids?.length && live.infraUpdateHaConfig?.providers?.length;
    spec.infraUpdateHaConfig = {
      ...whole.infraUpdateHaConfig,
      ...spec.infraUpdateHaConfig,
      ...(clears ? { providers: [""] } : {}),
    };
  }
  if (spec.orchestration) {
    const postReadyDelay = it.ha_vm_restart_additional_delay ?? 0;
    spec.orchestration = { defaultVmReadiness: { ...whole.orchestration?.defaultVmReadiness, postReadyDelay } };
  }

  if (spec.dasConfig?.defaultVmSettings) {
    spec.dasConfig.defaultVmSettings = completeVmSettings(whole.dasConfig?.defaultVmSettings);
    spec.dasConfig.vmMonitoring = it.ha_vm_monitoring;
  }
  if (changedArguments(admissionFields, it, prior).length > 0) {
    const policy = admissionPolicy(it);
    spec.dasConfig = {
      ...spec.dasConfig,
      admissionControlEnabled: policy !== undefined,
      admissionControlPolicy: policy,
    };
  }
  const haOptions = optionList(it.ha_advanced_options, prior?.ha_advanced_options, live.dasConfig.option);
  if (haOptions) spec.dasConfig = { ...spec.dasConfig, option: haOptions };
  // HA settings that list no heartbeat datastores delete them.
  if (spec.dasConfig) spec.dasConfig.heartbeatDatastore = datastoreRefs(it.ha_heartbeat_datastore_ids);
  return spec;
}

/** Whether it left any out. It never leaves an empty list, which would change nothing. */
function omitBlankOptions(section: { option?: SomeOptionValue[] | undefined } | undefined): boolean {
  const kept = section?.option?.filter(({ value }) => value !== "") ?? [];
  if (!section || kept.length === 0 || kept.length === section.option?.length) return false;
  section.option = kept;
  return true;
}

export async function writeServices(
  id: string,
  it: Services,
  prior: Services | null,
  context: Context & { config: Services },
): Promise<void> {
  const { vc, config, notes } = context;
  // State that the incumbent wrote lists everyone's options, so an absent argument does not mean "remove them".
  const owned = (name: "drs_advanced_options" | "ha_advanced_options"): Options | null =>
    config[name] !== null || notes.wroteOptions === true ? (prior?.[name] ?? null) : null;
  const before = prior && {
    ...prior,
    drs_advanced_options: owned("drs_advanced_options"),
    ha_advanced_options: owned("ha_advanced_options"),
  };
  const spec = servicesSpec(it, before, await requireConfiguration(vc, id));
  const omitted = [spec.drsConfig, spec.dasConfig].map(omitBlankOptions);
  if (Object.keys(spec).length > 0) await reconfigure(id, spec, context);
  // The API does not say whether a list of options replaces or merges. Only one that outlives its omission is blanked.
  if (omitted.includes(true)) {
    const { drs_advanced_options, ha_advanced_options } = before ?? it;
    const settled = { ...it, drs_advanced_options, ha_advanced_options };
    const rest = servicesSpec(it, settled, await requireConfiguration(vc, id));
    if (Object.keys(rest).length > 0) await reconfigure(id, rest, context);
  }
  notes.wroteOptions = true;
}
