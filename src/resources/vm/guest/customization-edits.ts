/** How a customization differs from the one that the guest was given, as the entries of `customization_pending`. */
import type { Fields } from "../../../schema/fields.ts";
import type { ObjectValue, Unknown } from "../../../schema/value.ts";
import { isEmpty, isKnown, isWhollyKnown, UNKNOWN } from "../../../schema/value.ts";
import type { VmDraft, VmValues } from "../fields.ts";
import { pairNics } from "../parts/nics/fields.ts";
import { cloneBlock } from "../sources/clone-fields.ts";
import { isIdentifying } from "./customization-fields.ts";

export const UNSPECIFIED_EDIT = "customize: changed";
const ENTRY = /^([^:]+): (?:changed|(.*?) -> .*)$/s;
const ADAPTER = /^customize\.network_interface\[(\d+)\]/;

export interface Edits {
  pending: string[] | Unknown;
  /** The entries that this plan adds for a name, an address, a gateway or a DNS setting. */
  refused: string[];
}

/** Each argument that is set, as JSON by its path. Only an identifying one is ever shown. */
type Settings = Map<string, { json: string; identifies: boolean }>;

function flatten(fields: Fields, values: ObjectValue, prefix: string, into: Settings): Settings {
  for (const [name, field] of Object.entries(fields)) {
    const value = values[name];
    if (name === "timeout" || isEmpty(value)) continue;
    if (field.kind === "attribute")
      into.set(prefix + name, { json: JSON.stringify(value), identifies: isIdentifying(field) });
    else
      for (const [index, element] of (value as ObjectValue[]).entries())
        flatten(field.fields, element, `${prefix}${name}${field.max === 1 ? "" : `[${index}]`}.`, into);
  }
  return into;
}

function settingsOf({ clone }: Pick<VmValues, "clone">): Settings {
  const { customize, customization_spec } = cloneBlock.fields;
  return flatten({ customize, customization_spec }, clone[0] ?? {}, "", new Map());
}

/** The guest's names and addresses, without any secret. */
export function identityOfGuest(vm: VmValues): string[] {
  return [...settingsOf(vm)].flatMap(([path, { json, identifies }]) => (identifies ? [`${path} ${json}`] : []));
}

/** An entry belongs to the network interface at its position, and moves with that. Undefined once that is gone. */
function follower(planned: VmDraft, prior: VmValues): (path: string) => string | undefined {
  const nics = planned.network_interface;
  const partners = isKnown(nics) && nics.length > 0 ? pairNics(nics, prior.network_interface) : undefined;
  return (path) => {
    const index = ADAPTER.exec(path)?.[1];
    if (index === undefined || !partners || prior.network_interface.length === 0) return path;
    const now = partners.indexOf(Number(index));
    return now < 0 ? undefined : path.replace(`[${index}]`, `[${now}]`);
  };
}

function adapterCount({ clone }: Pick<VmValues, "clone">): number {
  return clone[0]?.customize[0]?.network_interface.length ?? 0;
}

export function pendingEdits(planned: VmDraft, prior: VmValues): Edits {
  const { clone, network_interface: nics } = planned;
  const isPaired =
    isKnown(nics) && (nics.length === prior.network_interface.length || isWhollyKnown(nics.map((it) => it.network_id)));
  const told = isKnown(clone) ? [clone[0]?.customize, clone[0]?.customization_spec] : clone;
  if (!isWhollyKnown(told) || !(isPaired || isEmpty(adapterCount(prior)))) return { pending: UNKNOWN, refused: [] };

  const follow = follower(planned, prior);
  const followed = <T>(entries: Iterable<[string, T]>): Map<string, T> =>
    new Map([...entries].flatMap(([path, it]): [string, T][] => (follow(path) ? [[follow(path) as string, it]] : [])));
  const [wanted, stored] = [settingsOf(planned as VmValues), followed(settingsOf(prior))];
  // What the guest has, where that is not what state holds. An entry does not tell it of a secret.
  const given = followed(
    (prior.customization_pending ?? []).map((entry): [string, string | undefined] => {
      const [, path = entry, json] = ENTRY.exec(entry) ?? [];
      return [path, json];
    }),
  );
  const storedAdapters = Array.from({ length: adapterCount(prior) }, (_, index) =>
    follow(`customize.network_interface[${index}]`),
  );
  const isAddedOrDropped = (path: string): boolean => {
    const [adapter, index] = ADAPTER.exec(path) ?? [];
    return (
      adapter !== undefined && (!storedAdapters.includes(adapter) || Number(index) >= adapterCount(planned as VmValues))
    );
  };

  const edits: Edits & { pending: string[] } = { pending: [], refused: [] };
  for (const path of [...new Set([...wanted.keys(), ...stored.keys(), ...given.keys()])].sort()) {
    const [after = "null", before = "null"] = [wanted.get(path)?.json, stored.get(path)?.json];
    const applied = given.has(path) ? given.get(path) : before;
    if (after === applied) continue;
    const identifies = (wanted.get(path) ?? stored.get(path))?.identifies ?? applied !== undefined;
    const entry = identifies ? `${path}: ${applied} -> ${after}` : `${path}: changed`;
    edits.pending.push(entry);
    const wasNeverGiven = given.get(path) === "null";
    if (identifies && after !== before && !wasNeverGiven && !isAddedOrDropped(path)) edits.refused.push(entry);
  }
  return edits;
}
