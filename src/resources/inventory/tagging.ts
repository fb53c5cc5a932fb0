/** The tagging service's categories and tags. */

import type { Report } from "../../schema/diagnostics.ts";
import { type Client, HttpError, onePer } from "../../vsphere/index.ts";
import type { Gate } from "../gate/gate.ts";
import { privileges } from "../shared/privileges.ts";
import { unlessGone } from "../shared/removal.ts";

/** What attaching a tag takes. */
export const TAGGING_PRIVILEGES: string[] = privileges("InventoryService.Tagging", "AttachTag ObjectAttachable");

export interface Category {
  id: string;
  name: string;
  description: string;
  cardinality: string;
  associable_types: string[];
}

export interface Tag {
  id: string;
  name: string;
  description: string;
  category_id: string;
}

class Collection<Item extends { id: string }> {
  readonly #path: string;
  /** The service lists only ids, so a search by name reads every item. This keeps that to once in a run. */
  readonly #seen = onePer((_: Client) => new Map<string, Promise<Item | undefined>>());

  constructor(kind: string) {
    this.#path = `/rest/com/vmware/cis/tagging/${kind}`;
  }

  pathOf(id: string): string {
    return `${this.#path}/id:${encodeURIComponent(id).replaceAll("%3A", ":")}`;
  }

  get(vc: Client, id: string): Promise<Item | undefined> {
    const reading = unlessGone(vc.rest.get<Item>(this.pathOf(id)));
    this.#seen(vc).set(id, reading);
    reading.catch(() => this.#seen(vc).delete(id));
    return reading;
  }

  async require(vc: Client, id: string): Promise<Item> {
    const item = await this.get(vc, id);
    if (!item) throw new Error(`Nothing has the id ${JSON.stringify(id)}. An id starts with "urn:vmomi:".`);
    return item;
  }

  /** Those with the given ids, or else all. */
  async list(vc: Client, ids?: string[]): Promise<Item[]> {
    const wanted = ids ?? (await vc.rest.get<string[] | null>(this.#path)) ?? [];
    const items = await Promise.all(wanted.map((id) => this.#seen(vc).get(id) ?? this.get(vc, id)));
    return items.filter((item) => item !== undefined);
  }

  create(vc: Client, spec: Omit<Item, "id">): Promise<string> {
    return vc.rest.post<string>(this.#path, { create_spec: spec });
  }

  update(vc: Client, id: string, spec: Partial<Item>): Promise<unknown> {
    return vc.rest.patch(this.pathOf(id), { update_spec: spec }, { repeatable: true });
  }

  delete(gate: Gate, id: string): Promise<unknown> {
    return unlessGone(gate.rest.delete(this.pathOf(id), undefined, { repeatable: true }));
  }
}

export const categories = new Collection<Category>("category");
export const tags = new Collection<Tag>("tag");

export async function tagsIn(vc: Client, categoryId: string): Promise<Tag[]> {
  const path = `${tags.pathOf(categoryId)}?~action=list-tags-for-category`;
  return tags.list(vc, (await vc.rest.post<string[] | null>(path, { category_id: categoryId })) ?? []);
}

/** False also if the user may not read it. */
export async function isMissingTag(vc: Client, id: string): Promise<boolean> {
  if (!id.startsWith("urn:")) return true;
  try {
    return (await tags.list(vc, [id])).length === 0;
  } catch (error) {
    if (error instanceof HttpError && error.isForbidden) return false;
    throw error;
  }
}

/** The rule of both lookups. */
export function requireIdOrName({ id, name }: { id: unknown; name: unknown }, report: Report): void {
  if (!id && !name) report.error("Missing required argument", "Set either id or name.");
}
