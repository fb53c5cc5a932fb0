/** The authorities in Windows' certificate store and in macOS's keychains. */
import { X509Certificate } from "node:crypto";
import tls from "node:tls";

/** Windows' store of intermediates holds "Root Agency", whose key of 512 bits is public knowledge. */
const FEWEST_RSA_BITS = 1024;

let authorities: string[] | undefined;

export function storedAuthorities(): string[] {
  if (!["win32", "darwin"].includes(process.platform)) return [];
  // Node has this from 22.15.
  const { getCACertificates } = tls as { getCACertificates?: (type: "system") => string[] };
  const read = (): string[] => getCACertificates?.("system") ?? [];
  authorities ??= process.platform === "win32" ? rooted(read()) : read();
  return authorities;
}

/**
 * The roots, and what they vouch for. Windows also keeps intermediates that it has merely seen, and to us every
 * listed certificate is an authority by itself.
 */
export function rooted(pems: string[]): string[] {
  const certificates = pems.flatMap((pem) => {
    try {
      const certificate = new X509Certificate(pem);
      const bits = certificate.publicKey.asymmetricKeyDetails?.modulusLength ?? FEWEST_RSA_BITS;
      return bits >= FEWEST_RSA_BITS ? [certificate] : [];
    } catch {
      // A store may hold kinds of key that no TLS server uses.
      return [];
    }
  });
  const trusted = new Set(certificates.filter(({ subject, issuer }) => subject === issuer));
  // The loop also visits what it adds.
  for (const authority of trusted) {
    for (const other of certificates) {
      if (!trusted.has(other) && other.checkIssued(authority) && other.verify(authority.publicKey)) trusted.add(other);
    }
  }
  return [...trusted].map(String);
}
