import { localName, parseXml, type XmlElement } from "../xml/tree.ts";
import { OvfError, reason } from "./error.ts";

const MAX_DEPTH = 100;

/** Exporters disagree on prefixes, and OVF 0.9, 1 and 2 on namespaces, so attributes get local names too. */
function normalize(element: XmlElement, depth: number): void {
  if (depth >= MAX_DEPTH) throw new OvfError(`it is nested more than ${MAX_DEPTH} levels deep`);
  const attributes: XmlElement["attributes"] = Object.create(null);
  for (const [name, value] of Object.entries(element.attributes)) {
    if (name.startsWith("xmlns")) continue;
    const key = localName(name);
    // A property may carry both DMTF's and VMware's qualifiers.
    attributes[key] = key === "qualifiers" && attributes[key] ? `${attributes[key]} ${value}` : value;
  }
  element.attributes = attributes;
  // OVF 0.9 writes <Section xsi:type="ovf:DiskSection_Type"> for <DiskSection>.
  if ((element.name === "Section" || element.name === "Content") && attributes.type)
    element.name = localName(attributes.type).replace(/_Type$/, "");
}

function refuseDoctype(): never {
  throw new OvfError("it has a DOCTYPE, which OVF descriptors never do; check that it is not a web page");
}

export function parseOvfXml(text: string): XmlElement {
  try {
    return parseXml(text, { onDoctype: refuseDoctype, onElement: normalize });
  } catch (error) {
    throw error instanceof OvfError ? error : new OvfError(`it is not well-formed XML (${reason(error)})`);
  }
}

/** The elements at a path of names below `parent`, in document order. */
export function all(parent: XmlElement | undefined, ...path: string[]): XmlElement[] {
  return path.reduce(
    (found, name) => found.flatMap((element) => element.children.filter((child) => child.name === name)),
    parent ? [parent] : [],
  );
}

export function textOf(parent: XmlElement | undefined, ...path: string[]): string {
  return all(parent, ...path)[0]?.text.trim() ?? "";
}

export function isTrue(value: string | undefined): boolean {
  return /^\s*(true|1)\s*$/i.test(value ?? "");
}

export function words(list: string | undefined): string[] {
  return list?.match(/[^\s,]+/g) ?? [];
}

/** Whether an element belongs to a deployment option. One that names no option belongs to all. */
export function inOption(element: XmlElement, option: string | undefined): boolean {
  const options = words(element.attributes.configuration);
  return options.length === 0 || (option !== undefined && options.includes(option));
}
