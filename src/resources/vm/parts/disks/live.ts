import type { LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { looksNative, sameDatastorePath } from "../../../../vsphere/vm/disks.ts";
import { addressOf } from "../../../../vsphere/vm/slots.ts";
import type { Criterion } from "../../edit/pairing.ts";
import { partnersOf } from "../../edit/pairing.ts";
import type { Disk } from "./fields.ts";
import { slotOfDisk } from "./position.ts";

export const onSameSlot = (disk: Disk, live: LiveDisk): boolean => addressOf(slotOfDisk(disk)) === addressOf(live.slot);

export const isAttachedFile = (disk: Disk, live: LiveDisk): boolean =>
  disk.attach &&
  sameDatastorePath(disk.path ?? "", live.basePath) &&
  (!live.backing.datastore || disk.datastore_id === live.backing.datastore.value);

const hasUuid: Criterion<Disk, LiveDisk> = (disk, live) => disk.uuid && disk.uuid === live.backing.uuid;

/** What a deletion needs: the very disk that state holds, and not one that has taken its place. */
export function isSameDisk(disk: Disk, live: LiveDisk): boolean {
  return live.backing.uuid ? disk.uuid === live.backing.uuid : disk.path === live.path;
}

/** Finds each stored disk on the server. A restore from backup keeps slots and sizes, and changes every UUID. */
export function findDisks(stored: Disk[], live: LiveDisk[]): (LiveDisk | undefined)[] {
  const mayBeRestored = !stored.some((disk) => !disk.attach && live.some((it) => hasUuid(disk, it, 0, 0)));
  return partnersOf(
    stored,
    live,
    (disk, candidate, i, j) => hasUuid(disk, candidate, i, j) && onSameSlot(disk, candidate),
    hasUuid,
    isAttachedFile,
    (disk, candidate) => disk.rdm_lun && candidate.raw && disk.path === candidate.path,
    (disk, candidate) =>
      !disk.attach &&
      onSameSlot(disk, candidate) &&
      disk.size === candidate.size &&
      ((looksNative(candidate) && (mayBeRestored || !disk.uuid)) || disk.path === candidate.path),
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
