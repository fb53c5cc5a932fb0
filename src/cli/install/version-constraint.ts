const TERM = /^\s*(~>|[<>!]=|[<>=]?)\s*v?(\d+(?:\.\d+){0,2})\s*$/;

/** Whether a version such as 2.100.0 meets a constraint such as ">= 2.1, < 3". One that cannot be read is not met. */
export function satisfies(version: string, constraint: string): boolean {
  const have = version.split(".").map(Number);
  return constraint.split(",").every((term) => {
    const [, operator, bound] = TERM.exec(term) ?? [];
    if (bound === undefined) return term.trim() === "";
    const want = bound.split(".").map(Number);
    const order = have.map((part, index) => part - (want[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
    if (operator === "~>") {
      const fixed = want.slice(0, Math.max(1, want.length - 1));
      return order >= 0 && fixed.every((part, index) => part === have[index]);
    }
    if (operator === "!=") return order !== 0;
    if (order === 0) return operator !== "<" && operator !== ">";
    return operator?.startsWith(order < 0 ? "<" : ">") === true;
  });
}

/** A version that meets all the constraints, looked for at and around the versions that they name. */
export function versionMeeting(constraints: string[]): string | undefined {
  const named = constraints.flatMap((constraint) => constraint.match(/\d+(\.\d+){0,2}/g) ?? []);
  const parts = named.map((version) => version.split(".").map(Number));
  const exact = parts.map(([major, minor = 0, patch = 0]) => `${major}.${minor}.${patch}`);
  const near = parts.flatMap(([major = 0, minor = 0, patch = 0]) => [
    `${major}.${minor}.${patch + 1}`,
    minor > 0 ? `${major}.${minor - 1}.0` : `${Math.max(0, major - 1)}.100.0`,
  ]);
  return [...exact, ...near].find((version) => constraints.every((constraint) => satisfies(version, constraint)));
}
