import type { Client, MoRef } from "../../../vsphere/index.ts";
import type { LiveDisk } from "../../../vsphere/vm/disks.ts";
import { GIB } from "../../../vsphere/vm/disks.ts";
import type { Datastore } from "../../../vsphere/vm/placement.ts";
import { recommendForNewVm } from "../edit/storage-drs.ts";
import type { VmEdit } from "../fields.ts";
import { bindDisks } from "../parts/disks/bind.ts";
import { requestedFormat } from "../parts/disks/format.ts";

/** The datastore of a new VM. A datastore cluster is asked for one that holds the disks as they will be in the end. */
export async function homeFor(
  vc: Client,
  edit: VmEdit,
  folder: MoRef,
  sourceDisks: LiveDisk[],
  template?: MoRef,
): Promise<Datastore | undefined> {
  const { wanted, found } = edit;
  if (!wanted.datastore_cluster_id) return found.home;
  const { bound } = bindDisks(edit, sourceDisks);
  const disks = [
    ...bound
      .filter(({ wanted: disk }) => !disk.attach && !disk.rdm_lun && !disk.datastore_id)
      .map(({ wanted: disk, live }) => ({
        live,
        size: disk.size || (live?.size ?? 0),
        format: requestedFormat(disk, live?.format ?? "thin"),
      })),
    ...sourceDisks.filter((live) => !bound.some((it) => it.live === live)).map((live) => ({ ...live, live })),
  ];
  const isLinked = wanted.clone[0]?.linked_clone;
  const isThin = ({ live, format }: (typeof disks)[number]): boolean => format === "thin" || Boolean(live && isLinked);
  const [thin, thick] = [disks.filter(isThin), disks.filter((disk) => !isThin(disk))];
  const used = template && !isLinked && thin.some(({ live }) => live) ? await usedBy(vc, template) : 0;
  const written = Math.min(
    Math.max(0, used - sizeOf(sourceDisks.filter(({ format }) => format !== "thin"))),
    sizeOf(thin),
  );
  return recommendForNewVm(vc, edit, folder, { taken: sizeOf(thick) + written, promised: sizeOf(thin) - written });
}

function sizeOf(disks: { size: number }[]): number {
  return disks.reduce((sum, { size }) => sum + size, 0);
}

/** The whole GiB that a template's files take. */
async function usedBy(vc: Client, template: MoRef): Promise<number> {
  const found = await vc.read("VirtualMachine", template.value, ["summary.storage"]);
  return Math.floor((found?.["summary.storage"]?.committed ?? 0) / GIB);
}
