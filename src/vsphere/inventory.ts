/** Finds inventory objects by the names and paths that users write. */

import type { Client } from "./client.ts";
import { isFault } from "./fault.ts";
import { hasWildcard, isNamed, nearMatches, unescapeName, wildcardMatcher } from "./names.ts";
import { type Ancestor, ancestorsOf, pathOf } from "./reads/ancestry.ts";
import { findVmByName } from "./reads/vm-search.ts";
import type { ManagedTypeName } from "./types.ts";
import { type MoRef, moRef } from "./values.ts";
import { isSubtype } from "./wire/table.ts";

export { escapeName, nearMatches, unescapeName } from "./names.ts";
export { type Ancestor, ancestorsOf, datacenterOf, pathOf } from "./reads/ancestry.ts";

const MAX_LISTED = 20;

export class NotFoundError extends Error {
  override readonly name = "NotFoundError";
  readonly suggestions: string[];

  constructor(message: string, suggestions: string[] = []) {
    const quoted = suggestions.map((suggestion) => `"${suggestion}"`).join(", ");
    super(`${message} ${quoted ? `Did you mean ${quoted}?` : "Check the name, and that the user may see it."}`);
    this.suggestions = suggestions;
  }
}

export class AmbiguousNameError extends Error {
  override readonly name = "AmbiguousNameError";
  /** The paths of the first few. */
  readonly candidates: string[];

  constructor({ what, name }: Search, count: number, candidates: string[]) {
    const more = count > candidates.length ? [`and ${count - candidates.length} more`] : [];
    super([`More than one ${what} matches "${name}". Give the path of one:`, ...candidates, ...more].join("\n  "));
    this.candidates = candidates;
  }
}

export interface Search {
  /** Subtypes count too. */
  types: readonly ManagedTypeName[];
  /** A bare name, a path from the datacenter's root folder, an absolute path, or an id. It may hold wildcards. */
  name: string;
  /** Without one, the whole inventory is searched. */
  datacenterId?: string | undefined;
  /** The datacenter's folder in which relative paths start. */
  root?: "vm" | "host" | "datastore" | "network" | undefined;
  /** Chooses among the objects whose name matches. */
  filter?: ((ref: MoRef) => boolean | Promise<boolean>) | undefined;
  /** What is sought, for messages: "network". */
  what: string;
}

/** The object at a path such as `/dc1/vm/web`, whose names are escaped. */
export async function findByPath(vc: Client, absolutePath: string): Promise<MoRef | undefined> {
  const { searchIndex = moRef("SearchIndex", "SearchIndex"), rootFolder } = (await vc.about()).content;
  const inventoryPath = absolutePath.split("/").filter(Boolean).join("/");
  if (inventoryPath === "") return rootFolder;
  return vc.call("FindByInventoryPath", searchIndex, { inventoryPath });
}

function namesKey(type: string, container: MoRef): string {
  return `names of ${type} in ${container.value}`;
}

/** The names in one place, shared by every search of it. */
export async function namesIn(
  vc: Client,
  container: MoRef,
  types: Search["types"],
  afresh = false,
): Promise<Ancestor[]> {
  const tables = await Promise.all(
    types.map((type) => {
      const key = namesKey(type, container);
      if (afresh) vc.forget(key);
      return vc.shared(key, () => vc.list(container, type as "ManagedEntity", ["name"], { tolerateForbidden: true }));
    }),
  );
  return [...new Map(tables.flat().map(({ ref, name = "" }) => [ref.value, { ref, name }])).values()];
}

async function keep<Item>(items: Item[], test: (item: Item) => boolean | Promise<boolean>): Promise<Item[]> {
  const verdicts = await Promise.all(items.map(test));
  return items.filter((_, index) => verdicts[index]);
}

function stepsOf(path: string): string[] {
  return path.split("/").filter((step) => step !== "" && step !== ".");
}

/** The objects that a path means. One that starts in the right folder outranks one that only ends alike. */
async function matchPath(vc: Client, objects: Ancestor[], { name, root }: Search): Promise<Ancestor[]> {
  const matchers = stepsOf(name).map(wildcardMatcher);
  const ranked = await Promise.all(
    objects
      .filter((object) => matchers.at(-1)?.(object.name))
      .map(async (object) => {
        const chain = await ancestorsOf(vc, object.ref);
        const start = chain.length - matchers.length;
        if (start < 0 || !matchers.every((matches, index) => matches(chain[start + index]?.name ?? ""))) return [];
        if (name.startsWith("/")) return start === 0 ? [{ object, isAnchored: true }] : [];
        const anchor = root ? chain.findIndex(({ ref }) => ref.type === "Datacenter") + 2 : 0;
        return [{ object, isAnchored: start === anchor }];
      }),
  );
  const anchored = ranked.flat().filter(({ isAnchored }) => isAnchored);
  return (anchored.length > 0 ? anchored : ranked.flat()).map(({ object }) => object);
}

async function match(vc: Client, objects: Ancestor[], search: Search): Promise<Ancestor[]> {
  const { name, filter } = search;
  const matchesName = wildcardMatcher(name);
  // A name can itself hold a slash or brackets, as in "10.0.0.0/24" or "[old] web", so the plain reading is first.
  const readings = [
    () => objects.filter((object) => isNamed(object.name, name)),
    () => (name.includes("/") ? matchPath(vc, objects, search) : objects.filter((object) => matchesName(object.name))),
    () => objects.filter(({ ref }) => name === ref.value || name === `${ref.type}:${ref.value}`),
  ];
  for (const reading of readings) {
    const found = await keep(await reading(), ({ ref }) => filter?.(ref) ?? true);
    if (found.length > 0) return found;
  }
  return [];
}

/** An exact name of a VM, or path to it, needs no list of all their names, which may be thousands. */
async function findVmDirectly(
  vc: Client,
  container: MoRef,
  { types, name, datacenterId, filter }: Search,
): Promise<MoRef | undefined> {
  if (String(types) !== "VirtualMachine" || hasWildcard(name)) return undefined;
  if (!name.includes("/"))
    return filter || vc.isShared(namesKey("VirtualMachine", container)) ? undefined : findVmByName(vc, container, name);
  const isRelative = !name.startsWith("/") && datacenterId;
  const start = isRelative ? `${await pathOf(vc, moRef("Datacenter", datacenterId))}/vm` : "";
  const ref = await findByPath(vc, [start, ...stepsOf(name)].join("/"));
  return ref && isSubtype(ref.type, "VirtualMachine") && (await (filter?.(ref) ?? true)) ? ref : undefined;
}

async function notFound(vc: Client, objects: Ancestor[], search: Search, container: MoRef): Promise<NotFoundError> {
  const { name, what } = search;
  const last = stepsOf(name).at(-1) ?? name;
  const namesakes = objects.filter((object) => isNamed(object.name, last)).slice(0, 5);
  const suggestions = namesakes.length
    ? await Promise.all(namesakes.map(({ ref }) => pathOf(vc, ref)))
    : nearMatches(
        last,
        objects.map((object) => unescapeName(object.name)),
      );
  const place = container.type === "Datacenter" ? ` in the datacenter ${await pathOf(vc, container)}` : "";
  const unfit = search.filter && namesakes.length > 0 ? " and meets the other conditions" : "";
  return new NotFoundError(`No ${what}${place} matches "${name}"${unfit}.`, suggestions);
}

/** The one object that a name means. It throws NotFoundError or AmbiguousNameError otherwise. */
export async function findOne(vc: Client, search: Search): Promise<MoRef> {
  const { name, datacenterId, types } = search;
  const isScoped = datacenterId && !name.startsWith("/");
  const container = isScoped ? moRef("Datacenter", datacenterId) : (await vc.about()).content.rootFolder;
  const explainScope = (error: unknown): never => {
    if (!isScoped || !isFault(error, "ManagedObjectNotFound")) throw error;
    // Not a NotFoundError: waiting for the object to appear would be in vain.
    throw new Error(`No datacenter has the id "${datacenterId}". Give an id such as datacenter-3, not a name.`);
  };
  const direct = await findVmDirectly(vc, container, search).catch(explainScope);
  if (direct) return direct;

  let objects = await namesIn(vc, container, types).catch(explainScope);
  let found = await match(vc, objects, search);
  if (found.length === 0) {
    // Something else, such as NSX, may have made it since the names were listed.
    objects = await namesIn(vc, container, types, true);
    found = await match(vc, objects, search);
  }
  const [first] = found;
  if (!first) throw await notFound(vc, objects, search, container);
  if (found.length === 1) return first.ref;
  const described = found.slice(0, MAX_LISTED).map(async ({ ref }) => `${await pathOf(vc, ref)} (${ref.value})`);
  throw new AmbiguousNameError(search, found.length, (await Promise.all(described)).sort());
}
