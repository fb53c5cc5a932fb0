import type { Write } from "../../schema/definition.ts";
import { ArgumentError } from "../../schema/diagnostics.ts";
import type { About } from "../../vsphere/index.ts";
import type { Context, Env } from "../define.ts";
import { findLunConflict } from "./disks/shared.ts";
import type { Vm, VmFields } from "./fields.ts";
import { notesOf, type Origin, type Releases, releasesOf, type VmNotes } from "./notes.ts";
import { findTargets, type Targets } from "./placement/targets.ts";
import { type Policy, policyOf } from "./policy.ts";

export type WriteContext = Env & Write<VmFields>;

/** What a create or an update is to achieve. */
export interface Intent {
  wanted: Vm;
  /** Null at birth, when everything that the source gave is ours to shape. */
  prior: Vm | null;
  origin: Origin;
  releases: Releases;
  /** At birth, the keys of the devices that someone else may have added since an interrupted apply. */
  foreign?: ReadonlySet<number>;
}

/** An intent, with all that the pure steps need to know from the server. */
export interface Job extends Intent {
  targets: Targets;
  server: About;
  policy: Policy;
  notes: VmNotes;
}

export async function prepareJob(wanted: Vm, prior: Vm | null, origin: Origin, context: Context): Promise<Job> {
  const { vc, vmPolicy } = context;
  const [server, targets] = await Promise.all([vc.about(), findTargets(vc, wanted, prior)]);
  const conflict = await findLunConflict(vc, wanted, prior, targets);
  if (conflict) throw new ArgumentError(conflict.path, conflict.problem);
  const notes = notesOf(context);
  return {
    wanted,
    prior,
    origin,
    notes,
    releases: releasesOf(origin, notes),
    targets,
    server,
    policy: policyOf(wanted, vmPolicy),
  };
}
