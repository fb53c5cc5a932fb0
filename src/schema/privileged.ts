/** The privileges that a type or an argument takes, which `holdfast doctor` checks and the reference prints. */
export interface Privileged {
  /** What it always takes to be created and destroyed, or set. */
  privileges?: readonly string[];
  /** What it takes only at times, by the end of a sentence that starts with "if", such as "it is renamed". */
  privilegesIf?: Readonly<Record<string, readonly string[]>>;
  /** What even reading it takes, beyond a read-only role. */
  readPrivileges?: readonly string[];
}
