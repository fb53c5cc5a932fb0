/** Checks, at plan time, what an object that is to be made needs by name, path or id. */
import { ArgumentError, type Path } from "../../schema/diagnostics.ts";
import { isKnown, type Unknown } from "../../schema/value.ts";
import { isFault, type MoRef } from "../../vsphere/index.ts";
import { AmbiguousNameError, NotFoundError } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { reportLack } from "../shared/planned.ts";
import { vmByUuid } from "../shared/vm/ids.ts";

const NOUNS = { HostSystem: "host", Datastore: "datastore", Datacenter: "datacenter", StoragePod: "datastore cluster" };

export class Needs {
  readonly #subject: string;
  readonly #replacing: boolean;
  readonly #context: Context;

  constructor(subject: string, replacing: boolean, context: Context) {
    this.#subject = subject;
    this.#replacing = replacing;
    this.#context = context;
  }

  lack(argument: string | Path, problem: string): void {
    const path = typeof argument === "string" ? [argument] : argument;
    reportLack({ subject: this.#subject, path, problem, replacing: this.#replacing }, this.#context);
  }

  /** Undefined if the lookup refuses the argument, which is reported, or if the user may plan but not look. */
  async find<T>(argument: string | Path, lookup: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await lookup();
    } catch (error) {
      const cause = (error instanceof ArgumentError && error.cause) || error;
      if (isFault(cause, "NoPermission")) return undefined;
      if (![NotFoundError, AmbiguousNameError, ArgumentError].some((kind) => cause instanceof kind)) throw error;
      this.lack(error instanceof ArgumentError ? error.path : argument, (error as Error).message);
      return undefined;
    }
  }

  /** Whether the id is known, and names such an object. */
  async object(argument: string, type: keyof typeof NOUNS, id: string | Unknown | null): Promise<boolean> {
    if (!isKnown(id) || !id) return false;
    const found = await this.#context.vc.read(type as "ManagedEntity", id, ["name"], { tolerateForbidden: true });
    if (!found) this.lack(argument, `No ${NOUNS[type]} has the id ${JSON.stringify(id)}.`);
    return found !== undefined;
  }

  async vm(argument: string, uuid: string | Unknown): Promise<MoRef | undefined> {
    return isKnown(uuid) ? this.find(argument, () => vmByUuid(this.#context.vc, uuid)) : undefined;
  }
}

/** How a subject gives a name that may not be known yet. */
export function named(name: string | Unknown): string {
  return isKnown(name) ? ` ${JSON.stringify(name)}` : "";
}
