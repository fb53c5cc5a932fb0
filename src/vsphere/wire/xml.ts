import { FORBIDDEN } from "../../xml/text.ts";
import { localName, parseXml, type XmlElement } from "../../xml/tree.ts";

/** One stray byte in one guest's report must not make a whole batch of VMs unreadable. */
export async function parseReply(text: string): Promise<XmlElement> {
  return parseXml(text.replace(FORBIDDEN, "\ufffd"));
}

/** Without its prefix. */
export function xsiTypeOf({ attributes }: XmlElement): string | undefined {
  for (const key in attributes)
    if (key.endsWith(":type") && !key.startsWith("xmlns:")) return localName(attributes[key] ?? "");
  return undefined;
}
