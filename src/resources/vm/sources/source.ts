import type { MoRef } from "../../../vsphere/index.ts";
import type { Vm } from "../fields.ts";
import type { Job } from "../job.ts";
import type { Origin } from "../notes.ts";
import type { Planning } from "../planning.ts";

/** A source does nothing but bring a VM into being, powered off unless it is an instant clone. The ordinary steps then shape it. */
export interface Source {
  origin: Origin;
  /** What the VM is made from, for its mark. */
  identity: string;
  diskCount(): number | Promise<number>;
  /** Reports, at plan time, what the source cannot give. `wanted` holds null for what is not known yet. */
  check(wanted: Vm, planning: Planning): void | Promise<void>;
  /** The creating call must carry `mark`, by which a later run recognises a VM that it never heard back about. */
  create(job: Job, folder: MoRef, mark: string | undefined): Promise<MoRef>;
}
