import { bool, string } from "../../schema/attributes.ts";
import { notBlank } from "../shared/checks.ts";
import { sameName } from "../shared/placement.ts";
import { sameUuid } from "../shared/vm/ids.ts";

export const fields = {
  virtual_machine_uuid: string({ doc: "The VM's UUID.", required: true, change: "replace", same: sameUuid }),
  snapshot_name: string({
    doc: "Its name. A new name takes a new snapshot; a rename made in vSphere does not.",
    required: true,
    change: "replace",
    check: notBlank,
    same: sameName,
  }),
  description: string({ doc: "What it is for.", required: true }),
  memory: bool({ doc: "Includes the memory of a running VM.", required: true, change: "replace" }),
  quiesce: bool({ doc: "Has VMware Tools flush the guest's file systems first.", required: true, change: "replace" }),
  remove_children: bool({
    doc: "Destroying it also deletes the snapshots that descend from it, whoever took them.",
    nullable: true,
  }),
  consolidate: bool({ doc: "Destroying it also merges disks that are no longer needed.", default: true }),
};
