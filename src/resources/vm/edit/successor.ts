export interface Successor {
  isProtected?: boolean;
  /** The ids of VMs that `deletion_protection` does not cover, since they never ran. */
  neverRan?: string[];
  /** The disks that it keeps or attaches. */
  labels?: string[];
  paths?: string[];
}

export function tellPredecessor(notes: { successor?: Successor | undefined }, word: Successor): void {
  notes.successor = { ...notes.successor, ...word };
}
