/** What a VM's `disk` block, a disk attachment and a template's description say alike. */

import { oneOf, string } from "../../../schema/attributes.ts";
import type { Format } from "../../../vsphere/vm/disks.ts";

export function flagsOf(format: Format): { thin_provisioned: boolean; eagerly_scrub: boolean } {
  return { thin_provisioned: format === "thin", eagerly_scrub: format === "eager" };
}

export const diskAttributes = {
  disk_mode: oneOf(
    ["persistent", "nonpersistent", "undoable", "independent_persistent", "independent_nonpersistent", "append"],
    { doc: "How writes and snapshots treat the disk.", vital: true, default: "persistent", change: "restart" },
  ),
  disk_sharing: oneOf(["sharingNone", "sharingMultiWriter"], {
    doc: "Whether several VMs may write to the disk.",
    vital: true,
    requires: "VirtualDiskFlatVer2BackingInfo.sharing",
    default: "sharingNone",
    change: "restart",
  }),
  uuid: string({ doc: "UUID of the disk.", computed: true }),
  device_address: string({ doc: "The slot, as in `scsi:0:1`.", computed: true }),
};
