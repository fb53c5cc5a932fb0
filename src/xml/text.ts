/** What XML 1.0 cannot hold, not even escaped. */
export const FORBIDDEN = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/**
 * `where` names the text in the error, because the text itself may be a secret. In an attribute a parser would turn
 * tabs and line feeds into spaces.
 */
export function escapeXml(text: string, where: string, inAttribute = false): string {
  const index = text.search(FORBIDDEN);
  if (index >= 0) {
    const code = text.charCodeAt(index).toString(16).toUpperCase().padStart(4, "0");
    throw new Error(`${where} contains the character U+${code}, which vSphere's API cannot carry. Remove it.`);
  }
  return text.replace(inAttribute ? /[&<>"\r\t\n]/g : /[&<>"\r]/g, (it) => ENTITIES[it] ?? `&#${it.charCodeAt(0)};`);
}
