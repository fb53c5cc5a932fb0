import { Readable } from "node:stream";
import type { Download } from "../../ovf/index.ts";
import { type Client, HttpError, transfer } from "../../vsphere/index.ts";

interface DownloadTrust {
  /** Lends the provider's `ca_certificate` and `allow_unverified_ssl`, and never its login. */
  vc?: Client | undefined;
  /** Overrides the provider's `allow_unverified_ssl`. */
  allowUnverifiedTls?: boolean | undefined;
}

/** Fetches appliances and images from web servers. It knows no credentials but those in the URL itself. */
export function httpDownload({ vc, allowUnverifiedTls }: DownloadTrust): Download {
  const trust = allowUnverifiedTls === undefined ? {} : { unverified: allowUnverifiedTls };
  return async (url, signal) => {
    // The reader times a stall itself, since only it knows when it is waiting.
    const options = { ...trust, signal, timeoutMs: 0 };
    try {
      const { status, headers, body } = await (vc ? vc.transfer(url.href, options) : transfer(url.href, options));
      const length = headers["content-length"];
      return { status, size: length === undefined ? undefined : Number(length), body };
    } catch (error) {
      if (error instanceof HttpError) return { status: error.status, size: undefined, body: Readable.from([]) };
      throw error;
    }
  };
}
