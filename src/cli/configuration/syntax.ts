/** Reads either syntax into the shape of Terraform's JSON, where an expression is a string with `${…}` in it. */

export class SyntaxProblem extends Error {}

/** A parser's message may quote the file, which may hold a password, so neither it nor its error is passed on. */
export async function parseConfiguration(file: string, text: string): Promise<unknown> {
  if (file.endsWith(".json")) {
    try {
      return JSON.parse(text);
    } catch {
      throw new SyntaxProblem(`${file} is not valid JSON. \`terraform validate\` shows where.`);
    }
  }
  // HashiCorp's own parser, as WebAssembly. Importing it starts it, which only those who need it should wait for.
  const { parse } = await import("@cdktn/hcl2json");
  return parse("", text).catch(() => {
    throw new SyntaxProblem(`${file} is not valid HCL. \`terraform validate\` shows where.`);
  });
}

/** The members of an object, or of each in a list of them: a block may be given either way. */
export function entriesIn(value: unknown): [string, unknown][] {
  if (Array.isArray(value)) return value.flatMap(entriesIn);
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

/** Every value or block under these names, each inside the one before. */
export function valuesAt(value: unknown, ...names: string[]): unknown[] {
  return names.reduce<unknown[]>(
    (found, name) => entriesIn(found).flatMap(([key, member]) => (key === name ? member : [])),
    [value],
  );
}
