/** Just enough of HCL to find blocks and quoted settings, so that a file can be edited with all else untouched. */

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
export function withoutComments(text: string): string {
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

/** The value of `name = "value"` in a block's body. */
export function quotedSetting(body: string, name: string): string | undefined {
  return new RegExp(String.raw`(?<![\w-])"?${name}"?\s*[=:]\s*"([^"]*)"`).exec(body)?.[1];
}

function closingBrace(code: string, from: number): number | undefined {
  let depth = 1;
  for (const token of code.slice(from).matchAll(STRING_OR_BRACE)) {
    if (token[0] === "{") depth++;
    if (token[0] === "}" && --depth === 0) return from + token.index;
  }
  return undefined;
}
