import { isIP } from "node:net";

export const DISCOVERY_PROTOCOLS = ["cdp", "lldp"] as const;
export const DISCOVERY_OPERATIONS = ["none", "listen", "advertise", "both"] as const;
export const TEAMING_POLICIES = [
  "loadbalance_ip",
  "loadbalance_srcmac",
  "loadbalance_srcid",
  "failover_explicit",
] as const;

/** Checks for an IP address of one version, or of either. */
export function ipAddress(version?: 4 | 6): (text: string) => string | undefined {
  return (text) =>
    (version ? isIP(text) === version : isIP(text))
      ? undefined
      : `must be an IP${version ? `v${version}` : ""} address, not ${JSON.stringify(text)}`;
}

export function noRepeats(names: readonly string[]): string | undefined {
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  return repeated === undefined ? undefined : `lists ${JSON.stringify(repeated)} twice`;
}
