/** Names of inventory objects: their escaping, wildcards, and likeness. */

/** The server stores `%`, `/` and `\` in a name escaped. */
export function escapeName(name: string): string {
  return name.replace(/[%/\\]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

export function unescapeName(name: string): string {
  return name.replace(/%(25|2f|5c)/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Whether a name from the server is the one that a user wrote, escaped or not. */
export function isNamed(serverName: string, wanted: string): boolean {
  const [name, text] = [serverName.normalize(), wanted.normalize()];
  return name === text || unescapeName(name) === text;
}

export function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

/** Tests server names against a pattern with `*`, `?` and `[a-z]`, in which `\` makes the next character plain. */
export function wildcardMatcher(pattern: string): (serverName: string) => boolean {
  const plain = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const source = pattern.normalize().replace(/\*+|\\.|\[[^\]]+\]|./gsu, (token) => {
    if (token.startsWith("*")) return ".*";
    if (token === "?") return ".";
    if (token.length > 2 && token.startsWith("[")) return token;
    return plain(token.length > 1 && token.startsWith("\\") ? token.slice(1) : token);
  });
  try {
    const expression = new RegExp(`^${source}$`, "su");
    return (name) => isNamed(name, pattern) || expression.test(unescapeName(name).normalize());
  } catch {
    // Brackets that are no valid range, as in "[z-a]", are part of a name.
    return (name) => isNamed(name, pattern);
  }
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** The few names that a mistyped one most likely meant, best first. */
export function nearMatches(wanted: string, names: Iterable<string>): string[] {
  const text = wanted.toLowerCase();
  const limit = Math.max(2, Math.floor(text.length / 3));
  return [...new Set(names)]
    .map((name) => ({ name, distance: editDistance(text, name.toLowerCase()) }))
    .filter(({ name, distance }) => distance <= limit || (text.length > 2 && name.toLowerCase().includes(text)))
    .sort((a, b) => a.distance - b.distance || a.name.localeCompare(b.name))
    .slice(0, 5)
    .map(({ name }) => name);
}
