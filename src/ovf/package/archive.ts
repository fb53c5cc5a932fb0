import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { checkDescriptorSize } from "../descriptor.ts";
import { MissingFileError, OvfError, quoted } from "../error.ts";
import { checkRelative, spellings } from "../references.ts";
import { type Bytes, drain, fileRange, readAll } from "./bytes.ts";
import { type Container, readManifest } from "./container.ts";
import type { Manifest } from "./manifest.ts";
import { type Member, members } from "./tar.ts";

const DESCRIPTOR = /\.ovf$/i;
const MANIFEST = /\.mf$/i;

/**
 * An OVA, read front to back once. Files are handed out in the order asked for, which matters for delta disks. One
 * that comes before its turn is found again by its offset in `file`, if the archive is a plain local one, and is
 * otherwise set aside on disk.
 */
export async function openArchive(file: string | undefined, archive: Bytes, wantFiles: boolean): Promise<Container> {
  const upcoming = members(archive);
  const passed = new Map<string, () => Bytes>();
  let manifest: Manifest | undefined;
  let spool: string | undefined;
  let spooled = 0;

  /** The next member other than the manifest. */
  const next = async (): Promise<Member | undefined> => {
    const member: Member | undefined = (await upcoming.next()).value;
    if (!member) return undefined;
    const { name, label, offset, size } = member;
    if (file) passed.set(name, () => fileRange(label, file, offset, size));
    if (!wantFiles || !MANIFEST.test(name)) return member;
    manifest = await readManifest(member);
    return next();
  };

  const setAside = async ({ name, label, size, body }: Member): Promise<void> => {
    if (!wantFiles || file) return drain(body);
    spool ??= await mkdtemp(join(tmpdir(), "holdfast-ova-"));
    const path = join(spool, String(spooled++));
    await pipeline(body, createWriteStream(path));
    passed.set(name, () => fileRange(label, path, 0, size));
  };

  const advanceTo = async (wanted: (name: string) => boolean): Promise<Member | undefined> => {
    for (let member = await next(); member; member = await next()) {
      if (wanted(member.name)) return member;
      await setAside(member);
    }
    return undefined;
  };

  const close = async (): Promise<void> => {
    await upcoming.return(undefined);
    if (spool) await rm(spool, { recursive: true, force: true });
  };

  try {
    const descriptor = await advanceTo((name) => DESCRIPTOR.test(name));
    if (!descriptor) throw new OvfError(`${archive.label} is an archive with no .ovf descriptor in it.`);
    const bytes = await readAll(descriptor, checkDescriptorSize);
    return {
      descriptor: { name: posix.basename(descriptor.name), label: descriptor.label, bytes },
      rereadable: file !== undefined,
      check: async ({ href }) => checkRelative(href),
      async open(href) {
        const names = spellings(href).map((name) => posix.join(posix.dirname(descriptor.name), name));
        const earlier = names.map((name) => passed.get(name)).find(Boolean);
        const found = earlier?.() ?? (await advanceTo((name) => names.includes(name)));
        if (found) return found;
        throw new MissingFileError(
          `${archive.label} lacks ${quoted([href])}, which its descriptor refers to. It may be truncated.`,
        );
      },
      manifestSoFar: async () => manifest,
      async finish() {
        for (let member = await next(); member; member = await next()) await drain(member.body);
        return manifest ?? new Map();
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
