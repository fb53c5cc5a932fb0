import { Readable } from "node:stream";
import type { Download } from "../../ovf/index.ts";
import { HttpError, transfer } from "../../vsphere/index.ts";

/** Fetches appliances and images from web servers. It knows no credentials but those in the URL itself. */
export function httpDownload({ allowUnverifiedTls }: { allowUnverifiedTls: boolean }): Download {
  return async (url, signal) => {
    try {
      // The reader times a stall itself, since only it knows when it is waiting.
      const { status, headers, body } = await transfer(url.href, {
        unverified: allowUnverifiedTls,
        signal,
        timeoutMs: 0,
      });
      // An abort while nobody reads must not crash the process; a reader still gets the error.
      body.on("error", () => {});
      const length = headers["content-length"];
      return { status, size: length === undefined ? undefined : Number(length), body };
    } catch (error) {
      if (error instanceof HttpError) return { status: error.status, size: undefined, body: Readable.from([]) };
      throw error;
    }
  };
}
