import { changedArguments } from "../../../schema/compare.ts";
import type { Path } from "../../../schema/diagnostics.ts";
import { formatPath } from "../../../schema/diagnostics.ts";
import type { Draft, Fields, Values } from "../../../schema/fields.ts";
import type { Unknown } from "../../../schema/value.ts";
import { isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";

/** The arguments whose planned change needs the VM to be off. */
export class Restarts {
  readonly certain: Path[] = [];
  /** Those that need it depending on a value that is not known yet. */
  readonly possible: Path[] = [];
  /** Those that write `guestinfo`, which lasts only if the VM is off meanwhile, and how to ask for that. */
  readonly advisable: { path: Path; remedy: string }[] = [];

  add(path: Path, decidedBy: unknown): void {
    (isWhollyKnown(decidedBy) ? this.certain : this.possible).push(path);
  }

  /** Adds the changed attributes that are declared to restart the VM. */
  addChanged<F extends Fields>(fields: F, planned: NoInfer<Draft<F>>, prior: NoInfer<Values<F>>, at: Path = []): void {
    for (const name of changedArguments(fields, planned, prior)) {
      if (fields[name]?.change === "restart") this.add([...at, name], planned[name]);
    }
  }

  get needed(): boolean | Unknown {
    if (this.certain.length > 0) return true;
    return this.possible.length > 0 ? UNKNOWN : false;
  }

  get causes(): string {
    return [...new Set((this.certain.length > 0 ? this.certain : this.possible).map(formatPath))].join(", ");
  }
}
