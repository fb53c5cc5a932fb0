/** Which disks are the VM's own. Deleting one needs proof; whatever is in doubt is kept. */

import { compareFiles } from "../../../../vsphere/vm/datastore-paths.ts";
import type { LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { isStray } from "../../../../vsphere/vm/disks.ts";
import { disksOf, type LiveVm } from "../../../../vsphere/vm/live-vm.ts";
import { datastoreById } from "../../../../vsphere/vm/placement.ts";
import type { Context } from "../../../define.ts";
import type { Effect } from "../../../gate/gate.ts";
import { each } from "../../../gate/gate.ts";
import { hasEffect } from "../../edit/effects.ts";
import { notesOf } from "../../edit/notes.ts";
import type { Sparing } from "../../part.ts";
import type { Disk } from "./fields.ts";
import { deletionOf, keepsFile, pairDisks } from "./fields.ts";
import { findDisks, isSameDisk, writtenDisks } from "./live.ts";
import { sharedDisks } from "./shared.ts";
import type { DiskEdit, DiskValues } from "./view.ts";

function liesElsewhere({ path, inVmDirectory }: LiveDisk, { config }: LiveVm): boolean {
  return !inVmDirectory && isStray(path, config.files.vmPathName ?? "", config.name);
}

export async function diskEffects(prior: DiskValues, planned: DiskValues | null, context: Context): Promise<Effect[]> {
  const identityOf = async ({ uuid, datastore_id: id, path }: Disk): Promise<string> =>
    uuid || `[${id && (await datastoreById(context.vc, id))?.name}] ${path}`;
  const identities = (disks: Disk[]): Promise<string[]> => Promise.all(disks.map(identityOf));
  if (!planned)
    return each("delete", [
      ...(await identities(prior.disk.filter((disk) => !keepsFile(disk)))),
      ...(notesOf(context).sourceDisks ?? []),
    ]);
  const continued = pairDisks(planned.disk, prior.disk, prior);
  return [
    ...each("delete", await identities(deletedBy(planned, prior))),
    ...each("detach", await identities(prior.disk.filter((_, index) => !continued.includes(index)))),
  ];
}

export function deletedBy(planned: DiskValues, prior: DiskValues): Disk[] {
  return prior.disk.filter((disk) => hasEffect("delete_disk", planned, deletionOf(disk)));
}

export async function spareDisks(stored: DiskValues, vm: LiveVm, context: Context): Promise<Sparing> {
  const { report } = context;
  const notes = notesOf(context);
  const { labels = [], paths = [] } = notes.successor ?? {};
  const handedOn: Disk[] = [];
  for (const disk of stored.disk) {
    const comparing = paths.map((path) => compareFiles(context.vc, disk.datastore_id ?? "", path, disk.path ?? ""));
    if ((await Promise.all(comparing)).some((likeness) => likeness !== "different")) handedOn.push(disk);
  }
  const leaving = stored.disk.filter((disk) => !handedOn.includes(disk) && !labels.includes(disk.label));
  const inUse = [...handedOn, ...(await sharedDisks(stored, leaving, vm, context))];
  const isKept = (disk: Disk): boolean => keepsFile(disk) || inUse.includes(disk) || labels.includes(disk.label);
  const withBlocks = (disks: LiveDisk[]): [LiveDisk, Disk | undefined][] => {
    const found = findDisks(stored.disk, disks);
    return disks.map((disk) => [disk, stored.disk[found.indexOf(disk)]]);
  };
  return {
    disksOf: (current) =>
      withBlocks(disksOf(current)).flatMap(([disk, block]) => {
        // An import, and the incumbent among an appliance's disks, list other people's volumes too.
        const isListedOnly = !notes.born && !notes.declaresDisks && liesElsewhere(disk, current);
        const goes = block
          ? !isKept(block) && isSameDisk(block, disk) && !isListedOnly
          : notes.sourceDisks?.includes(disk.backing.uuid ?? "");
        return goes && !disk.firstClass ? [] : [disk];
      }),
    reportKept(detached) {
      const namesOf = (applies: (block: Disk | undefined) => boolean): string =>
        withBlocks(detached)
          .flatMap(([disk, block]) => (applies(block) ? disk.backing.fileName : []))
          .join(", ");
      const foreign = namesOf((block) => !block || !isKept(block));
      const stranded = namesOf(
        (block) => block !== undefined && isKept(block) && !block.attach && !inUse.includes(block),
      );
      const name = JSON.stringify(stored.name);
      if (foreign) report.warn(`Kept the undeclared disks of VM ${name}`, `They were detached first: ${foreign}.`);
      const detail = `No state holds ${stranded} now, and a VM that replaces this one gets an empty disk instead. To use such a file, give a disk block its path and attach = true.`;
      if (stranded) report.warn(`Kept the files of VM ${name}`, detail);
    },
  };
}

/** Notes the disks that go with the VM although no block declares them. */
export function noteSourceDisks({ wanted, prior, origin, notes }: DiskEdit, vm: LiveVm): void {
  // The incumbent lists other people's volumes among an appliance's disks.
  const isReleased = (disk: LiveDisk): boolean =>
    origin !== "import" &&
    Boolean(prior?.disk.some(({ uuid, attach }) => !attach && uuid === disk.backing.uuid)) &&
    (notes.born === true || !liesElsewhere(disk, vm));
  const live = disksOf(vm);
  const declared = writtenDisks(wanted.disk, live);
  const uuids = live
    .filter((disk) => wanted.disk.length > 0 && !declared.includes(disk) && !disk.firstClass)
    .filter((disk) => notes.sourceDisks?.includes(disk.backing.uuid ?? "") || isReleased(disk))
    .flatMap(({ backing }) => backing.uuid ?? []);
  notes.sourceDisks = uuids.length > 0 ? uuids : undefined;
}
