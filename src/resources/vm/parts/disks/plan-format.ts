import { isKnown, isWhollyKnown, UNKNOWN } from "../../../../schema/value.ts";
import type { Format } from "../../../../vsphere/vm/disks.ts";
import { flagsOf } from "../../../shared/vm/disk-attributes.ts";
import { requestedFormat } from "./format.ts";
import type { DiskPlan, DiskPlanning } from "./view.ts";

/**
 * Plans a disk's format flags and its conversion. Returns "history" when the configuration disagrees with flags that
 * the incumbent or an import stored: those are what the server had, not what was asked for, so nothing was edited.
 */
export function planFormat(disk: DiskPlan, planning: DiskPlanning): "history" | undefined {
  const { config, planned, prior } = disk;
  const { thin_provisioned: thin, eagerly_scrub: eager } = config;
  if (config.attach === true) return planAttached(disk, planning);
  if (config.rdm_lun) return undefined;
  if (!isKnown(thin) || !isKnown(eager) || !isKnown(config.attach)) {
    if (thin === null) planned.thin_provisioned = UNKNOWN;
    if (eager === null) planned.eagerly_scrub = UNKNOWN;
    planned.provisioning = UNKNOWN;
    if (prior) planning.restarts.add(["disk", disk.index, "eagerly_scrub"], UNKNOWN);
    return undefined;
  }
  const flags = { thin_provisioned: thin, eagerly_scrub: eager };
  if (!prior) {
    // The disk may come from the source, or prove to be an existing one, and then keeps that format.
    const identified = isWhollyKnown([config.label, config.controller_type, config.unit_number, config.slot]);
    if (planning.prior ? identified : planning.origin === "blank")
      Object.assign(planned, flagsOf(requestedFormat(flags, "thin")));
    return undefined;
  }

  const recorded = requestedFormat(prior, "thin");
  const request = requestedFormat(flags, recorded);
  const actual = (prior.provisioning ?? recorded) as Format;
  const history = request !== recorded && !planning.notes.formatsRecorded && !config.enforce_format && disk.aligned;
  if (request !== recorded) Object.assign(planned, flagsOf(history ? recorded : request));

  const migrates = planned.datastore_id !== prior.datastore_id;
  const grows = planned.size !== prior.size;
  const converts = request !== actual && (config.enforce_format === true || (request !== recorded && !history));
  if (converts || migrates || (grows && request === "eager")) planned.provisioning = UNKNOWN;
  if (converts) planConversion(disk, actual, request, migrates, planning);
  else if (request !== actual && (thin !== null || eager !== null)) warnOfMismatch(disk, actual, request, planning);
  if (grows && actual === "eager" && request === "eager") planEagerGrowth(disk, planning);
  return history ? "history" : undefined;
}

function planAttached({ config, planned, prior, aligned, name, index }: DiskPlan, { report }: DiskPlanning): undefined {
  for (const flag of ["thin_provisioned", "eagerly_scrub"] as const) {
    if (config[flag] === null || (prior && config[flag] === prior[flag])) continue;
    const detail = `An attached file keeps the format that it has. Remove ${flag}; provisioning shows the format.`;
    report.warn(`${flag} does not apply to ${name}`, detail, ["disk", index, flag]);
    if (prior && aligned && isKnown(config[flag])) planned[flag] = prior[flag];
  }
  return undefined;
}

function planConversion(
  { name, index }: DiskPlan,
  from: Format,
  to: Format,
  migrates: boolean,
  planning: DiskPlanning,
): void {
  const path = ["disk", index, to === "eager" ? "eagerly_scrub" : "thin_provisioned"];
  planning.touch();
  if (migrates) return;
  if (to === "eager") {
    planning.restarts.add(path, true);
    return;
  }
  planning.report.error(
    `Cannot convert ${name} from ${from} to ${to} in place`,
    `vSphere makes that conversion only while it moves a disk to another datastore. Change the disk's datastore_id in the same edit, or keep it ${from}.`,
    path,
  );
}

function warnOfMismatch({ name, index }: DiskPlan, actual: Format, request: Format, { report }: DiskPlanning): void {
  report.warn(
    `The ${name} is ${actual}, not ${request}`,
    "Its storage or its history decided that, so it is left as it is. Set enforce_format = true to convert it, or set the flags to match.",
    ["disk", index, "thin_provisioned"],
  );
}

/** The added part is zeroed only while the VM is off. */
function planEagerGrowth({ config, planned, name, index }: DiskPlan, planning: DiskPlanning): void {
  const path = ["disk", index, "size"];
  if (config.enforce_format) planning.restarts.add(path, planned.size);
  else if (planning.prior?.power_state === "on" && planning.restarts.needed !== true && isKnown(planned.size)) {
    const detail =
      "vSphere does not zero the part added to a running VM's disk. Set enforce_format = true to zero it, which restarts the VM.";
    planning.report.warn(`Growing ${name} leaves it lazy-zeroed`, detail, path);
  }
}
