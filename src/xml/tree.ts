import { SaxesParser } from "saxes";

/** Its name is local, since writers disagree on prefixes. Its attributes are as they were written. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
  /** The offset just past the start tag. */
  tagEnd: number;
  text: string;
}

export interface Parsing {
  onDoctype?(): void;
  /** May edit an element as it opens, or refuse it. */
  onElement?(element: XmlElement, depth: number): void;
}

export function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

/** Throws unless the text is one well-formed document. */
export function parseXml(text: string, { onDoctype, onElement }: Parsing = {}): XmlElement {
  const parser = new SaxesParser();
  const document: XmlElement = { name: "", attributes: {}, children: [], tagEnd: 0, text: "" };
  const open: XmlElement[] = [];
  let current = document;
  const addText = (content: string): void => {
    current.text += content;
  };
  if (onDoctype) parser.on("doctype", onDoctype);
  parser.on("opentag", ({ name, attributes }) => {
    const element = { name: localName(name), attributes, children: [], tagEnd: parser.position, text: "" };
    onElement?.(element, open.length);
    current.children.push(element);
    open.push(current);
    current = element;
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    current = open.pop() ?? document;
  });
  parser.write(text).close();
  return document.children[0] ?? document;
}

export function childNamed(element: XmlElement | undefined, name: string): XmlElement | undefined {
  return element?.children.find((child) => child.name === name);
}

export function childrenNamed(element: XmlElement, name: string): XmlElement[] {
  return element.children.filter((child) => child.name === name);
}
