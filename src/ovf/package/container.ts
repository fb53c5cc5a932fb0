import { basename } from "node:path";
import { checkDescriptorSize, type FileReference } from "../descriptor.ts";
import { MissingFileError, OvfError } from "../error.ts";
import { percentDecoded, sibling } from "../references.ts";
import { type Access, type Bytes, openBytes, readAll, type Source } from "./bytes.ts";
import { MAX_MANIFEST_BYTES, type Manifest, parseManifest } from "./manifest.ts";

/** Where a package's files are kept: an archive, or a directory on disk or on a server. */
export interface Container {
  readonly descriptor: { readonly name: string; readonly label: string; readonly bytes: Buffer };
  /** Whether a file can be opened a second time at no great cost. */
  readonly rereadable: boolean;
  /** Refuses, without a transfer, what is already known to be missing or out of bounds. */
  check(file: FileReference): Promise<void>;
  /** Each file must be read to its end before the next is opened. */
  open(href: string): Promise<Bytes>;
  /** The manifest, empty if there is none; undefined if it may yet come. */
  manifestSoFar(): Promise<Manifest | undefined>;
  /** Reads whatever is left, and gives the manifest. */
  finish(): Promise<Manifest>;
  close(): Promise<void>;
}

export function chunkName(href: string, index: number): string {
  return `${href}.${String(index).padStart(9, "0")}`;
}

export async function readManifest(bytes: Bytes): Promise<Manifest> {
  const content = await readAll(bytes, (size) => {
    if (size > MAX_MANIFEST_BYTES) throw new OvfError(`${bytes.label} is over the limit of 4 MB for a manifest.`);
  });
  return parseManifest(content, bytes.label);
}

export function ifMissing(error: unknown): undefined {
  if (error instanceof MissingFileError) return undefined;
  throw error;
}

export function fileNameOf(source: Source): string {
  return typeof source === "string" ? basename(source) : percentDecoded(basename(source.pathname));
}

export async function openDirectory(source: Source, descriptor: Bytes, access: Access): Promise<Container> {
  const name = fileNameOf(source);
  const open = async (href: string): Promise<Bytes> => openBytes(await sibling(source, href), access);
  const findManifest = async (): Promise<Manifest> => {
    const stem = encodeURIComponent(name.replace(/\.ovf$/i, ""));
    const found = (await open(`${stem}.mf`).catch(ifMissing)) ?? (await open(`${stem}.MF`).catch(ifMissing));
    return found ? readManifest(found) : new Map();
  };
  let manifest: Promise<Manifest> | undefined;
  const manifestOnce = (): Promise<Manifest> => {
    manifest ??= findManifest();
    return manifest;
  };
  return {
    descriptor: { name, label: descriptor.label, bytes: await readAll(descriptor, checkDescriptorSize) },
    rereadable: typeof source === "string",
    check: async ({ href, chunkSize }) => void (await sibling(source, chunkSize ? chunkName(href, 0) : href)),
    open,
    manifestSoFar: manifestOnce,
    finish: manifestOnce,
    close: async () => {},
  };
}
