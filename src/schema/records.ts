/**
 * Walks the records that a schema is made of, which never change. A VM's are so large that V8 keeps them as hash
 * tables, which it sorts anew for each walk, so their entries are kept.
 */

interface Layout<T> {
  entries: [string, T][];
  /** Copying this is faster than adding as many keys to an empty object. */
  blank: Record<string, null>;
}

const layouts = new WeakMap<object, Layout<unknown>>();

function layoutOf<T>(record: Readonly<Record<string, T>>): Layout<T> {
  let layout = layouts.get(record);
  if (!layout) {
    const entries = Object.entries(record);
    layout = { entries, blank: Object.fromEntries(entries.map(([name]) => [name, null])) };
    layouts.set(record, layout);
  }
  return layout as Layout<T>;
}

export function entriesOf<T>(record: Readonly<Record<string, T>>): readonly [string, T][] {
  return layoutOf(record).entries;
}

/** An object with one computed value for each entry. */
export function mapRecord<T, Result>(
  record: Readonly<Record<string, T>>,
  compute: (entry: T, name: string) => Result,
): Record<string, Result> {
  const { entries, blank } = layoutOf(record);
  const object = { ...blank } as Record<string, Result>;
  for (const entry of entries) object[entry[0]] = compute(entry[1], entry[0]);
  return object;
}
