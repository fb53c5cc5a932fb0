/** Archives whose bytes depend on nothing but the names, modes and contents of their files. */
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync, zipSync } from "fflate";
import { pack } from "tar-stream";

export interface Entry {
  name: string;
  data: Buffer;
  executable?: boolean;
}

export type Level = 0 | 1 | 6;

const UNIX = 3;
const REGULAR_FILE = 0o100000;

const modeOf = ({ executable }: Entry): number => (executable ? 0o755 : 0o644);
const byName = (entries: Entry[]): Entry[] => entries.toSorted((a, b) => (a.name < b.name ? -1 : 1));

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

export function writeEntries(directory: string, entries: Entry[]): void {
  for (const entry of entries) {
    const path = join(directory, entry.name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, entry.data, { mode: modeOf(entry) });
  }
}

export function sha256(data: Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** What `sha256sum` prints for these files. */
export function checksums(entries: Entry[]): string {
  return byName(entries)
    .map(({ name, data }) => `${sha256(data)}  ${name}\n`)
    .join("");
}

/** The hash by which a lock file knows a package's files, packed or not. */
export function contentHash(entries: Entry[]): string {
  return `h1:${createHash("sha256").update(checksums(entries)).digest("base64")}`;
}
