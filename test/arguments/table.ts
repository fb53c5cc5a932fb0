// What a table says about a resource type, and the configurations that follow from it and the schema.
import { isSparable } from "../../src/resources/shared/sparable.ts";
import type { Field, Fields } from "../../src/schema/fields.ts";
import { impactOf } from "../../tools/reference/changes.ts";
import type { Bench } from "./bench.ts";
import type { Managed } from "./managed.ts";

// biome-ignore lint/suspicious/noExplicitAny: configurations and states of every resource type.
type Values = Record<string, any>;

/** What the schema cannot tell about an argument. Paths are dotted, and mean the first element of each block. */
export interface Hint {
  /** Samples other than the default: two, or one if the argument can be cleared. For a block, they are its elements. */
  values?: unknown[];
  /** The arguments that it needs, by path; null removes one. Those of a block also hold for everything in it. */
  with?: Values;
  /** Further arguments that must follow its value, which is null when it is cleared. */
  along?(value: unknown): Values;
  /** Where the server shows it, if not in the type's own `look`. */
  look?(state: Values): unknown;
  /** The server does not keep or reveal it. This finds it in "method body" of a request. */
  request?: RegExp;
  /** A provider will not remove what it has made in the same run, so the steps cannot share one as others do. */
  remembers?: true;
  /** A rule that the schema does not state ties it to another argument, so it is not walked together with others. */
  alone?: true;
  /** The type's own rules demand it, though the schema does not. */
  needed?: true;
  /** Why clearing it leaves the server as it is. */
  stays?: string;
  /** It has no effect, and setting it gives this warning. */
  warns?: RegExp;
  /** Only its first sample is possible here. The second is refused in these words. */
  refuses?: RegExp;
  /** It only steers the provider: this scenario must end differently with it and without. */
  steers?(it: Managed, config: Values): Promise<unknown>;
}

export interface Table {
  /** The object as the server has it. Ids, times and counters in it do no harm. */
  look(state: Values): unknown;
  remembers?: Hint["remembers"];
  /** What every configuration has beyond its required arguments, by path. */
  base?: Values;
  /** A key is a list of paths, in which `*` is any text. A list alone stands for `values`. Later hints win. */
  hints?: Record<string, Hint | unknown[]>;
}

/** Each type's table, made after the objects that it refers to. */
export type Tables = Record<string, (bench: Bench) => Table | Promise<Table>>;

export interface Argument {
  path: string;
  field: Field;
  /** The blocks around it, outermost first. */
  within: Argument[];
}

export function argumentsOf(fields: Fields, within: Argument[] = []): Argument[] {
  return Object.entries(fields).flatMap(([name, field]) => {
    if (field.kind === "attribute" && field.mode === "computed") return [];
    const argument = { path: within.length > 0 ? `${within.at(-1)?.path}.${name}` : name, field, within };
    return [argument, ...(field.kind === "block" ? argumentsOf(field.fields, [...within, argument]) : [])];
  });
}

const matches = (pattern, path) => new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(path);
const nameOf = (path) => path.split(".").at(-1);
const beside = (path, name) => path.replace(/\w+$/, name);
const isRequired = (field) => (field.kind === "block" ? field.min > 0 : field.mode === "required");

function memoized(compute) {
  const known = new Map();
  return (path) => known.get(path) ?? known.set(path, compute(path)).get(path);
}

function candidatesFor({ path, field }) {
  const words = [1, 2].map((n) => `${nameOf(path).replaceAll("_", "-")}-${n}`);
  if (field.choices) return field.choices;
  if (field.type === "string") return words;
  if (field.type === "bool") return field.mode === "optional" ? [true] : [true, false];
  if (field.type === "number")
    return field.default > 0 ? [1, 2, -1, -2].map((step) => field.default + step) : [2, 3, 60, 120, 1500, 2000];
  return field.type[1] === "string" ? words.map((word) => (field.type[0] === "map" ? { key: word } : [word])) : [];
}

/** Makes the configurations of one type. */
export class Samples {
  #arguments;
  #base;
  #hints;

  constructor(fields: Fields, { base = {}, hints = {} }: Table) {
    this.#arguments = new Map(argumentsOf(fields).map((argument) => [argument.path, argument]));
    this.#base = base;
    this.#hints = Object.entries(hints).flatMap(([patterns, hint]) =>
      patterns.split(" ").map((pattern) => ({ pattern, hint: Array.isArray(hint) ? { values: hint } : hint })),
    );
  }

  strayHints() {
    const paths = [...this.#arguments.keys()];
    return this.#hints.map((it) => it.pattern).filter((pattern) => !paths.some((path) => matches(pattern, path)));
  }

  /** The argument that a write-only one stands in for, or any other itself. */
  plain(path): Argument {
    return this.#arguments.get(path.replace(/_wo(_version)?$/, "")) ?? this.#arguments.get(path);
  }

  readonly hint: (path: string) => Hint = memoized((path) => {
    const names = [this.plain(path).path, path];
    const found = this.#hints.filter(({ pattern }) => names.some((name) => matches(pattern, name)));
    const hints = found.map(({ hint }) => hint);
    return Object.assign({}, ...hints, { with: Object.assign({}, ...hints.map((hint) => hint.with)) });
  });

  canClear(path) {
    return !isRequired(this.plain(path).field) && !this.hint(path).needed;
  }

  readonly values = memoized((path) => {
    const { field } = this.plain(path);
    const given = this.hint(path).values;
    if (field.kind === "block") {
      const [required, [opener]] = [this.#required(path), this.#inside(path)];
      if (given) return given.map((element) => [{ ...required, ...element }]);
      // An empty element may be the same as none.
      return [[Object.keys(required).length > 0 ? required : { [nameOf(opener.path)]: this.values(opener.path)[0] }]];
    }
    const fits = (value) => value !== field.default && !field.check?.(value);
    const values = given ?? candidatesFor({ path, field }).filter(fits).slice(0, 2);
    const needed = field.mode === "required" || field.mode === "inherited" ? 2 : 1;
    if (values.length < needed) throw new Error(`${path} has no sample. Give it \`values\` in its type's table.`);
    return values;
  });

  /** The required arguments and the base. */
  least() {
    const config = this.#required();
    for (const [path, value] of Object.entries(this.#base)) this.#put(config, path, value);
    return config;
  }

  /** What the argument and the blocks around it need, by path. */
  companions(path) {
    return Object.assign({}, ...[...this.#arguments.get(path).within, { path }].map((it) => this.hint(it.path).with));
  }

  /** What the reference says that an edit of it costs. */
  impact(path) {
    const { field, within } = this.plain(path);
    const outer = within.reduce((impact, block) => impactOf(block.field, impact), "in-place");
    return isSparable(field) ? "may replace" : impactOf(field, outer);
  }

  /** Whether the schema has a rule about it and a sibling. */
  isTied({ path, field, within }) {
    const names = (other) => [...(other.conflicts ?? []), ...(other.needs ?? [])];
    const siblings = this.#inside(within.at(-1)?.path).filter((it) => !it.path.endsWith("_wo_version"));
    return names(field).length > 0 || siblings.some((it) => names(it.field).includes(nameOf(path)));
  }

  /** A configuration in which the argument has this value, or with null is left out. */
  config(path, value) {
    return this.configOf({ [path]: value });
  }

  configOf(values) {
    const config = this.least();
    const put = (more) => {
      for (const entry of Object.entries(more ?? {})) this.#put(config, ...entry);
    };
    for (const path of Object.keys(values)) put(this.companions(path));
    for (const [path, value] of Object.entries(values)) {
      const { path: plain } = this.plain(path);
      // Setting it first removes what conflicts with it, and adds what it needs.
      put({ [plain]: this.values(path)[0] });
      if (plain === path || value === null) put({ [plain]: value });
      else {
        const [holder, name] = [this.#holder(config, path), nameOf(path)];
        Object.assign(holder, { [name]: value, [`${name}_version`]: this.values(path).indexOf(value) + 1 });
        delete holder[nameOf(plain)];
      }
      put(this.hint(path).along?.(value));
    }
    return config;
  }

  readonly #inside = memoized((path) =>
    [...this.#arguments.values()].filter(({ within }) => within.at(-1)?.path === path),
  );

  #required(path) {
    const required = this.#inside(path).filter(({ field }) => isRequired(field));
    return structuredClone(Object.fromEntries(required.map((it) => [nameOf(it.path), this.values(it.path)[0]])));
  }

  /** The element that holds an argument, which is added if it is missing. */
  #holder(config, path) {
    let holder = config;
    for (const block of this.#arguments.get(path).within) {
      if (!holder[nameOf(block.path)]) this.#put(config, block.path, this.values(block.path)[0]);
      holder = holder[nameOf(block.path)][0];
    }
    return holder;
  }

  /** Sets or removes one argument, and keeps the rules that the schema has for its siblings. */
  #put(config, path, value) {
    const { field, within } = this.#arguments.get(path);
    const [holder, name] = [this.#holder(config, path), nameOf(path)];
    if (value === null) delete holder[name];
    else holder[name] = structuredClone(value);
    for (const sibling of this.#inside(within.at(-1)?.path)) {
      const other = nameOf(sibling.path);
      const conflicts = field.conflicts?.includes(other) || sibling.field.conflicts?.includes(name);
      if (other in holder && (value === null ? sibling.field.needs?.includes(name) : conflicts))
        this.#put(config, sibling.path, null);
    }
    if (value === null) return;
    for (const needed of field.needs ?? [])
      if (!(needed in holder)) this.#put(config, beside(path, needed), this.values(beside(path, needed))[0]);
  }
}
