/** The files of a provider package, and the hash by which a lock file knows them. */
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export interface Entry {
  /** With slashes, on every system. */
  name: string;
  data: Buffer;
  executable?: boolean;
}

export const modeOf = ({ executable }: Entry): number => (executable ? 0o755 : 0o644);
export const byName = (entries: Entry[]): Entry[] => entries.toSorted((a, b) => (a.name < b.name ? -1 : 1));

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

/** It is the same whether the files are packed or not. */
export function contentHash(entries: Entry[]): string {
  return `h1:${createHash("sha256").update(checksums(entries)).digest("base64")}`;
}
