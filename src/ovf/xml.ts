import { SaxesParser } from "saxes";
import { OvfError, reason } from "./error.ts";

const MAX_DEPTH = 100;

/** Names are local: exporters disagree on prefixes, and OVF 0.9, 1 and 2 on namespaces. */
export interface Element {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: Element[];
  /** The offset just past the start tag. */
  readonly tagEnd: number;
  text: string;
}

function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

function toElement(tag: string, given: Record<string, string>, tagEnd: number): Element {
  const attributes: Record<string, string> = Object.create(null);
  for (const [name, value] of Object.entries(given)) {
    if (name.startsWith("xmlns")) continue;
    const key = localName(name);
    // A property may carry both DMTF's and VMware's qualifiers.
    attributes[key] = key === "qualifiers" && attributes[key] ? `${attributes[key]} ${value}` : value;
  }
  let name = localName(tag);
  // OVF 0.9 writes <Section xsi:type="ovf:DiskSection_Type"> for <DiskSection>.
  if ((name === "Section" || name === "Content") && attributes.type) {
    name = localName(attributes.type).replace(/_Type$/, "");
  }
  return { name, attributes, children: [], tagEnd, text: "" };
}

export function parseXml(text: string): Element {
  const parser = new SaxesParser();
  const open: Element[] = [];
  let root: Element | undefined;
  const addText = (piece: string): void => {
    const current = open.at(-1);
    if (current) current.text += piece;
  };
  parser.on("doctype", () => {
    throw new OvfError("it has a DOCTYPE, which OVF descriptors never do; check that it is not a web page");
  });
  parser.on("opentag", (tag) => {
    if (open.length >= MAX_DEPTH) throw new OvfError(`it is nested more than ${MAX_DEPTH} levels deep`);
    const element = toElement(tag.name, tag.attributes, parser.position);
    open.at(-1)?.children.push(element);
    open.push(element);
    root ??= element;
  });
  parser.on("closetag", () => open.pop());
  parser.on("text", addText);
  parser.on("cdata", addText);
  try {
    parser.write(text).close();
  } catch (error) {
    throw error instanceof OvfError ? error : new OvfError(`it is not well-formed XML (${reason(error)})`);
  }
  if (!root) throw new OvfError("it is empty");
  return root;
}

/** The elements at a path of names below `parent`, in document order. */
export function all(parent: Element | undefined, ...path: string[]): Element[] {
  return path.reduce(
    (found, name) => found.flatMap((element) => element.children.filter((child) => child.name === name)),
    parent ? [parent] : [],
  );
}

export function textOf(parent: Element | undefined, ...path: string[]): string {
  return all(parent, ...path)[0]?.text.trim() ?? "";
}

export function isTrue(value: string | undefined): boolean {
  return /^\s*(true|1)\s*$/i.test(value ?? "");
}

export function words(list: string | undefined): string[] {
  return list?.match(/[^\s,]+/g) ?? [];
}

/** Whether an element belongs to a deployment option. One that names no option belongs to all. */
export function inOption(element: Element, option: string | undefined): boolean {
  const options = words(element.attributes.configuration);
  return options.length === 0 || (option !== undefined && options.includes(option));
}

/** Line breaks and tabs are escaped too, or a parser would turn them into spaces. */
export function escapeXml(text: string): string {
  return text.replace(/[<>&"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}
