import { once } from "node:events";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { bool, string } from "../../schema/attributes.ts";
import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import { secureContextFor } from "../../vsphere/net/trust.ts";
import { dataSource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";

const TIMEOUT_MS = 30_000;

export const thumbprintLookup = dataSource({
  type: "vsphere_host_thumbprint",
  doc: "Fetches a host's certificate, directly and without logging in. Its id is the certificate's SHA-1 thumbprint.",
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
    const host = address.replace(/^\[(.*)]$/, "$1");
    const socket = connect({
      host,
      port: Number(port),
      ...(!isIP(host) && { servername: host }),
      secureContext: secureContextFor({}),
      // The verdict is given below, with the thumbprint. Nothing is sent over the connection.
      rejectUnauthorized: false,
    });
    socket.setTimeout(TIMEOUT_MS, () => socket.destroy(new Error(`${address} did not answer on port ${port}.`)));
    try {
      await blaming("address", once(socket, "secureConnect", { signal }));
      const { fingerprint } = socket.getPeerCertificate();
      if (insecure || socket.authorized) return { id: fingerprint };
      const remedy = "Set SSL_CERT_FILE to its authority's certificate, or set insecure = true";
      throw new ArgumentError(
        "address",
        `its certificate ${fingerprint} is not trusted (${socket.authorizationError}). ${remedy}.`,
      );
    } finally {
      socket.destroy();
    }
  },
});
