import { once } from "node:events";
import { isIP } from "node:net";
import { connect, type TLSSocket } from "node:tls";
import { bareHost, proxyFor, unreachable } from "./proxy.ts";
import { isSocks, socksTunnel } from "./socks.ts";
import { distrust, secureContextFor, type Trust } from "./trust.ts";

const CONNECT_LIMIT_MS = 10_000;

export type Digest = "sha1" | "sha256";

export interface Inspection {
  trust: Trust;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

/**
 * Shows `judge` a finished handshake, trusted or not, and hangs up without sending anything. An HTTP proxy is passed
 * by, since one that inspects traffic would show a certificate of its own.
 */
export async function inspectCertificate<Verdict>(
  url: URL,
  { trust, timeoutMs, signal }: Inspection,
  judge: (socket: TLSSocket) => Verdict,
): Promise<Verdict> {
  const [host, port, proxy] = [bareHost(url), Number(url.port || 443), proxyFor(url)];
  const secureContext = trust.unverified ? undefined : secureContextFor(trust);
  const tunnel =
    proxy && isSocks(proxy)
      ? await socksTunnel(proxy, url, timeoutMs).catch((error) => Promise.reject(unreachable(url, proxy, error)))
      : undefined;
  const servername = isIP(host) ? "" : host;
  const socket = connect({ host, port, servername, socket: tunnel, secureContext, rejectUnauthorized: false });
  socket.setTimeout(timeoutMs, () => socket.destroy(new Error(`${host} did not answer on port ${port}.`)));
  try {
    await once(socket, "secureConnect", { signal });
    return judge(socket);
  } finally {
    socket.destroy();
  }
}

/** The thumbprint of a server's certificate. It throws unless that very certificate is trusted. */
export function trustedThumbprint(url: URL, trust: Trust, digest: Digest): Promise<string> {
  return inspectCertificate(url, { trust, timeoutMs: CONNECT_LIMIT_MS }, (socket) => {
    const refusal = distrust(socket, url.host, trust);
    if (refusal) throw refusal;
    return socket.getPeerCertificate()[digest === "sha1" ? "fingerprint" : "fingerprint256"];
  });
}
