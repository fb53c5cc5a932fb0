import { isIP, isIPv4 } from "node:net";
import type * as vim from "../generated/vim.ts";
import { inSubnet } from "./subnet.ts";

export const GUEST_PATHS = ["guest.ipAddress", "guest.ipStack", "guest.net", "guest.toolsRunningStatus"] as const;

/** What VMware Tools reports. */
export interface Guest {
  "guest.ipAddress"?: string | undefined;
  "guest.ipStack"?: vim.GuestStackInfo[] | undefined;
  "guest.net"?: vim.GuestNicInfo[] | undefined;
  "guest.toolsRunningStatus"?: string | undefined;
}

/** Link-local, loopback and multicast addresses reach no one. */
const USELESS = ["169.254.0.0/16", "127.0.0.0/8", "224.0.0.0/4", "0.0.0.0/32", "fe80::/10", "::1/128", "ff00::/8"];

export function isAddressOrRange(text: string): boolean {
  const [address = "", length = "0", ...rest] = text.split("/");
  return (
    isIP(address) > 0 && rest.length === 0 && /^\d+$/.test(length) && Number(length) <= (isIPv4(address) ? 32 : 128)
  );
}

export function isUsable(address: string | undefined, ignored: readonly string[]): address is string {
  if (!address || !isIP(address)) return false;
  return ![...USELESS, ...ignored].some((range) => {
    const [network = "", length] = range.split("/");
    return inSubnet(address, network, Number(length ?? (isIPv4(network) ? 32 : 128)));
  });
}

/** Card by card, IPv4 before IPv6. The guest's own interfaces, such as bridges, come last. */
export function addressesOf(guest: Guest): { ipAddress: string; prefixLength: number }[] {
  const rank = ({ deviceConfigId }: vim.GuestNicInfo): number =>
    deviceConfigId < 0 ? Number.MAX_SAFE_INTEGER : deviceConfigId;
  return (guest["guest.net"] ?? [])
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((nic) => (nic.ipConfig?.ipAddress ?? []).toSorted((a, b) => isIP(a.ipAddress) - isIP(b.ipAddress)))
    .filter(({ ipAddress }) => isIP(ipAddress));
}

export function addressesOfCard(guest: Guest, key: number): string[] {
  const own = guest["guest.net"]?.filter(({ deviceConfigId }) => deviceConfigId === key);
  return addressesOf({ "guest.net": own }).map(({ ipAddress }) => ipAddress);
}

export function defaultGatewaysOf(guest: Guest): string[] {
  const routes = (guest["guest.ipStack"] ?? []).flatMap((stack) => stack.ipRouteConfig?.ipRoute ?? []);
  const defaults = routes.filter(({ network }) => network === "0.0.0.0" || network === "::");
  return defaults.flatMap(({ gateway }) => (gateway.ipAddress && isIP(gateway.ipAddress) ? [gateway.ipAddress] : []));
}

/** The first usable address in the subnet of a default gateway, IPv4 if there is one. The incumbent heeds only the last gateway. */
export function routableAddressOf(guest: Guest, ignored: readonly string[]): string | undefined {
  const usable = addressesOf(guest).filter(({ ipAddress }) => isUsable(ipAddress, ignored));
  const gateways = defaultGatewaysOf(guest).toReversed();
  const routable = [
    ...gateways.flatMap((gateway) => usable.filter((it) => inSubnet(gateway, it.ipAddress, it.prefixLength))),
    // An IPv6 router is usually known by its link-local address.
    ...(gateways.some((it) => inSubnet(it, "fe80::", 10)) ? usable.filter((it) => !isIPv4(it.ipAddress)) : []),
  ].map(({ ipAddress }) => ipAddress);
  return routable.find(isIPv4) ?? routable[0];
}

export function observeAddresses(
  guest: Guest,
  ignored: readonly string[],
): { guest_ip_addresses: string[]; default_ip_address: string | undefined } {
  const reported = addressesOf(guest).map(({ ipAddress }) => ipAddress);
  const fallback = guest["guest.ipAddress"];
  const addresses = reported.length === 0 && fallback ? [fallback] : reported;
  // With no address the stored one stays, so that stopping a VM does not ripple through what depends on it.
  const preferred = routableAddressOf(guest, ignored) ?? addresses.find((address) => isUsable(address, ignored));
  return { guest_ip_addresses: addresses, default_ip_address: preferred };
}
