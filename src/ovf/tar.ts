import { posix } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract } from "tar-stream";
import { type Bytes, drain, truncated } from "./bytes.ts";
import { OvfError, reason } from "./error.ts";

export const TAR_BLOCK = 512;

export interface Member extends Bytes {
  readonly name: string;
  readonly size: number;
  /** Where its content starts in the archive. */
  readonly offset: number;
}

export function isTar(head: Buffer): boolean {
  return /^ustar(\0| {2}\0)/.test(head.toString("latin1", 257, 265));
}

/** The regular files of an archive. Each must be read to its end before the next is asked for. */
export async function* members(archive: Bytes): AsyncGenerator<Member> {
  const parser = extract();
  let sourceFailure: unknown;
  async function* source(): AsyncGenerator<Uint8Array> {
    try {
      yield* archive.body;
    } catch (error) {
      sourceFailure = error;
      throw error;
    }
  }
  // Every failure also reaches whoever reads the parser.
  pipeline(Readable.from(source(), { objectMode: false }), parser).catch(() => {});

  async function* content(entry: AsyncIterable<Uint8Array>, label: string, size: number): AsyncGenerator<Uint8Array> {
    let received = 0;
    try {
      for await (const chunk of entry) {
        received += chunk.length;
        yield chunk;
      }
    } catch {
      if (sourceFailure) throw new OvfError(`While reading ${label}: ${reason(sourceFailure)}`);
    }
    if (received < size) throw truncated(label, received, size);
  }

  try {
    for await (const entry of parser) {
      const { type, size = 0, byteOffset } = entry.header as typeof entry.header & { byteOffset: number };
      const name = posix.normalize(entry.header.name);
      const label = `${name} in ${archive.label}`;
      // Links are never followed. macOS adds a "._" companion to each file.
      if ((type !== "file" && type !== "contiguous-file") || posix.basename(name).startsWith("._")) await drain(entry);
      else
        yield { name, label, size, offset: byteOffset, body: content(entry as AsyncIterable<Uint8Array>, label, size) };
    }
  } catch (error) {
    throw (
      sourceFailure ??
      new OvfError(`${archive.label} is truncated or damaged (${reason(error)}). Download or copy it again.`)
    );
  } finally {
    parser.destroy();
  }
}
