import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { distrust, secureContextFor, type Trust } from "./trust.ts";

const CONNECT_LIMIT_MS = 10_000;

export type Digest = "sha1" | "sha256";

/** The thumbprint of a server's certificate. It throws unless that very certificate is trusted. */
export async function trustedThumbprint(url: URL, trust: Trust, digest: Digest): Promise<string> {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const socket = connect({
    host,
    port: Number(url.port || 443),
    servername: isIP(host) ? "" : host,
    secureContext: trust.unverified ? undefined : secureContextFor(trust),
    rejectUnauthorized: false,
  });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(CONNECT_LIMIT_MS) });
    const refusal = distrust(socket, url.host, trust);
    if (refusal) throw refusal;
    return socket.getPeerCertificate()[digest === "sha1" ? "fingerprint" : "fingerprint256"];
  } finally {
    socket.destroy();
  }
}
