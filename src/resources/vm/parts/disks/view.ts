import type { Values } from "../../../../schema/fields.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { Edit, Intent } from "../../edit/edit.ts";
import type { Planning } from "../../edit/planning.ts";
import type { View } from "../../part.ts";
import { only } from "../../part.ts";
import { cloneBlock } from "../../sources/clone-fields.ts";
import { cdromBlock } from "../cdroms/fields.ts";
import { allControllerFields } from "../controllers/fields.ts";
import { placementFields } from "../placement/fields.ts";
import { generalFields } from "../settings/general.ts";
import type { Disk, DiskDraft, diskBlock } from "./fields.ts";

export const diskReads = {
  ...only(placementFields, "datastore_id", "datastore_cluster_id"),
  ...allControllerFields,
  cdrom: cdromBlock,
  clone: cloneBlock,
  ...only(generalFields, "hardware_version"),
};
export type DiskView = View<{ disk: typeof diskBlock }, typeof diskReads>;
export type DiskValues = Values<DiskView>;
export type DiskPlanning = Planning<DiskView>;
export type DiskIntent = Intent<DiskView>;

export interface DiskFindings {
  /** By canonical name. */
  luns: ReadonlyMap<string, vim.HostScsiDisk>;
  /** The UUIDs of leaving disks whose files another VM has attached. */
  sharedDisks: Set<string | null>;
}
export type DiskEdit = Edit<DiskView, DiskFindings>;
export type Luns = DiskFindings["luns"];

/** One disk block during planning. */
export interface DiskPlan {
  index: number;
  /** Names the disk and its VM in messages. */
  name: string;
  config: DiskDraft;
  planned: DiskDraft;
  prior: Disk | undefined;
  /** Core accepts a stored value in place of a configured one only while the block has not moved in the list. */
  aligned: boolean;
}
