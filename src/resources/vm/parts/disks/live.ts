import { Spellings } from "../../../../vsphere/vm/datastore-paths.ts";
import type { LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { looksNative } from "../../../../vsphere/vm/disks.ts";
import { addressOf } from "../../../../vsphere/vm/slots.ts";
import type { Criterion } from "../../edit/pairing.ts";
import { partnersOf } from "../../edit/pairing.ts";
import type { Disk } from "./fields.ts";
import { slotOfDisk } from "./position.ts";

export const onSameSlot = (disk: Disk, live: LiveDisk): boolean => addressOf(slotOfDisk(disk)) === addressOf(live.slot);

/** Where the server does not say which directory a name stands for, the slot decides. Such a file is never deleted. */
export function isAttachedFile(disk: Disk, live: LiveDisk, spellings: Spellings): boolean {
  if (!disk.attach || (live.backing.datastore && disk.datastore_id !== live.backing.datastore.value)) return false;
  const likeness = spellings.compare(disk.datastore_id, disk.path ?? "", live.basePath);
  return likeness === "same" || (likeness === "in doubt" && onSameSlot(disk, live));
}

export function hasPath(disk: Disk, { backing, path }: LiveDisk, spellings: Spellings): boolean {
  return Boolean(disk.path) && spellings.compare(backing.datastore?.value, disk.path ?? "", path) === "same";
}

const hasUuid: Criterion<Disk, LiveDisk> = (disk, live) => disk.uuid && disk.uuid === live.backing.uuid;

/** What a deletion needs: the very disk that state holds, and not one that has taken its place. */
export function isSameDisk(disk: Disk, live: LiveDisk): boolean {
  return live.backing.uuid ? disk.uuid === live.backing.uuid : disk.path === live.path;
}

/** Finds each stored disk on the server. A restore from backup keeps slots and sizes, and changes every UUID. */
export function findDisks(
  stored: Disk[],
  live: LiveDisk[],
  spellings: Spellings = new Spellings(),
): (LiveDisk | undefined)[] {
  const mayBeRestored = !stored.some((disk) => !disk.attach && live.some((it) => hasUuid(disk, it, 0, 0)));
  return partnersOf(
    stored,
    live,
    (disk, candidate, i, j) => hasUuid(disk, candidate, i, j) && onSameSlot(disk, candidate),
    hasUuid,
    (disk, candidate) => isAttachedFile(disk, candidate, spellings),
    (disk, candidate) => disk.rdm_lun && candidate.raw && hasPath(disk, candidate, spellings),
    (disk, candidate) =>
      !disk.attach &&
      onSameSlot(disk, candidate) &&
      disk.size === candidate.size &&
      ((looksNative(candidate) && (mayBeRestored || !disk.uuid)) || hasPath(disk, candidate, spellings)),
  );
}

/** Finds each block's disk once the VM has been given them, when a new one has no UUID in its block yet. */
export function writtenDisks(wanted: Disk[], live: LiveDisk[]): (LiveDisk | undefined)[] {
  return partnersOf(
    wanted,
    live,
    (disk, it, i, j) => hasUuid(disk, it, i, j) && onSameSlot(disk, it),
    hasUuid,
    onSameSlot,
  );
}
