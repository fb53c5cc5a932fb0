import { isIP, isIPv4 } from "node:net";

export function dnsLabel(name: string): string | undefined {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name)) return undefined;
  return `must be up to 63 lower-case letters, digits and inner hyphens, not ${JSON.stringify(name)}`;
}

export function ipv4(address: string): string | undefined {
  return isIPv4(address) ? undefined : `must be an IPv4 address such as 192.0.2.1, not ${JSON.stringify(address)}`;
}

export function addressWithPrefix(text: string): string | undefined {
  const [, address = "", prefix] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  if (isIP(address) && Number(prefix) <= (isIPv4(address) ? 32 : 128)) return undefined;
  return `must be an address and a prefix such as 192.0.2.1/24, not ${JSON.stringify(text)}`;
}
