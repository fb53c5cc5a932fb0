/** The keys of `custom_attributes`, each the id or the name of a custom attribute. */
import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import { type Client, isSubtype } from "../../vsphere/index.ts";
import { hasName, pickNamed } from "../shared/lookup.ts";
import { customAttributes } from "./custom-attribute.ts";

type Definitions = Awaited<ReturnType<typeof customAttributes>>;

function isId(key: string): boolean {
  return /^(0|[1-9]\d{0,9})$/.test(key);
}

/** The attributes that an object of this type, or of any type, may have. Ids need no lookup. */
async function definitionsFor(vc: Client, keys: string[], type?: string): Promise<Definitions> {
  if (keys.every(isId)) return [];
  const all = await vc.shared("custom attributes", () => customAttributes(vc));
  return all.filter(({ managed_object_type: only }) => !only || !type || isSubtype(type, only));
}

/** The id that each key stands for. A name that no attribute has is left out. */
export async function knownIds(vc: Client, type: string, keys: string[]): Promise<Map<string, string>> {
  const definitions = await definitionsFor(vc, keys, type);
  const known = keys.filter((key) => isId(key) || definitions.some(hasName(key)));
  return new Map(known.map((key) => [key, idOf(key, definitions)]));
}

/** The id that each key stands for. Each must stand for an attribute of its own. */
export async function requireIds(vc: Client, type: string, keys: string[]): Promise<Map<string, string>> {
  const definitions = await definitionsFor(vc, keys, type);
  const ids = new Map(keys.map((key) => [key, idOf(key, definitions)]));
  const twice = keys.find((key) => !isId(key) && ids.has(ids.get(key) ?? ""));
  if (twice === undefined) return ids;
  throw new ArgumentError(
    ["custom_attributes", { key: twice }],
    `this is the attribute "${ids.get(twice)}", which is set too. Remove one of the two.`,
  );
}

/** Refuses a name that no attribute has. Do it before creating an object, which a later failure would taint. */
export async function refuseUnknownNames(vc: Client, keys: string[]): Promise<void> {
  const definitions = await blaming("custom_attributes", definitionsFor(vc, keys));
  for (const key of keys) if (!definitions.some(hasName(key))) idOf(key, definitions);
}

function idOf(key: string, definitions: Definitions): string {
  try {
    return isId(key) ? key : pickNamed("custom attribute for this object", key, definitions).id;
  } catch (cause) {
    throw new ArgumentError(["custom_attributes", { key }], (cause as Error).message, { cause });
  }
}

/** Throws for a name that no attribute has, since that error can offer the near ones. */
export async function isAttribute(vc: Client, key: string): Promise<boolean> {
  await refuseUnknownNames(vc, [key]);
  return !isId(key) || (await vc.shared("custom attributes", () => customAttributes(vc))).some(({ id }) => id === key);
}
