import type { Fields } from "../schema/fields.ts";
import type { ObjectValue } from "../schema/value.ts";

interface Stored {
  type: string;
  /** Only the plain values, since an estate has thousands. */
  values: ObjectValue;
  /** `open` until it is planned. The CLI never asks for the plan of a tainted object, only for its successor's. */
  fate: "open" | "stays" | "goes";
}

/** What this run's plans have decided so far about the objects in state. A parent is planned before its children. */
export class Fates {
  readonly #byId = new Map<string, Stored>();
  readonly #byOutput = new Map<string, Set<Stored>>();
  readonly #createdTypes = new Set<string>();

  /** The CLI opens every stored object before it plans it. */
  open(type: string, fields: Fields, state: ObjectValue): void {
    const values = Object.fromEntries(Object.entries(state).filter(([, value]) => typeof value !== "object"));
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
  create(type: string, config: ObjectValue, replacedId: unknown): ObjectValue | null {
    this.#createdTypes.add(type);
    if (replacedId !== undefined) {
      this.decide(type, replacedId, "goes");
      return this.#byId.get(`${type} ${replacedId}`)?.values ?? { id: String(replacedId) };
    }
    const name = config.name ?? config.path;
    if (typeof name !== "string") return null;
    for (const { type: other, values, fate } of this.#byId.values())
      if (other === type && fate === "open" && (values.name ?? values.path) === name) return values;
    return null;
  }

  /** Whether the value names an object that this run replaces, destroys or has found gone. */
  isDoomed(value: unknown): boolean {
    if (Array.isArray(value)) return value.some((element) => this.isDoomed(element));
    return [...(this.#byOutput.get(value as string) ?? [])].some(
      ({ type, fate }) => fate === "goes" || (fate === "open" && this.#createdTypes.has(type)),
    );
  }
}
