import { ArgumentError } from "../../../../schema/diagnostics.ts";
import { Spellings } from "../../../../vsphere/vm/datastore-paths.ts";
import type { LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { looksNative } from "../../../../vsphere/vm/disks.ts";
import { addressOf } from "../../../../vsphere/vm/slots.ts";
import { partnersOf, pick } from "../../edit/pairing.ts";
import type { Place } from "../../edit/place.ts";
import type { Disk } from "./fields.ts";
import { pairDisks } from "./fields.ts";
import { findDisks, hasPath, isAttachedFile, isSameDisk, onSameSlot } from "./live.ts";
import { inUnitOrder, slotArgument, staysOnSlot } from "./position.ts";
import type { DiskIntent } from "./view.ts";

/** One disk as planned, as stored, and as the server has it. */
export interface BoundDisk {
  wanted: Disk;
  index: number;
  prior: Disk | undefined;
  live: LiveDisk | undefined;
}

export interface DiskBindings {
  bound: BoundDisk[];
  /** Disks whose blocks were removed. */
  dropped: { prior: Disk; live: LiveDisk }[];
}

export function bindDisks(intent: DiskIntent & { found?: Pick<Place, "spellings"> }, live: LiveDisk[]): DiskBindings {
  const { wanted, prior, releases, foreign } = intent;
  const spellings = intent.found?.spellings ?? new Spellings();
  if (!prior) return { bound: bindAtBirth(wanted.disk, live, foreign, spellings), dropped: [] };
  const stored = pick(prior.disk, pairDisks(wanted.disk, prior.disk, prior));
  const found = findDisks(prior.disk, live, spellings);
  const undeclared = live.filter((disk) => !found.includes(disk));
  // An apply that was cut short, or the user, may already have made the disk that a new block describes.
  const isMade = (disk: Disk, candidate: LiveDisk): boolean =>
    isAttachedFile(disk, candidate, spellings) ||
    (Boolean(disk.uuid) && disk.uuid === candidate.backing.uuid) ||
    (!disk.attach &&
      onSameSlot(disk, candidate) &&
      (disk.rdm_lun ? candidate.raw !== undefined : disk.size === candidate.size) &&
      (looksNative(candidate) || hasPath(disk, candidate, spellings) || candidate.path.startsWith(`${wanted.name}/`)));

  const bound = wanted.disk.map((disk, index): BoundDisk => {
    const before = stored[index];
    const existing = before && found[prior.disk.indexOf(before)];
    const made = existing ?? undeclared.find((candidate) => isMade(disk, candidate));
    if (before && !made) {
      throw new ArgumentError(["disk", index], `${JSON.stringify(disk.label)} is no longer on the VM. Plan again.`);
    }
    return { wanted: disk, index, prior: before, live: made };
  });
  const dropped = prior.disk.flatMap((disk, index) => {
    const existing = found[index];
    const isDropped = existing && !stored.includes(disk) && !releases.disks;
    return isDropped && (disk.attach || isSameDisk(disk, existing)) ? [{ prior: disk, live: existing }] : [];
  });
  const staying = live.filter((disk) => ![...bound, ...dropped].some((it) => it.live === disk));
  for (const disk of bound) assertSlotFree(disk, staying);
  return { bound, dropped };
}

/** The source's disks go to the blocks on their slots, and those left over to the other blocks by unit number. */
function bindAtBirth(
  disks: Disk[],
  live: LiveDisk[],
  foreign: DiskIntent["foreign"],
  spellings: Spellings,
): BoundDisk[] {
  const isBrought = ({ device }: LiveDisk): boolean => !foreign?.has(device.key);
  const fits = (disk: Disk, candidate: LiveDisk): boolean =>
    (looksNative(candidate) || hasPath(disk, candidate, spellings)) && candidate.size <= (disk.size || candidate.size);
  const ordered = inUnitOrder(disks);
  const partners = partnersOf(
    ordered,
    live,
    (disk, candidate) => isAttachedFile(disk, candidate, spellings),
    (disk, candidate) =>
      !disk.attach &&
      onSameSlot(disk, candidate) &&
      (!disk.rdm_lun || candidate.raw) &&
      (isBrought(candidate) || fits(disk, candidate)),
    (disk, candidate) => !disk.attach && !disk.rdm_lun && !candidate.firstClass && isBrought(candidate),
  );
  const bound = disks.map((wanted, index) => ({
    wanted,
    index,
    prior: undefined,
    live: partners[ordered.indexOf(wanted)],
  }));
  const staying = live.filter((disk) => !partners.includes(disk));
  for (const disk of bound) assertSlotFree(disk, staying);
  return bound;
}

function assertSlotFree({ wanted, prior, index }: BoundDisk, staying: LiveDisk[]): void {
  const occupant = staying.find((disk) => onSameSlot(wanted, disk));
  if (!occupant || (prior && staysOnSlot(wanted, prior))) return;
  throw new ArgumentError(
    ["disk", index, slotArgument(wanted)],
    `the slot ${addressOf(occupant.slot)} holds ${occupant.backing.fileName} (${occupant.size} GiB), which the configuration does not declare. Choose another ${slotArgument(wanted)}, or describe that disk in this block.`,
  );
}
