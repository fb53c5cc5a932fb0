import { isKnown } from "../../../../schema/value.ts";
import type { Disk, DiskDraft } from "./fields.ts";
import { describeDisk } from "./fields.ts";
import { staysOnSlot } from "./position.ts";
import type { DiskPlanning } from "./view.ts";

/** Whether the edit makes a block, which continues `continued` by its label, describe `leaving` instead. */
function takesAfter(block: DiskDraft, continued: Disk, leaving: Disk): boolean {
  if (staysOnSlot(block, leaving) && !staysOnSlot(block, continued)) return true;
  if (block.size !== leaving.size) return false;
  const edited = (Object.keys(block) as (keyof Disk)[]).filter(
    (name) => block[name] !== null && block[name] !== "" && isKnown(block[name]) && block[name] !== continued[name],
  );
  return block.size !== continued.size || (edited.length > 0 && edited.every((name) => block[name] === leaving[name]));
}

/** Removing a middle block whose label comes from its index reads the same as removing the last and editing the rest. */
export function refusesAmbiguity(
  { config, prior, releases, report, name }: DiskPlanning,
  stored: (Disk | undefined)[],
): boolean {
  if (!prior || releases.disks) return false;
  for (const [index, block] of (config.disk as DiskDraft[]).entries()) {
    const isLike = (disk: Disk | undefined): boolean =>
      Boolean(disk && staysOnSlot(block, disk) && block.size === disk.size);
    const moved = !stored[index] && isKnown(block.label) && !block.attach && stored.find(isLike);
    if (!moved) continue;
    report.error(
      `The edit of the disks of ${name} reads two ways`,
      `The new block ${JSON.stringify(block.label)} describes ${describeDisk(moved)}, whose label now stands for another slot. Say it in two applies: first rename the disks, or move them, and add the block after.`,
      ["disk", index],
    );
    return true;
  }
  for (const leaving of prior.disk.filter((disk) => !stored.includes(disk) && !disk.attach)) {
    const index = (config.disk as DiskDraft[]).findIndex((block, at) => {
      const continued = stored[at];
      return continued && !continued.attach && takesAfter(block, continued, leaving);
    });
    const continued = stored[index];
    if (!continued) continue;
    const [gone, kept] = [JSON.stringify(leaving.label), JSON.stringify(continued.label)];
    report.error(
      `The edit of the disks of ${name} reads two ways`,
      `The block ${gone} is gone, and ${kept} now describes that disk. Going by label would remove ${describeDisk(leaving)} and change ${describeDisk(continued)}. Say it in two applies. To remove ${gone}: remove its block first, and edit ${kept} after. To remove a disk before it: remove that block while the others keep their labels and unit numbers, and rename them after.`,
      ["disk", index],
    );
    return true;
  }
  return false;
}
