// What a sandbox holds in its content libraries.
import { at, ITEMS, itemsOf } from "../../src/resources/content/library/api.ts";

/** The names of the files that each item has on LocalDS_0, by the item's name. */
export async function filesOfItems(sandbox, vc, libraryId) {
  const [items, paths] = await Promise.all([itemsOf(vc, libraryId), sandbox.files("LocalDS_0")]);
  if (new Set(items.map(({ name }) => name)).size < items.length) throw new Error("Two items have one name.");
  const filesOf = (id) => paths.filter((path) => path.includes(`/${id}/`)).map((path) => path.split("/").at(-1));
  return Object.fromEntries(items.map(({ id, name }) => [name, filesOf(id)]));
}

export async function activeSessions(vc) {
  const collection = `${ITEMS}/update-session`;
  const ids = (await vc.rest.get(collection)) ?? [];
  const sessions = await Promise.all(ids.map((id) => vc.rest.get(at(collection, id))));
  return sessions.filter(({ state }) => state === "ACTIVE");
}
