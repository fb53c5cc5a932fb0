function parseImportId<K extends string>(id: string, example: Record<K, string>): Record<K, string> & Optional {
  const expected = `An import id looks like ${JSON.stringify(example)}`;
  let parsed: Optional | null;
  try {
    parsed = JSON.parse(id);
  } catch {
    throw new Error(`This is not JSON. ${expected}`);
  }
  const missing = Object.keys(example).filter((key) => typeof parsed?.[key] !== "string");
  if (missing.length > 0) throw new Error(`It lacks ${missing.join(" and ")}. ${expected}`);
  return parsed as Record<K, string>;
}

type Optional = Record<string, unknown>;

/** The `import` of a resource whose import id is a JSON object with the keys of `example`. */
export function jsonImport<K extends string, Context, Found>(
  example: Record<K, string>,
  find: (keys: Record<K, string> & Optional, context: Context) => Promise<Found>,
): { syntax: string; find(id: string, context: Context): Promise<Found> } {
  return { syntax: JSON.stringify(example), find: (id, context) => find(parseImportId(id, example), context) };
}
