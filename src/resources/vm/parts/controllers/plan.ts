import { changedArguments } from "../../../../schema/compare.ts";
import type { Report } from "../../../../schema/diagnostics.ts";
import type { Draft } from "../../../../schema/fields.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../../schema/value.ts";
import type { Slot } from "../../../../vsphere/vm/slots.ts";
import { BUS_KINDS, LAST_NARROW_UNIT } from "../../../../vsphere/vm/slots.ts";
import type { Planning } from "../../edit/planning.ts";
import { keepUnset } from "../../edit/planning.ts";
import type { View } from "../../part.ts";
import { only } from "../../part.ts";
import { diskBlock } from "../disks/fields.ts";
import { slotOfDraft, WIDE_HARDWARE_VERSION } from "../disks/position.ts";
import { generalFields } from "../settings/general.ts";
import type { Controllers, ScsiSettings } from "./fields.ts";
import {
  type allControllerFields,
  changesScsiBlocks,
  controllerFields,
  countArgument,
  SCSI_ARGUMENTS,
  scsiSetupAt,
} from "./fields.ts";

export function validateScsiControllers(config: Draft<typeof allControllerFields>, report: Report): void {
  const { scsi_controller: blocks, scsi_controller_count: count } = config;
  if (!isKnown(blocks)) return;
  for (const [index, { bus_number: bus }] of blocks.entries()) {
    if (!isKnown(bus)) continue;
    const refuse = (detail: string): void =>
      report.error(`Invalid scsi_controller[${index}].bus_number`, detail, ["scsi_controller", index, "bus_number"]);
    if (blocks.findIndex((other) => other.bus_number === bus) < index)
      refuse(`Another block describes bus ${bus}. Give each bus one block.`);
    if (typeof count === "number" && bus >= count)
      refuse(`Bus ${bus} is not among ${count} controllers. Set scsi_controller_count to ${bus + 1}, or remove it.`);
  }
}

function usesScsiBlocks({ planned, prior }: ControllerPlanning): boolean {
  return !isKnown(planned.scsi_controller) || planned.scsi_controller.length > 0 || !!prior?.scsi_controller.length;
}

/** What the blocks mean for the arguments that are left out: they raise the count, and take buses from the others. */
function planScsiDefaults(planning: ControllerPlanning): void {
  const { config, planned, prior, origin } = planning;
  if (!changesScsiBlocks(planning)) return;
  const blocks = isWhollyKnown(planned.scsi_controller) ? (planned as Controllers).scsi_controller : undefined;
  const count = planned.scsi_controller_count;
  if (config.scsi_controller_count === null && isKnown(count))
    planned.scsi_controller_count = blocks ? Math.max(count ?? 0, ...blocks.map((it) => it.bus_number + 1)) : UNKNOWN;
  if (!prior) return;
  const regroups = (setting: "type" | "sharing"): boolean => {
    const buses = (all: Controllers["scsi_controller"]): string =>
      String(all.flatMap((it) => (it[setting] ? it.bus_number : [])));
    return !blocks || buses(blocks) !== buses(prior.scsi_controller);
  };
  if (config.scsi_type === null && regroups("type")) planned.scsi_type = UNKNOWN;
  if (config.scsi_bus_sharing === null && origin === "import" && regroups("sharing"))
    planned.scsi_bus_sharing = UNKNOWN;
}

/** Undefined while the configuration does not decide them yet. What is left to the server is null. */
function plannedSettings({ config, planned }: ControllerPlanning): ScsiSettings | undefined {
  if (!isWhollyKnown([config.scsi_controller, config.scsi_type, config.scsi_bus_sharing])) return undefined;
  const { scsi_type: type, scsi_bus_sharing: sharing } = planned;
  return {
    scsi_controller: (planned as Controllers).scsi_controller,
    scsi_type: isKnown(type) ? type : null,
    scsi_bus_sharing: isKnown(sharing) ? sharing : null,
  };
}

/** A higher count can take in a controller that someone else added, with another type or sharing. */
function takesOverScsi({ planned, notes }: ControllerPlanning, prior: Controllers): boolean {
  const count = planned.scsi_controller_count;
  const isNew = (bus: number): boolean =>
    bus >= (prior.scsi_controller_count ?? 0) && (!isKnown(count) || bus < (count ?? 0));
  return (notes.scsi ?? []).some(({ bus }) => isNew(bus));
}

/** Bus by bus, since a block may only write down what its controller already is. */
function planScsiRestarts(planning: ControllerPlanning, prior: Controllers): void {
  const { planned, notes, restarts } = planning;
  const wanted = plannedSettings(planning);
  const count = planned.scsi_controller_count;
  if (!wanted || !isKnown(count)) {
    restarts.add(["scsi_controller"], UNKNOWN);
    return;
  }
  for (let bus = 0; bus < (count ?? 0); bus++) {
    const managed = bus < (prior.scsi_controller_count ?? 0);
    const [setup, stored] = [scsiSetupAt(wanted, bus), managed ? scsiSetupAt(prior, bus) : undefined];
    const actual = notes.scsi ? notes.scsi.find((it) => it.bus === bus) : stored;
    const index = wanted.scsi_controller.findIndex((it) => it.bus_number === bus);
    for (const setting of ["type", "sharing"] as const) {
      const value = setup[setting];
      // Only an unshared controller can be added to a running VM.
      const cold = actual ? value !== actual[setting] : setting === "sharing" && value !== "noSharing";
      if (!value || value === stored?.[setting] || !cold) continue;
      const own = wanted.scsi_controller[index]?.[setting];
      restarts.add(own ? ["scsi_controller", index, setting] : [SCSI_ARGUMENTS[setting]], value);
    }
  }
}

/** Units past 15 need a paravirtual controller and recent hardware. An inherited version is checked once known. */
function refuseWideSlots(planning: ControllerPlanning): void {
  const { planned, notes, report, name } = planning;
  const wanted = plannedSettings(planning);
  if (!isKnown(planned.disk) || !wanted) return;
  for (const [index, disk] of planned.disk.entries()) {
    const slot = slotOfDraft(disk);
    if (!isKnown(slot) || slot.kind !== "scsi" || slot.unit <= LAST_NARROW_UNIT) continue;
    const refuse = (detail: string): void =>
      report.error(`The slot ${String(disk.slot)} of ${name} does not exist`, detail, ["disk", index, "slot"]);
    const type = scsiSetupAt(wanted, slot.bus).type ?? notes.scsi?.find(({ bus }) => bus === slot.bus)?.type;
    const version = planned.hardware_version;
    if (type && type !== "pvscsi")
      refuse(`Bus ${slot.bus} is ${type}, whose last unit is ${LAST_NARROW_UNIT}. Make it pvscsi, or lower the unit.`);
    else if (isKnown(version) && version && version < WIDE_HARDWARE_VERSION)
      refuse(`Units past ${LAST_NARROW_UNIT} need hardware_version ${WIDE_HARDWARE_VERSION}. Raise it.`);
  }
}

type ControllerPlanning = Planning<View<typeof allControllerFields, typeof controllerReads>>;

export const controllerReads = { disk: diskBlock, ...only(generalFields, "hardware_version") };

/** A count that is left out grows with the disks. */
function planCountsForDisks({ config, planned }: ControllerPlanning): void {
  for (const kind of BUS_KINDS) {
    const argument = countArgument(kind);
    const count = planned[argument];
    if (config[argument] !== null || !isKnown(count)) continue;
    const slots = isKnown(config.disk)
      ? config.disk.filter((it) => (it.controller_type ?? "scsi") === kind).map(slotOfDraft)
      : [UNKNOWN];
    if (slots.length > 0)
      planned[argument] = isWhollyKnown(slots)
        ? Math.max(count ?? 0, ...(slots as Slot[]).map(({ bus }) => bus + 1))
        : UNKNOWN;
  }
}

export function planControllers(planning: ControllerPlanning): void {
  const { config, planned, prior, origin, restarts, report, name } = planning;
  if (prior && origin === "import") keepUnset(controllerFields, config, planned, prior);
  planScsiDefaults(planning);
  planCountsForDisks(planning);
  refuseWideSlots(planning);
  if (!prior) return;

  const hadScsi = prior.scsi_controller_count !== 0;
  const takesOver = takesOverScsi(planning, prior);
  const gainsFirst = !hadScsi && planned.scsi_controller_count !== prior.scsi_controller_count;
  // An inherited type is no request, so it replaces no controller of someone else's.
  if (config.scsi_type === null && (gainsFirst || takesOver)) planned.scsi_type = UNKNOWN;
  const perBus = takesOver || usesScsiBlocks(planning);
  if (perBus) planScsiRestarts(planning, prior);
  else if (hadScsi)
    for (const changed of changedArguments(only(controllerFields, "scsi_type", "scsi_bus_sharing"), planned, prior))
      restarts.add([changed], planned[changed]);
  for (const kind of BUS_KINDS) {
    const argument = countArgument(kind);
    const [count, stored] = [planned[argument], prior[argument] ?? 0] as const;
    if (count === stored || count === null) continue;
    // Of the controllers, only an unshared SCSI one can be added to a running VM.
    const cold =
      kind === "sata" || kind === "nvme" || (kind === "scsi" && !perBus && planned.scsi_bus_sharing !== "noSharing");
    if (isKnown(count) && count < stored)
      report.warn(
        `The controllers of ${name} stay`,
        `Lowering ${argument} stops managing the others; it removes none.`,
        [argument],
      );
    else if (cold) restarts.add([argument], count);
  }
}
