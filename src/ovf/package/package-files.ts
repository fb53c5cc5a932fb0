import type { FileReference } from "../descriptor.ts";
import { OvfError, quoted } from "../error.ts";
import { spellings } from "../references.ts";
import { type Bytes, drain } from "./bytes.ts";
import { type Container, chunkName, ifMissing } from "./container.ts";
import { gunzipped } from "./gzip.ts";
import { ALGORITHMS, type Checksum, type Digests, digesting, type Manifest, verifyChecksum } from "./manifest.ts";

function checksumOf(manifest: Manifest | undefined, href: string): Checksum | undefined {
  return spellings(href)
    .map((name) => manifest?.get(name))
    .find(Boolean);
}

/** The files of a package, checked against its manifest as they stream by. */
export class PackageFiles {
  /** Bytes read so far, as stored: comparable with the sizes that the descriptor declares. */
  bytesRead = 0;
  readonly #container: Container;
  /** Files that went by before the manifest did. */
  readonly #unverified: { href: string; label: string; digests: Digests }[] = [];

  constructor(container: Container) {
    this.#container = container;
  }

  /** Refuses what is known to be unreadable, before anything is created on the server. */
  async check(files: readonly FileReference[]): Promise<void> {
    for (const file of files) {
      if (file.compression && file.compression !== "gzip") {
        throw new OvfError(`${file.href} is compressed with ${quoted([file.compression])}; OVF allows only gzip.`);
      }
      await this.#container.check(file);
    }
    await this.#verifyDescriptor(await this.#container.manifestSoFar());
  }

  /** A file's real content: chunks joined, and decompressed. Read it to its end before opening another. */
  async open(file: FileReference): Promise<Bytes> {
    const first = await this.#openStored(file.chunkSize ? chunkName(file.href, 0) : file.href);
    const stored = file.chunkSize ? { label: first.label, size: undefined, body: this.#joined(file, first) } : first;
    return file.compression ? gunzipped(stored) : stored;
  }

  /** Reads the rest of an archive, whose manifest may come last. Call it before committing what was uploaded. */
  async verify(): Promise<void> {
    const manifest = await this.#container.finish();
    await this.#verifyDescriptor(manifest);
    for (const { href, label, digests } of this.#unverified.splice(0)) {
      const expected = checksumOf(manifest, href);
      if (!expected) continue;
      if (digests.size > 0) verifyChecksum(label, expected, digests);
      else await drain((await this.#openStored(href)).body);
    }
  }

  async #verifyDescriptor(manifest: Manifest | undefined): Promise<void> {
    const { name, label, bytes } = this.#container.descriptor;
    const expected = checksumOf(manifest, name);
    if (expected) await drain(digesting([bytes], [expected.algorithm], (got) => verifyChecksum(label, expected, got)));
  }

  async #openStored(href: string): Promise<Bytes> {
    const { label, size, body } = await this.#container.open(href);
    const manifest = await this.#container.manifestSoFar();
    const expected = checksumOf(manifest, href);
    // With no manifest yet the algorithm is unknown, and a download cannot be read again to find out.
    const algorithms = expected ? [expected.algorithm] : manifest || this.#container.rereadable ? [] : ALGORITHMS;
    const checked = digesting(this.#counted(body), algorithms, (digests) => {
      if (expected) verifyChecksum(label, expected, digests);
      else if (!manifest) this.#unverified.push({ href, label, digests });
    });
    return { label, size, body: checked };
  }

  async *#counted(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of body) {
      this.bytesRead += chunk.length;
      yield chunk;
    }
  }

  /** Every chunk but the last is full, so a short one ends the file whatever size was declared. */
  async *#joined({ href, size, chunkSize = 0 }: FileReference, first: Bytes): AsyncGenerator<Uint8Array> {
    let total = 0;
    let part: Bytes | undefined = first;
    for (let count = 1; part; count++) {
      for await (const chunk of part.body) {
        total += chunk.length;
        yield chunk;
      }
      if (total === size) return;
      const promised = size !== undefined && size > count * chunkSize;
      if (!promised && total < count * chunkSize) return;
      const next = this.#openStored(chunkName(href, count));
      part = await (promised ? next : next.catch(ifMissing));
    }
  }
}
