/** The secrets that a run has met, to be recognised however a request or a reply spells them. */
import { unescape as percentDecode } from "node:querystring";

/** A shorter one, such as "1", counts only where it stands alone. */
const SHORTEST_EMBEDDED = 5;
/** Such as base64 in JSON in XML. */
const MAX_LAYERS = 3;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

function fromXml(text: string): string {
  return text.replace(/&(?:#(x[\da-f]{1,5}|\d{1,6})|(\w+));/gi, (whole, code?: string, name = "") =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name] ?? whole),
  );
}

function fromJson(text: string): string {
  return text.replace(/\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g, (sequence) => JSON.parse(`"${sequence}"`));
}

/** Each word is tried alone, and the whole as one text that is broken into lines. */
function fromBase64(text: string): string[] {
  const words = new Set([text, text.replace(/\s/g, "")].flatMap((it) => it.match(/[\w+/-]{2,}/g) ?? []));
  const decoded = [...words].map((word) => Buffer.from(word, "base64").toString());
  return decoded.filter((it) => !it.includes("\ufffd"));
}

function decodings(text: string): string[] {
  return [
    fromXml(text),
    fromJson(text),
    percentDecode(text),
    percentDecode(text.replaceAll("+", " ")),
    ...fromBase64(text),
  ];
}

/** Servers trim values, change line ends, and put license keys in capitals. */
function normalized(text: string): string {
  return text.trim().replace(/\s+/g, " ").toLowerCase();
}

export class Secrets {
  readonly #known = new Set<string>();
  /** Hears of each secret that was not known before. */
  onNew: (() => void) | undefined;

  add(secret: string): void {
    const text = normalized(secret);
    if (!text || this.#known.has(text)) return;
    this.#known.add(text);
    this.onNew?.();
  }

  areIn(text: string): boolean {
    const readings = new Set([text]);
    for (let layer = 0; layer < MAX_LAYERS; layer++) {
      for (const reading of [...readings].flatMap(decodings)) readings.add(reading);
    }
    return [...readings].map(normalized).some((reading) => this.#known.has(reading) || this.#areWithin(reading));
  }

  #areWithin(text: string): boolean {
    for (const secret of this.#known) if (secret.length >= SHORTEST_EMBEDDED && text.includes(secret)) return true;
    return false;
  }
}
