import type { Path } from "../../../schema/diagnostics.ts";
import type { Fields, Values } from "../../../schema/fields.ts";
import { isKnown, type Unknown } from "../../../schema/value.ts";
import { Fault } from "../../../vsphere/index.ts";
import { pathOf } from "../../../vsphere/inventory.ts";
import { type StoredFile, spelledLike } from "../../../vsphere/vm/datastore-paths.ts";
import type { Pool } from "../../../vsphere/vm/placement.ts";
import type { Context } from "../../define.ts";
import { isPlanned } from "../../shared/planned.ts";
import type { DatastoreFile } from "../../storage/datastore-files.ts";
import { locateFile, plainPath, statFile } from "../../storage/datastore-files.ts";
import type { Place } from "./place.ts";
import type { Planning } from "./planning.ts";

/** A plan's question to the server. `wanted` holds null for what is not known yet. */
export interface Inquiry<F extends Fields, Found = object> {
  wanted: Values<F>;
  found: Place & Found;
  /** The VM's pool, or its former one while that is not known. */
  pool: Pool | undefined;
  planning: Planning<F>;
  context: Context;
  /** An error in a replacement, which must know before it destroys anything, and otherwise a warning. */
  lacks(path: Path, problem: string): void;
}

/** A role that may plan need not be allowed to browse, so a refusal says nothing. */
export function ifAllowed<T>(check: Promise<T>): Promise<T | undefined> {
  return check.catch((error: unknown) => {
    if (!(error instanceof Fault)) throw error;
    return undefined;
  });
}

type Asking = Pick<Inquiry<Fields>, "found" | "pool" | "context" | "lacks">;

/** Undefined while the file's place is not known. */
export async function lookAtFile(
  datastoreId: string | null,
  path: string | null,
  { found, pool, context: { vc } }: Asking,
): Promise<{ file: DatastoreFile; exists: boolean } | undefined> {
  const datastore = found.datastores.get(datastoreId ?? "");
  if (!path || !datastore || !pool) return undefined;
  const names = { datacenter: await pathOf(vc, pool.datacenter), datastore: await pathOf(vc, datastore.ref) };
  const file = await locateFile(vc, names, path);
  return { file, exists: Boolean(await vc.shared(`file:${file.name}`, () => statFile(vc, file, {}))) };
}

/** Reports a file that a block newly names, and that neither exists nor is planned. */
export async function requireFile(
  block: string,
  index: number,
  { datastore_id: datastoreId, path }: StoredFile,
  stored: StoredFile[] | undefined,
  asking: Asking,
): Promise<void> {
  if (!path || stored?.some((it) => it.path === path && it.datastore_id === datastoreId)) return;
  if (isPlanned("file", plainPath(path), asking.context)) return;
  const seen = await lookAtFile(datastoreId, path, asking);
  if (seen && !seen.exists) asking.lacks([block, index, "path"], `There is no file at ${seen.file.name}.`);
}

/** Plans no change for a block that only spells its file in another way than state does. */
export async function keepSpellings(
  planned: { datastore_id: unknown; path: unknown }[] | Unknown,
  stored: StoredFile[],
  { vc, offline }: Context,
): Promise<void> {
  if (!isKnown(planned) || offline) return;
  for (const [index, block] of planned.entries())
    block.path = (await spelledLike(vc, block, stored[index], "different")).path;
}
