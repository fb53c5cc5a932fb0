/**
 * Finds blocks in text, where the parser cannot serve: an edit of the lock file needs offsets, to leave all else
 * untouched, and the CLI's own configuration is in the older HCL 1.
 */

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const STRING_OR_NOISE = new RegExp(
  String.raw`${STRING}|#.*|//.*|/\*[^]*?\*/|<<-?([\w-]+)\r?\n(?:[^]*?\n)??[ \t]*\1(?=\r?\n|$)`,
  "g",
);
const STRING_OR_BRACE = new RegExp(`${STRING}|[{}]`, "g");

export interface TextBlock {
  /** What the header pattern's first group matched. */
  label: string;
  body: string;
  /** Offsets of the header's first character, and of the one after the closing brace. */
  start: number;
  end: number;
}

/** Turns comments and heredocs into spaces, which keeps every offset. */
function withoutComments(text: string): string {
  return text.replace(STRING_OR_NOISE, (found) => (found.startsWith('"') ? found : found.replace(/[^\n]/g, " ")));
}

/** The blocks whose opening brace follows `header`, a regular expression. */
export function findBlocks(text: string, header: string): TextBlock[] {
  const code = withoutComments(text);
  return [...code.matchAll(new RegExp(String.raw`(?<![\w-])${header}\s*\{`, "g"))].flatMap((match) => {
    const open = match.index + match[0].length;
    const close = closingBrace(code, open);
    if (close === undefined) return [];
    return { label: match[1] ?? "", body: code.slice(open, close), start: match.index, end: close + 1 };
  });
}

function closingBrace(code: string, from: number): number | undefined {
  let depth = 1;
  for (const token of code.slice(from).matchAll(STRING_OR_BRACE)) {
    if (token[0] === "{") depth++;
    if (token[0] === "}" && --depth === 0) return from + token.index;
  }
  return undefined;
}
