export const TAR_BLOCK = 512;

/**
 * Feeds an archive to the parser, which is stricter than tar(1): it refuses a last block that is not padded, and
 * whatever follows the end-of-archive mark, such as a signature.
 */
export class TarFeed {
  /** Bytes that the archive really had, so far. */
  length = 0;
  failure: unknown;
  #nextHeader = 0;
  /** The parser reads ahead, so the next header may already have gone by. */
  #recent: { end: number; chunk: Uint8Array }[] = [];

  /** Call with each member that the parser finds. */
  expectHeaderAfter(offset: number, size: number): void {
    this.#nextHeader = offset + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;
  }

  /** Whether a block of zeros stands where the next header would. */
  get hasEnded(): boolean {
    const pieces = this.#recent.map(({ end, chunk }) => {
      const at = this.#nextHeader - (end - chunk.length);
      return chunk.subarray(Math.max(at, 0), Math.max(at + TAR_BLOCK, 0));
    });
    const block = Buffer.concat(pieces);
    return block.length === TAR_BLOCK && block.every((byte) => byte === 0);
  }

  async *blocks(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of body) {
        // The rest is still read, since a download or a gzip stream is checked at its end.
        if (this.hasEnded) continue;
        this.length += chunk.length;
        this.#recent = [...this.#recent, { end: this.length, chunk }].filter(({ end }) => end > this.#nextHeader);
        yield chunk;
      }
    } catch (error) {
      this.failure = error;
      throw error;
    }
    if (this.length % TAR_BLOCK > 0) yield Buffer.alloc(TAR_BLOCK - (this.length % TAR_BLOCK));
  }
}
