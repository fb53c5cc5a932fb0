/** The IP settings of a VMkernel adapter. A version without a block, and IPv6 addresses that others add, are left alone. */
import { isIPv6 } from "node:net";
import { block, bool, string, stringList } from "../../../schema/attributes.ts";
import { changedArguments } from "../../../schema/compare.ts";
import type { Report } from "../../../schema/diagnostics.ts";
import type { Draft, Observed, Values } from "../../../schema/fields.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { ipAddress } from "../checks.ts";

/** The one spelling of an IPv6 address, with or without a prefix length. */
function canonical(text: string): string {
  return text.replace(/^[^/]+/, (address) =>
    isIPv6(address) ? (URL.parse(`http://[${address}]`)?.hostname.slice(1, -1) ?? address) : address,
  );
}

function checkPrefixed(addresses: string[]): string | undefined {
  const wrong = addresses.find((text) => {
    const [, address = "", length] = /^(.*)\/(\d+)$/.exec(text) ?? [];
    return !isIPv6(address) || Number(length) > 128;
  });
  return wrong === undefined ? undefined : `must look like "2001:db8::1/64", not ${JSON.stringify(wrong)}`;
}

export const addressFields = {
  ipv4: block({
    doc: "Its IPv4 settings.",
    max: 1,
    fields: {
      dhcp: bool({ doc: "Whether it gets its address by DHCP." }),
      ip: string({ doc: "Its static address.", check: ipAddress(4), needs: ["netmask"] }),
      netmask: string({ doc: "The subnet mask of `ip`.", check: ipAddress(4), needs: ["ip"] }),
      gw: string({ doc: "A gateway for `ip`, in place of the TCP/IP stack's.", check: ipAddress(4) }),
    },
  }),
  ipv6: block({
    doc: "Its IPv6 settings.",
    max: 1,
    fields: {
      dhcp: bool({ doc: "Whether it gets addresses by DHCPv6." }),
      autoconfig: bool({ doc: "Whether it gets addresses from router advertisements." }),
      addresses: stringList({
        doc: "Its static addresses, each with its prefix length. Those that others add are left alone.",
        check: checkPrefixed,
        same: (a, b) => String(a.map(canonical).sort()) === String(b.map(canonical).sort()),
      }),
      gw: string({
        doc: "A gateway in place of the TCP/IP stack's.",
        check: ipAddress(6),
        same: (a, b) => canonical(a) === canonical(b),
      }),
    },
  }),
};

type Fields = typeof addressFields;
type Addresses = Values<Fields>;
type Spec = vim.HostVirtualNicSpec;

export function validateAddresses({ ipv4 }: Draft<Fields>, report: Report): void {
  const [settings] = isKnown(ipv4) ? ipv4 : [];
  if (settings?.dhcp !== true) return;
  for (const name of (["ip", "netmask", "gw"] as const).filter((each) => settings[each])) {
    report.warn(`ipv4.${name} has no effect`, "The adapter uses DHCP. Remove one of the two.", ["ipv4", 0, name]);
  }
}

function staticAddresses(live: Spec | undefined): string[] {
  return (live?.ip?.ipV6Config?.ipV6Address ?? [])
    .filter(({ origin }) => origin === "manual")
    .map(({ ipAddress, prefixLength }) => canonical(`${ipAddress}/${prefixLength}`));
}

/** The blocks that are stored, as the server has them. Without `stored`, those that are in use. */
export function readAddresses(live: Spec, stored?: Addresses): Observed<Fields> {
  const { dhcp = false, ipAddress: ip = "", subnetMask: netmask = "", ipV6Config: six } = live.ip ?? {};
  const { defaultGateway = "", ipV6DefaultGateway = "" } = live.ipRouteSpec?.ipRouteConfig ?? {};
  const isStatic = !dhcp && ip !== "" && ip !== "0.0.0.0";
  const ipv4 = dhcp ? { dhcp } : { dhcp, ip: isStatic ? ip : "", netmask: isStatic ? netmask : "", gw: defaultGateway };
  const present = staticAddresses(live);
  const addresses = stored
    ? (stored.ipv6[0]?.addresses ?? []).filter((own) => present.includes(canonical(own)))
    : present;
  const ipv6 = {
    dhcp: six?.dhcpV6Enabled ?? false,
    autoconfig: six?.autoConfigurationEnabled ?? false,
    addresses,
    gw: ipV6DefaultGateway,
  };
  const hasFour = stored ? stored.ipv4.length > 0 : dhcp || isStatic;
  const hasSix = stored ? stored.ipv6.length > 0 : ipv6.dhcp || ipv6.autoconfig || addresses.length > 0;
  return { ipv4: hasFour ? [ipv4] : [], ipv6: hasSix ? [ipv6] : [] };
}

/** The IP settings and gateways to send, if any changed. Both versions share them, so the unchanged one is repeated. */
export function addressChanges(it: Addresses, prior?: Addresses, live?: Spec): Pick<Spec, "ip" | "ipRouteSpec"> {
  const changed = changedArguments(addressFields, it, prior, live && prior && readAddresses(live, union(it, prior)));
  if (changed.length === 0) return {};
  const [[four], [six]] = [it.ipv4, it.ipv6];
  const { defaultGateway, ipV6DefaultGateway } = live?.ipRouteSpec?.ipRouteConfig ?? {};
  const isStatic = !four?.dhcp;
  const gateways = {
    defaultGateway: changed.includes("ipv4") ? (isStatic && four?.gw) || undefined : defaultGateway,
    ipV6DefaultGateway: changed.includes("ipv6") ? six?.gw || undefined : ipV6DefaultGateway,
  };
  const stated = isStatic
    ? { dhcp: false, ipAddress: four?.ip ?? (live && ""), subnetMask: four?.netmask ?? (live && "") }
    : { dhcp: true };
  const ipV6Config = changed.includes("ipv6") && (six || prior) ? ipv6Changes(it, prior, live) : undefined;
  const hasNewGateway =
    gateways.defaultGateway !== defaultGateway || gateways.ipV6DefaultGateway !== ipV6DefaultGateway;
  return {
    ip: { ...(changed.includes("ipv4") ? stated : presentIPv4(live)), ipV6Config },
    ipRouteSpec: hasNewGateway ? { ipRouteConfig: gateways } : undefined,
  };
}

/** Without a leased address, which is not a setting. */
export function presentIPv4(live: Spec | undefined): vim.HostIpConfig {
  const { dhcp = false, ipAddress, subnetMask } = live?.ip ?? {};
  return dhcp ? { dhcp } : { dhcp, ipAddress, subnetMask };
}

/** The stored blocks and IPv6 addresses that are also wanted. */
export function declaredPart(stored: Addresses, { ipv4, ipv6: [six] }: Addresses): Addresses {
  const isWanted = (address: string): boolean => six?.addresses?.map(canonical).includes(canonical(address)) ?? false;
  return {
    ipv4: ipv4.length > 0 ? stored.ipv4 : [],
    ipv6: six ? stored.ipv6.map((old) => ({ ...old, addresses: old.addresses?.filter(isWanted) ?? null })) : [],
  };
}

/** What is ours while a change is under way. */
function union(it: Addresses, prior: Addresses): Addresses {
  const sixes = [...it.ipv6, ...prior.ipv6];
  const addresses = [...new Set(sixes.flatMap((six) => six.addresses ?? []).map(canonical))];
  return { ipv4: [...it.ipv4, ...prior.ipv4], ipv6: sixes.map((six) => ({ ...six, addresses })) };
}

function ipv6Changes(it: Addresses, prior?: Addresses, live?: Spec): vim.HostIpConfigIpV6AddressConfiguration {
  const listed = (values?: Addresses): string[] => values?.ipv6[0]?.addresses?.map(canonical) ?? [];
  const [wanted, present] = [listed(it), staticAddresses(live)];
  const edit = (operation: string, text: string): vim.HostIpConfigIpV6Address => {
    const [ipAddress = "", length] = text.split("/");
    return { ipAddress, prefixLength: Number(length), origin: "manual", operation };
  };
  return {
    dhcpV6Enabled: it.ipv6[0]?.dhcp ?? false,
    autoConfigurationEnabled: it.ipv6[0]?.autoconfig ?? false,
    ipV6Address: [
      ...listed(prior)
        .filter((old) => present.includes(old) && !wanted.includes(old))
        .map((old) => edit("remove", old)),
      ...wanted.filter((address) => !present.includes(address)).map((address) => edit("add", address)),
    ],
  };
}
