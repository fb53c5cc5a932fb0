import type { Attribute, Fields } from "../schema/fields.ts";
import type { ObjectValue, Value } from "../schema/value.ts";

interface Stored {
  type: string;
  /** Only the plain values and the ids in blocks, since an estate has thousands. */
  values: ObjectValue;
  /** `open` until it is planned. The CLI asks for no plan of a tainted object, nor of one that it is to forget. */
  fate: "open" | "presumed tainted" | "stays" | "goes";
}

function abridged(fields: Fields, values: ObjectValue, kept: RegExp): ObjectValue {
  const entries = Object.entries(values).flatMap(([name, value]): [string, Value][] => {
    const field = fields[name];
    if (field?.kind !== "block") return typeof value !== "object" && kept.test(name) ? [[name, value]] : [];
    const elements = (value ?? []) as ObjectValue[];
    return elements.length > 0 ? [[name, elements.map((it) => abridged(field.fields, it, /_(id|uuid)$/))]] : [];
  });
  return Object.fromEntries(entries);
}

/** What this run's plans have decided so far about the objects in state. A parent is planned before its children. */
export class Fates {
  readonly #byId = new Map<string, Stored>();
  readonly #byOutput = new Map<string, Set<Stored>>();

  /** The CLI opens every stored object before it plans it. */
  open(type: string, fields: Fields, state: ObjectValue): void {
    const values = abridged(fields, state, /./);
    const stored = this.#byId.get(`${type} ${String(state.id)}`) ?? { type, values, fate: "open" };
    stored.values = values;
    this.#byId.set(`${type} ${String(state.id)}`, stored);
    for (const [name, value] of Object.entries(values)) {
      const field = fields[name];
      // An output such as datastore_id names another object.
      const names = name === "id" || (field?.kind === "attribute" && field.mode === "computed" && !/_id$/.test(name));
      if (names && value && typeof value === "string")
        this.#byOutput.set(value, (this.#byOutput.get(value) ?? new Set()).add(stored));
    }
  }

  decide(type: string, id: unknown, fate: "stays" | "goes"): void {
    const stored = this.#byId.get(`${type} ${id}`);
    if (stored) stored.fate = fate;
  }

  /**
   * Notes a planned creation, and gives the object that it replaces: the one with the id that the first plan of a
   * replacement handed on, or else a tainted namesake.
   */
  create(type: string, fields: Fields, config: ObjectValue, replacedId: unknown): ObjectValue | null {
    if (replacedId !== undefined) {
      this.decide(type, replacedId, "goes");
      return this.#byId.get(`${type} ${replacedId}`)?.values ?? { id: String(replacedId) };
    }
    const isNaming = (name: string): boolean =>
      (fields[name] as Attribute).mode === "required" && typeof config[name] === "string";
    const names = fields.name
      ? ["name"].filter((it) => typeof config[it] === "string")
      : Object.keys(fields).filter(isNaming);
    if (names.length === 0) return null;
    for (const stored of this.#byId.values()) {
      const isUnplanned = stored.type === type && (stored.fate === "open" || stored.fate === "presumed tainted");
      if (!isUnplanned || names.some((name) => stored.values[name] !== config[name])) continue;
      stored.fate = "presumed tainted";
      return stored.values;
    }
    return null;
  }

  /** Whether the value names an object that this run replaces, destroys or has found gone. */
  isDoomed(value: unknown): boolean {
    if (Array.isArray(value)) return value.some((element) => this.isDoomed(element));
    return [...(this.#byOutput.get(value as string) ?? [])].some(
      ({ fate }) => fate === "goes" || fate === "presumed tainted",
    );
  }
}
