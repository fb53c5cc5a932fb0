import { isDeepStrictEqual } from "node:util";
import type { Report } from "../../../../schema/diagnostics.ts";
import { isKnown, isWhollyKnown, UNKNOWN } from "../../../../schema/value.ts";
import { isStray } from "../../../../vsphere/vm/disks.ts";
import { addressOf } from "../../../../vsphere/vm/slots.ts";
import type { Context } from "../../../define.ts";
import { warnOfIdleCount } from "../../../shared/shares.ts";
import { planMigration } from "../../edit/migration.ts";
import { pick } from "../../edit/pairing.ts";
import { chosenAnew, IF_IT_IS_TO_GO, keepUnset } from "../../edit/planning.ts";
import { tellPredecessor } from "../../edit/successor.ts";
import { changesScsiBlocks } from "../controllers/fields.ts";
import { refusesAmbiguity } from "./ambiguity.ts";
import type { Disk, DiskDraft } from "./fields.ts";
import { deletionOf, describeDisk, diskFields, keepsFile, pairDisks } from "./fields.ts";
import { keepMovedAttachment, respells } from "./file-identity.ts";
import { planFormat } from "./plan-format.ts";
import { slotArgument, slotOfDraft, staysOnSlot } from "./position.ts";
import type { DiskPlan, DiskPlanning } from "./view.ts";

export async function planDisks(planning: DiskPlanning, context: Context): Promise<void> {
  const { config, planned, prior, notes } = planning;
  if (!isKnown(config.disk)) {
    planning.effects.mayHave("delete_disk", "disk");
    planning.restarts.add(["disk"], UNKNOWN);
    return;
  }
  if (!prior) {
    const kept = config.disk.filter((disk) => disk.attach || disk.keep_on_remove);
    const labels = kept.map(({ label }) => label).filter((it) => typeof it === "string");
    const paths = kept.map(({ attach, path }) => attach && path).filter((it) => typeof it === "string");
    tellPredecessor(notes, { labels, paths });
  }
  if (config.disk.length === 0) planOmittedDisks(planning);
  if (!isKnown(planned.disk) || (config.disk.length === 0 && planned.disk.length > 0)) return;

  const stored = pick(prior?.disk ?? [], pairDisks(config.disk, prior?.disk ?? [], prior ?? {}));
  if (refusesAmbiguity(planning, stored)) return;
  const disks = config.disk.map((configured, index): DiskPlan => {
    const label = isKnown(configured.label) ? JSON.stringify(configured.label) : `[${index}]`;
    const draft = (planned.disk as DiskDraft[])[index] as DiskDraft;
    const aligned = stored[index] === prior?.disk[index];
    return {
      index,
      name: `disk ${label} of ${planning.name}`,
      config: configured,
      planned: draft,
      prior: stored[index],
      aligned,
    };
  });
  for (const disk of disks) {
    const { planned: draft, index } = disk;
    if (disk.prior) await keepMovedAttachment(disk, disk.prior, planning, context);
    if (disk.prior) planEdit(disk, disk.prior, await respells(disk, disk.prior, planning, context), planning);
    else if (draft.controller_type === "ide" || !isKnown(draft.controller_type)) {
      planning.restarts.add(["disk", index], [draft.controller_type, draft.label]);
    }
    const path = ["disk", index, "io_share_count"];
    warnOfIdleCount(
      planning.report,
      path,
      draft.io_share_level,
      disk.config.io_share_count,
      disk.prior?.io_share_count,
    );
    refuseSlotOfDrive(disk, planning);
  }
  const pending = disks.map((disk) => planFormat(disk, planning));
  if (!pending.includes("history")) notes.formatsRecorded = true;
  keepStoredOrder(planning, stored);
  for (const disk of prior?.disk ?? []) if (!stored.includes(disk)) planRemoval(disk, planning);
}

/** The incumbent stores disks by unit number, whatever their order in the configuration. That alone is no change. */
function keepStoredOrder({ config, planned, prior, notes }: DiskPlanning, stored: (Disk | undefined)[]): void {
  if (!prior || notes.declaresDisks || prior.imported || stored.length !== prior.disk.length) return;
  const plain = stored.every((disk) => disk?.enforce_format === null);
  // Core compares by position, and takes a stored value in place of a configured one unless it is null.
  const fits = (block: DiskDraft, index: number): boolean =>
    Object.entries(block).every(([name, value]) => value === null || prior.disk[index]?.[name as keyof Disk] !== null);
  if (plain && (config.disk as DiskDraft[]).every(fits) && isDeepStrictEqual(planned, { ...prior, disk: stored }))
    planned.disk = prior.disk;
}

/** The engine has kept the stored disks. That is right unless the VM has no source to have got them from. */
function planOmittedDisks({ planned, prior, notes, report, name, origin }: DiskPlanning): void {
  if (origin === "blank" && (!prior || notes.declaresDisks)) planned.disk = [];
  else if (notes.declaresDisks) {
    const detail = "With no disk block, the VM keeps the disks that it has. To remove one, declare those that stay.";
    report.warn(`The disks of ${name} stay`, detail);
  }
  if (!prior || planned.disk !== prior.disk || planned.datastore_id === prior.datastore_id) return;
  const moved = { datastore_id: planned.datastore_id || UNKNOWN, path: UNKNOWN, provisioning: UNKNOWN } as const;
  // An import, and the incumbent among an appliance's disks, list other people's volumes too.
  const isOwn = ({ path }: Disk): boolean =>
    notes.born || notes.declaresDisks || !isStray(path ?? "", prior.vmx_path ?? "", prior.name);
  const followsHome = (disk: Disk): boolean =>
    !disk.attach && isOwn(disk) && (disk.datastore_id === prior.datastore_id || Boolean(prior.datastore_cluster_id));
  planned.disk = prior.disk.map((disk) => (followsHome(disk) ? { ...disk, ...moved } : disk));
}

function planEdit(disk: DiskPlan, prior: Disk, isRespelled: boolean, planning: DiskPlanning): void {
  const { planned: vm, prior: storedVm, report, restarts, origin } = planning;
  const { config, planned, name, index } = disk;
  const at = (argument: keyof Disk): (string | number)[] => ["disk", index, argument];
  if (origin === "import")
    keepUnset(diskFields, config, planned, prior, [
      "controller_type",
      "unit_number",
      "slot",
      "size",
      "rdm_lun",
      "rdm_mode",
    ]);
  const moves = !staysOnSlot(planned, prior);
  const respelled = moves ? {} : { unit_number: prior.unit_number, slot: prior.slot };
  restarts.addChanged(diskFields, { ...planned, ...respelled }, prior, ["disk", index]);
  if (isKnown(planned.label) && planned.label !== prior.label && !storedVm?.imported) {
    const detail = `It is on the slot of ${JSON.stringify(prior.label)}, so it is taken to be that disk, with its data.`;
    report.warn(`Renaming ${name}`, detail, at("label"));
  }
  if (prior.attach && planned.attach === false) {
    const detail = `The ${name} is an attached file, and cannot become the VM's own. For a new disk, use another label.`;
    report.error(`Cannot change attach of ${name}`, detail, at("attach"));
  }
  if (prior.attach && isKnown(planned.datastore_id) && planned.datastore_id !== prior.datastore_id) {
    const detail = `It is an attached file on ${prior.datastore_id}, which is never moved. Set datastore_id to that. To attach another file, apply twice: remove this block first. ${IF_IT_IS_TO_GO}`;
    report.error(`Cannot migrate ${name}`, detail, at("datastore_id"));
  }
  if (prior.rdm_lun && !planned.rdm_lun) {
    const detail = `It maps ${prior.rdm_lun}, and cannot become a virtual disk. For a new disk, use another label and slot.`;
    report.error(`Cannot change rdm_lun of ${name}`, detail, at("rdm_lun"));
  }
  const sized = !planned.rdm_lun;
  if (sized && planned.attach === false && isKnown(planned.size) && (planned.size ?? 0) < (prior.size ?? 0)) {
    const detail = `It has ${prior.size} GiB, and a disk cannot shrink to ${planned.size}. Set size to at least ${prior.size}, or rebuild the VM: change replace_trigger, or taint it, since -replace is refused too. To destroy it as it is, add -refresh=false.`;
    report.error(`Cannot shrink ${name}`, detail, at("size"));
  }

  const homeMoves = vm.datastore_id !== storedVm?.datastore_id;
  if (!config.datastore_id && !prior.attach && homeMoves)
    planned.datastore_id = (config.datastore_id === null && vm.datastore_id) || chosenAnew(config.datastore_id);
  const migrates = planned.datastore_id !== prior.datastore_id && !prior.attach;
  if (!prior.attach)
    planMigration(describeDisk(prior), at("datastore_id"), config.datastore_id, prior.datastore_id, planning);
  if (!prior.attach && planned.attach !== true && !isRespelled) planPath(disk, prior, migrates, report);

  if (moves) planned.device_address = UNKNOWN;
  if (
    moves ||
    (planning.config.scsi_type !== null && vm.scsi_type !== storedVm?.scsi_type) ||
    changesScsiBlocks(planning)
  )
    planned.key = UNKNOWN;
  if (config.io_share_count === null && planned.io_share_level !== prior.io_share_level)
    planned.io_share_count = UNKNOWN;
  if (sized && planned.size !== prior.size && !prior.attach && !growsLive(prior))
    restarts.add(at("size"), planned.size);
}

function growsLive({ controller_type: kind, disk_mode: mode, disk_sharing: sharing }: Disk): boolean {
  return kind !== "ide" && !mode.includes("nonpersistent") && sharing !== "sharingMultiWriter";
}

/** The server names a disk's file, and renames it when the disk migrates. */
function planPath(
  { config, planned, name, index, aligned }: DiskPlan,
  prior: Disk,
  migrates: boolean,
  report: Report,
): void {
  if (!config.path) {
    if (migrates && config.path === null) planned.path = UNKNOWN;
  } else if (isKnown(planned.path) && planned.path !== prior.path) {
    const detail = `Its file is ${prior.path}, and the file of an existing disk cannot be renamed. Remove path.`;
    report[aligned ? "warn" : "error"](`The path of ${name} is not applied`, detail, ["disk", index, "path"]);
    if (aligned) planned.path = prior.path;
  }
}

/** The provider chooses a drive's slot, so the configuration does not show that it is taken. */
function refuseSlotOfDrive(
  { planned: disk, prior: stored, name, index }: DiskPlan,
  { planned, prior, report }: DiskPlanning,
): void {
  const slot = slotOfDraft(disk);
  if (!isKnown(slot) || !isKnown(planned.cdrom) || (stored && staysOnSlot(disk, stored))) return;
  const address = addressOf(slot);
  if (!prior?.cdrom.slice(0, planned.cdrom.length).some((drive) => drive.device_address === address)) return;
  const detail = `A CD-ROM drive is at ${address}. Choose another ${slotArgument(disk)}.`;
  report.error(`The slot of ${name} is taken`, detail, ["disk", index, slotArgument(disk)]);
}

function planRemoval(disk: Disk, { config, releases, report, name, restarts, effects }: DiskPlanning): void {
  const subject = `disk ${JSON.stringify(disk.label)} of ${name}`;
  const identified = (config.disk as DiskDraft[]).every((it) => isWhollyKnown([it.label, it.attach ? it.path : null]));
  if (releases.disks) {
    report.warn(
      `No longer managing ${subject}`,
      `The configuration does not declare ${disk.path}. It stays on the VM, unmanaged.`,
    );
    return;
  }
  if (disk.controller_type === "ide") restarts.add(["disk"], identified ? true : UNKNOWN);
  // A block whose label is not known yet most likely continues the disk on its slot.
  const mayStay = (config.disk as DiskDraft[]).some(
    (it) => !isKnown(it.label) && (staysOnSlot(it, disk) || !isKnown(slotOfDraft(it))),
  );
  if (!keepsFile(disk) && mayStay) effects.mayHave("delete_disk", "a disk's label");
  else if (!keepsFile(disk)) effects.add("delete_disk", deletionOf(disk), ["disk"]);
  if (disk.rdm_lun && !keepsFile(disk)) {
    report.warn(
      `Unmapping ${subject}`,
      `The mapping file ${disk.path} will be deleted. ${disk.rdm_lun} keeps its data.`,
    );
  } else if (!keepsFile(disk)) {
    const verb = identified ? "will be deleted" : "is deleted unless a block that is not known yet describes it";
    const detail = `${disk.path} (${disk.size} GiB) ${verb}, with its data. To keep the file, first apply keep_on_remove = true.`;
    report.warn(`Deleting ${subject}`, detail);
  } else if (!identified) {
    const detail = `${disk.path} is detached, and kept, unless a block that is not known yet describes it.`;
    report.warn(`The ${subject} may be detached`, detail);
  }
}
