/** Finding libraries and items by name. The server's search ignores case; an exact match wins. */

import { ArgumentError, blaming } from "../../../schema/diagnostics.ts";
import type { Client } from "../../../vsphere/index.ts";
import { poll } from "../../../vsphere/repeat.ts";
import { hasName, pickNamed } from "../../shared/lookup.ts";
import { allLibraries, findLibraries, getLibrary, type Item, itemsOf, type Library } from "./api.ts";

const FIRST_SYNC_LIMIT_MS = 120_000;
const FIRST_SYNC_PAUSE_MS = 1000;

function best<T extends { id: string; name: string }>(what: string, name: string, matches: T[]): T {
  return pickNamed(what, matches.some(hasName(name)) ? name : (matches[0]?.name ?? name), matches);
}

export async function requireLibrary(vc: Client, id: string): Promise<Library> {
  const found = await getLibrary(vc, id);
  if (!found) throw new Error(`No content library has the id ${JSON.stringify(id)}.`);
  return found;
}

/** The library that `library_id` names, if items can be added to it. */
export async function requireLocalLibrary(vc: Client, id: string): Promise<Library> {
  const library = await blaming("library_id", requireLibrary(vc, id));
  if (library.type !== "SUBSCRIBED") return library;
  throw new ArgumentError("library_id", `${library.name} is a subscription. Add the item to its publisher.`);
}

export async function libraryNamed(vc: Client, name: string): Promise<Library> {
  const matches = await Promise.all((await findLibraries(vc, name)).map((id) => requireLibrary(vc, id)));
  if (matches.length > 0) return best("content library", name, matches);
  return pickNamed("content library", name, await allLibraries(vc));
}

/** A new subscription lists its items some time after it is made, so this waits for the first synchronization. */
export async function itemNamed(vc: Client, libraryId: string, name: string, signal: AbortSignal): Promise<Item> {
  const what = "item of that library";
  const look = async (isLast: boolean): Promise<Item | undefined> => {
    const { type, last_sync_time } = await requireLibrary(vc, libraryId);
    const matches = await itemsOf(vc, libraryId, name);
    if (matches.length > 0) return best(what, name, matches);
    const isSettled = type !== "SUBSCRIBED" || last_sync_time || isLast;
    return isSettled ? pickNamed(what, name, await itemsOf(vc, libraryId)) : undefined;
  };
  return poll(look, { signal, everyMs: FIRST_SYNC_PAUSE_MS, withinMs: FIRST_SYNC_LIMIT_MS });
}
