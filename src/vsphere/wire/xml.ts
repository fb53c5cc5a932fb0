/** XML text in and out. */

/** An element, with namespace prefixes dropped from its name and its `xsi:type`. */
export interface XmlElement {
  name: string;
  xsiType: string | undefined;
  /** The plain `type` attribute, which managed object references carry. */
  type: string | undefined;
  text: string;
  children: XmlElement[];
}

const FORBIDDEN = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;" };

/** `where` names the text in the error, because the text itself may be a secret. */
export function escapeXml(text: string, where: string): string {
  const index = text.search(FORBIDDEN);
  if (index >= 0) {
    const code = text.charCodeAt(index).toString(16).toUpperCase().padStart(4, "0");
    throw new Error(`${where} contains the character U+${code}, which vSphere's API cannot carry. Remove it.`);
  }
  return text.replace(/[&<>"\r]/g, (character) => ESCAPES[character] ?? character);
}

function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

export async function parseXml(text: string): Promise<XmlElement> {
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const document: XmlElement = { name: "", xsiType: undefined, type: undefined, text: "", children: [] };
  const open: XmlElement[] = [];
  let current = document;
  parser.on("opentag", ({ name, attributes }) => {
    const element: XmlElement = {
      name: localName(name),
      xsiType: undefined,
      type: attributes.type,
      text: "",
      children: [],
    };
    for (const key in attributes) {
      if (key.endsWith(":type") && !key.startsWith("xmlns:")) element.xsiType = localName(attributes[key] ?? "");
    }
    current.children.push(element);
    open.push(current);
    current = element;
  });
  const addText = (content: string): void => {
    current.text += content;
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    current = open.pop() ?? document;
  });
  // One stray byte in one guest's report must not make a whole batch of VMs unreadable.
  parser.write(text.replace(FORBIDDEN, "\ufffd")).close();
  return document.children[0] ?? document;
}

export function childNamed(element: XmlElement | undefined, name: string): XmlElement | undefined {
  return element?.children.find((child) => child.name === name);
}

export function childrenNamed(element: XmlElement, name: string): XmlElement[] {
  return element.children.filter((child) => child.name === name);
}
