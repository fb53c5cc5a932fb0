/** What a new library needs. */
import type { Client } from "../../../vsphere/index.ts";
import { findLibraries, getLibrary, type LibrarySpec } from "./api.ts";

/**
 * The libraries of this name and kind on one of these datastores. vCenter allows such twins, but they are what a
 * killed apply would leave behind at each attempt.
 */
export async function twinsOf(
  vc: Client,
  { name, type }: Pick<LibrarySpec, "name" | "type">,
  datastores: readonly string[],
): Promise<string[]> {
  const namesakes = await Promise.all((await findLibraries(vc, name)).map((id) => getLibrary(vc, id)));
  return namesakes.flatMap((it) => {
    const isBeside = it?.storage_backings.some(({ datastore_id }) => datastores.includes(datastore_id ?? ""));
    return it?.name.normalize() === name.normalize() && it.type === type && isBeside ? [it.id] : [];
  });
}
