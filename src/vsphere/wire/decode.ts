/** Turns reply elements into values, guided by the API table. */

import type { XmlElement } from "../../xml/tree.ts";
import { dataType, type Entry, type Field } from "./table.ts";
import { xsiTypeOf } from "./xml.ts";

export const NUMBER_TYPES = new Set(["byte", "short", "int", "long", "float", "double"]);
export const TEXT_TYPES = new Set(["string", "dateTime", "base64Binary", "anyURI"]);

/** The item type of `ArrayOfString`, `ArrayOfVirtualDevice` and the like. */
export function itemTypeOf(type: string): string | undefined {
  if (!type.startsWith("ArrayOf")) return undefined;
  const item = type.slice("ArrayOf".length);
  const builtIn = item.charAt(0).toLowerCase() + item.slice(1);
  const isBuiltIn = NUMBER_TYPES.has(builtIn) || TEXT_TYPES.has(builtIn) || ["boolean", "anyType"].includes(builtIn);
  return isBuiltIn ? builtIn : item;
}

export function decode(element: XmlElement, declared: string): unknown {
  const type = xsiTypeOf(element) ?? declared;
  if (TEXT_TYPES.has(type)) return element.text;
  if (NUMBER_TYPES.has(type)) return Number(element.text.replace("INF", "Infinity"));
  if (type === "boolean") return /^\s*(true|1)\s*$/.test(element.text);
  if (type === "ManagedObjectReference" || element.attributes.type !== undefined) {
    return { type: element.attributes.type ?? "", value: element.text };
  }
  const item = itemTypeOf(type);
  if (item) return element.children.map((child) => decode(child, item));
  // A subtype that the table lacks is read as the declared type, which it extends.
  const entry = dataType(type) ?? dataType(declared);
  if (entry) return decodeObject(element, entry);
  return element.children.length === 0 ? element.text : { _type: type };
}

function decodeObject(element: XmlElement, entry: Entry): object {
  const object: Record<string, unknown> = { _type: entry.name };
  for (const child of element.children) {
    const field = entry.fields.get(child.name);
    if (!field) continue;
    const value = decode(child, field.type);
    const earlier = object[field.name];
    if (!field.array) object[field.name] = value;
    else if (Array.isArray(earlier)) earlier.push(value);
    else object[field.name] = [value];
  }
  return object;
}

/** The result in a `<MethodResponse>`. A list is always an array, even when empty. */
export function decodeResult(response: XmlElement, result: Field): unknown {
  const values = response.children.filter(({ name }) => name === "returnval").map((each) => decode(each, result.type));
  return result.array ? values : values[0];
}
