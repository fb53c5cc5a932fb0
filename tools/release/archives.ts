/** Archives whose bytes depend on nothing but the names, modes and contents of their files. */
import { buffer } from "node:stream/consumers";
import { gzipSync, zipSync } from "fflate";
import { pack } from "tar-stream";
import { byName, type Entry, modeOf } from "../../src/cli/install/package-files.ts";

export type Level = 0 | 1 | 6;

const UNIX = 3;
const REGULAR_FILE = 0o100000;

export function zip(entries: Entry[], level: Level): Uint8Array {
  const files = byName(entries).map((entry) => [
    entry.name,
    [entry.data, { os: UNIX, attrs: (REGULAR_FILE | modeOf(entry)) * 0x10000 }],
  ]);
  // A zip stores the time of day with no zone, so the date is a local one.
  return zipSync(Object.fromEntries(files), { level, mtime: new Date(2000, 0, 1, 12) });
}

export async function tarGz(entries: Entry[], level: Level): Promise<Uint8Array> {
  const tar = pack();
  const mtime = new Date("2000-01-01T12:00:00Z");
  for (const entry of byName(entries)) tar.entry({ name: entry.name, mode: modeOf(entry), mtime }, entry.data);
  tar.finalize();
  return gzipSync(await buffer(tar), { level, mtime: 0 });
}

export function inFolder(folder: string, entries: Entry[]): Entry[] {
  return entries.map((entry) => ({ ...entry, name: `${folder}/${entry.name}` }));
}
