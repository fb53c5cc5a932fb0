import { isIPv6 } from "node:net";
import { bool, string } from "../../schema/attributes.ts";
import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import { inspectCertificate } from "../../vsphere/net/thumbprint.ts";
import { dataSource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";

const TIMEOUT_MS = 30_000;

export const thumbprintLookup = dataSource({
  type: "vsphere_host_thumbprint",
  doc: "Fetches a host's certificate without logging in: directly, or through a SOCKS5 proxy. Its id is the certificate's SHA-1 thumbprint.",
  fields: {
    address: string({ doc: "The host's name or IP address.", required: true, check: notBlank }),
    port: string({
      doc: "Its HTTPS port.",
      default: "443",
      check: (port) =>
        /^[1-9]\d*$/.test(port) && Number(port) < 65536 ? undefined : `must be from 1 to 65535, not "${port}"`,
    }),
    insecure: bool({
      doc: "Whether to accept a certificate that this machine's authorities do not vouch for.",
      default: false,
    }),
  },
  async read({ address, port, insecure }, { signal }) {
    const url = URL.parse(`https://${isIPv6(address) ? `[${address}]` : address}:${port}`);
    if (url?.pathname !== "/" || url.username)
      throw new ArgumentError("address", "must be a host name or an IP address.");
    const inspection = inspectCertificate(url, { trust: {}, timeoutMs: TIMEOUT_MS, signal }, (socket) => {
      const { fingerprint } = socket.getPeerCertificate();
      if (insecure || socket.authorized) return { id: fingerprint };
      const remedy = "Set SSL_CERT_FILE to its authority's certificate, or set insecure = true";
      throw new Error(`its certificate ${fingerprint} is not trusted (${socket.authorizationError}). ${remedy}.`);
    });
    return blaming("address", inspection);
  },
});
