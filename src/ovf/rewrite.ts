/** Edits that leave the rest of a descriptor's text exactly as it was. */
import { posix } from "node:path";
import { escapeXml } from "../xml/text.ts";
import type { XmlElement } from "../xml/tree.ts";
import { type Descriptor, parseDescriptor } from "./descriptor.ts";
import { declarations } from "./properties.ts";
import { percentDecoded } from "./references.ts";
import { all, isTrue } from "./xml.ts";

const ATTRIBUTE = /\s+([^\s=:]+:)?([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')/g;

/** New values by local name; undefined removes the attribute. */
type Attributes = Record<string, string | undefined>;

/** The new attributes take the prefix of `anchor`, an attribute that the tag must have. */
function editTag(tag: string, anchor: string, changes: Attributes): string {
  return tag.replace(ATTRIBUTE, (attribute, prefix: string | undefined, name: string) => {
    if (Object.hasOwn(changes, name)) return "";
    if (name !== anchor) return attribute;
    const added = Object.entries(changes).map(([key, value]) =>
      value === undefined ? "" : ` ${prefix ?? ""}${key}="${escapeXml(value, key, true)}"`,
    );
    return attribute + added.join("");
  });
}

function rewritten(descriptor: Descriptor, anchor: string, edits: (readonly [XmlElement, Attributes])[]): Descriptor {
  if (edits.length === 0) return descriptor;
  const edited = edits.reduceRight((text, [{ tagEnd }, changes]) => {
    const tagStart = text.lastIndexOf("<", tagEnd - 1);
    return text.slice(0, tagStart) + editTag(text.slice(tagStart, tagEnd), anchor, changes) + text.slice(tagEnd);
  }, descriptor.text);
  return parseDescriptor(edited, descriptor.name);
}

/** The descriptor with these properties made user-configurable, as the server refuses values for any other. */
export function exposeProperties(descriptor: Descriptor, ids: readonly string[]): Descriptor {
  const hidden = [...declarations(descriptor.content)].filter(
    ({ id, element }) => ids.includes(id) && !isTrue(element.attributes.userConfigurable),
  );
  return rewritten(
    descriptor,
    "key",
    hidden.map(({ element }) => [element, { userConfigurable: "true" }]),
  );
}

/**
 * The descriptor of the same package once its files are joined, decompressed and put in one directory, as a content
 * library keeps them. Its `files` are in the same order as the original's.
 */
export function withPlainFiles(descriptor: Descriptor): Descriptor {
  const taken = new Set<string>();
  const edits = all(descriptor.envelope, "References", "File").flatMap((element) => {
    const { href = "", compression, chunkSize } = element.attributes;
    let name = posix.basename(percentDecoded(href)).replace(/[%#?:\\]/g, "_");
    if (compression === "gzip") name = name.replace(/\.gz$/i, "");
    while (taken.has(name)) name = `_${name}`;
    taken.add(name);
    if (name === href && !compression && !chunkSize) return [];
    return [[element, { href: name, compression: undefined, chunkSize: undefined, size: undefined }] as const];
  });
  return rewritten(descriptor, "id", edits);
}
