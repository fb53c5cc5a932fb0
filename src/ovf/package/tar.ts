import { posix } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Extract, extract } from "tar-stream";
import { OvfError, reason } from "../error.ts";
import { type Bytes, drain, truncated } from "./bytes.ts";
import { TAR_BLOCK, TarFeed } from "./tar-feed.ts";

export interface Member extends Bytes {
  readonly name: string;
  readonly size: number;
  /** Where its content starts in the archive. */
  readonly offset: number;
}

/** The "unknown format" is V7, whose headers have a checksum and no magic number. */
function newParser(): Extract {
  // Its published types lack the option.
  return extract({ allowUnknownFormat: true } as Parameters<typeof extract>[0]);
}

/** Whether the parser takes the first block for a header. */
export function isTar(head: Buffer): Promise<boolean> {
  if (head.length < TAR_BLOCK || head[0] === 0) return Promise.resolve(false);
  const parser = newParser();
  return new Promise<boolean>((resolve) => {
    parser.on("error", () => resolve(false));
    parser.on("entry", (_, entry) => entry.on("error", () => {}));
    parser.write(head.subarray(0, TAR_BLOCK));
    // It refuses at once, but may say nothing of a header that it accepts.
    setImmediate(() => resolve(true));
  }).finally(() => parser.destroy());
}

/** The regular files of an archive. Each must be read to its end before the next is asked for. */
export async function* members(archive: Bytes): AsyncGenerator<Member> {
  const parser = newParser();
  const feed = new TarFeed();
  // Every failure also reaches whoever reads the parser.
  pipeline(Readable.from(feed.blocks(archive.body), { objectMode: false }), parser).catch(() => {});

  async function* content(
    entry: AsyncIterable<Uint8Array>,
    label: string,
    offset: number,
    size: number,
  ): AsyncGenerator<Uint8Array> {
    let received = 0;
    try {
      for await (const chunk of entry) {
        received += chunk.length;
        yield chunk;
      }
    } catch {
      if (feed.failure) throw new OvfError(`While reading ${label}: ${reason(feed.failure)}`);
    }
    // The feed's padding is not content.
    received = Math.min(received, feed.length - offset);
    if (received < size) throw truncated(label, received, size);
  }

  try {
    for await (const entry of parser) {
      const { type, size = 0, byteOffset } = entry.header as typeof entry.header & { byteOffset: number };
      feed.expectHeaderAfter(byteOffset, type === "directory" ? 0 : size);
      const name = posix.normalize(entry.header.name);
      const label = `${name} in ${archive.label}`;
      // Links are never followed. macOS adds a "._" companion to each file.
      if ((type !== "file" && type !== "contiguous-file") || posix.basename(name).startsWith("._")) await drain(entry);
      else
        yield {
          name,
          label,
          size,
          offset: byteOffset,
          body: content(entry as AsyncIterable<Uint8Array>, label, byteOffset, size),
        };
    }
  } catch (error) {
    if (feed.hasEnded && !feed.failure) return;
    throw (
      feed.failure ??
      new OvfError(`${archive.label} is truncated or damaged (${reason(error)}). Download or copy it again.`)
    );
  } finally {
    parser.destroy();
  }
}
