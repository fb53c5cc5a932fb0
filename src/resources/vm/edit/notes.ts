import type { Property } from "../../../ovf/index.ts";
import type { Notes } from "../../../schema/definition.ts";
import type { ScsiSetup } from "../../../vsphere/vm/scsi.ts";
import type { Successor } from "./successor.ts";

/** Where a VM's hardware came from, which decides what happens to the parts that the configuration leaves out. */
export type Origin = "blank" | "template" | "appliance" | "import";

/** What we remember about a VM in private state. Each note has a safe meaning when it is missing. */
export interface VmNotes {
  origin?: Origin | undefined;
  /** Holdfast made this VM, so its state tells which disks are its own. */
  born?: true | undefined;
  instanceUuid?: string | undefined;
  /** `birth`: it has yet to get its hardware. `start`: it has yet to be started and waited for. */
  unfinished?: "birth" | "start" | undefined;
  /** Digest of the guest customization that was last applied. */
  customized?: string | undefined;
  /** A write-only secret of the customization was rotated since then. */
  rotated?: true | undefined;
  /** A killed apply may have staged a customization that state knows nothing of. */
  staged?: true | undefined;
  /** A staged customization has yet to report, in an event newer than this key. */
  awaitedAfterEvent?: number | undefined;
  /** The disks' format flags are what was asked for, not what the server had. */
  formatsRecorded?: true | undefined;
  /** The storage policy service did not answer, so an empty `storage_policy_id` may not be the truth. */
  policiesUnread?: true | undefined;
  declaresDisks?: true | undefined;
  declaresNics?: true | undefined;
  declaresAnnotation?: true | undefined;
  declaresVapp?: true | undefined;
  /** An appliance's properties, which a standalone host does not keep. */
  properties?: Property[] | undefined;
  /** UUIDs of the source's disks that no block declares. They are destroyed with the VM. */
  sourceDisks?: string[] | undefined;
  /** Until the VM has its hardware: which it is, and the devices known to have come from its source. */
  birth?: { moid: string; brought: { key: number; identity: string }[] } | undefined;
  /** Its creation failed before it first ran, so `deletion_protection` is withheld from state until it has. */
  unprotected?: true | undefined;
  /** It still has the mark of its creation, by which another apply could adopt it. */
  marked?: true | undefined;
  /** The mark of finished work, which the host would not let go while the VM ran. */
  stuckMark?: string | undefined;
  /** The spellings of the appliance's deployment option that it was made with. */
  deploymentOptions?: string[] | undefined;
  /** Only in the plan of a creation, and in the destroy that makes room for it. */
  successor?: Successor | undefined;
  /** The SCSI controllers as they were last read, which state shows only in sum. */
  scsi?: (ScsiSetup & { bus: number })[] | undefined;
  /** How far, and in what steps, the running VM's memory can grow, in MiB. */
  hotAdd?: { limit: number; step: number } | undefined;
}

export function notesOf({ notes }: { notes: Notes }): VmNotes {
  return notes as VmNotes;
}

/** Which devices leave state without leaving the VM when their blocks are missing: those never declared. */
export interface Releases {
  disks: boolean;
  nics: boolean;
}

export function releasesOf(origin: Origin, notes: VmNotes): Releases {
  const brought = origin === "appliance" || origin === "import";
  return { disks: !notes.declaresDisks && (brought || notes.born === true), nics: !notes.declaresNics && brought };
}

/** Under `ignore_changes` the stored devices stand in for the blocks. Only those have a key, which no block can set. */
export function declares(blocks: readonly { key: unknown }[]): boolean {
  return blocks.some(({ key }) => key === null);
}
