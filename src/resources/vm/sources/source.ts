import type { MoRef } from "../../../vsphere/index.ts";
import type { Origin } from "../edit/notes.ts";
import type { VmEdit, VmPlanning, VmValues } from "../fields.ts";

/** A source does nothing but bring a VM into being, powered off unless it is an instant clone. The ordinary steps then shape it. */
export interface Source {
  origin: Origin;
  /** What the VM is made from, for its mark. */
  identity: string;
  diskCount(): number | Promise<number>;
  /** Reports, at plan time, what the source cannot give. `wanted` holds null for what is not known yet. */
  check(wanted: VmValues, planning: VmPlanning): void | Promise<void>;
  /** The creating call must carry `mark`, by which a later run recognises a VM that it never heard back about. */
  create(edit: VmEdit, folder: MoRef, mark: string | undefined): Promise<MoRef>;
}
