import { oneOf, string } from "../../../schema/attributes.ts";
import type { Values } from "../../../schema/fields.ts";
import { checkSlotSyntax } from "../../../vsphere/vm/slots.ts";
import { sparable } from "../../shared/sparable.ts";
import { diskAttributes } from "../../shared/vm/disk-attributes.ts";
import { sameUuid } from "../../shared/vm/ids.ts";
import { plainPath } from "../datastore-files.ts";

export const fields = {
  virtual_machine_uuid: string({
    doc: "The VM's id.",
    required: true,
    change: "replace",
    same: sameUuid,
  }),
  datastore_id: string({ doc: "The datastore of the disk.", required: true, change: "replace" }),
  path: sparable(
    string({
      doc: "The disk's file on that datastore, outside the VM's own directory. On vSAN, the top directory's name and its UUID mean the same.",
      required: true,
      same: (a, b) => plainPath(a) === plainPath(b),
      check: (path) => (path.endsWith(".vmdk") ? undefined : `must end in ".vmdk"`),
    }),
  ),
  controller_type: oneOf(["scsi", "sata", "nvme"], {
    doc: "Kind of controller. The VM must have one.",
    default: "scsi",
    change: "replace",
  }),
  slot: string({
    doc: "Bus and unit, such as `1:0`. Left out, the first free slot after `0:0` on a bus that is not shared.",
    inherited: true,
    change: "replace",
    check: checkSlotSyntax,
  }),
  disk_mode: { ...diskAttributes.disk_mode, change: "replace" as const },
  disk_sharing: { ...diskAttributes.disk_sharing, change: "replace" as const },
  uuid: diskAttributes.uuid,
  device_address: diskAttributes.device_address,
};
export type Attachment = Values<typeof fields>;
