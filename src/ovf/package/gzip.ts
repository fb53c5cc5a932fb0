import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { OvfError, reason } from "../error.ts";
import type { Bytes } from "./bytes.ts";

/** By the magic number of RFC 1952. */
export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

export function gunzipped({ label, body }: Bytes): Bytes {
  async function* read(): AsyncGenerator<Uint8Array> {
    try {
      yield* pipeline(Readable.from(body, { objectMode: false }), createGunzip({ chunkSize: 2 ** 18 }), () => {});
    } catch (error) {
      throw error instanceof OvfError ? error : new OvfError(`Cannot decompress ${label}: ${reason(error)}.`);
    }
  }
  return { label, size: undefined, body: read() };
}
