import { expect, test } from "vitest";
import { observeAddresses } from "./addresses.ts";

/** Each card is its device key and its addresses, all with a prefix of 24 bits. */
function guest(cards, ...gateways) {
  const ipRoute = gateways.map((ipAddress) => ({
    network: ipAddress.includes(":") ? "::" : "0.0.0.0",
    gateway: { ipAddress },
  }));
  return {
    "guest.net": cards.map(([deviceConfigId, ...addresses]) => ({
      deviceConfigId,
      ipConfig: { ipAddress: addresses.map((ipAddress) => ({ ipAddress, prefixLength: 24 })) },
    })),
    "guest.ipStack": [{ ipRouteConfig: { ipRoute } }],
  };
}

test.each([
  [
    "the one in the gateway's subnet",
    guest(
      [
        [4000, "10.0.0.5"],
        [4001, "192.0.2.5"],
      ],
      "192.0.2.1",
    ),
    [],
    "192.0.2.5",
  ],
  [
    "that of the last gateway",
    guest(
      [
        [4000, "10.0.0.5"],
        [4001, "192.0.2.5"],
      ],
      "10.0.0.1",
      "192.0.2.1",
    ),
    [],
    "192.0.2.5",
  ],
  ["IPv4 before IPv6", guest([[4000, "2001:db8::5", "192.0.2.5"]], "fe80::1", "192.0.2.1"), [], "192.0.2.5"],
  [
    "a card's before a bridge's",
    guest([
      [-1, "172.17.0.1"],
      [4000, "10.0.0.5"],
    ]),
    [],
    "10.0.0.5",
  ],
  ["not an ignored one", guest([[4000, "192.0.2.5", "10.0.0.5"]], "192.0.2.1"), ["192.0.2.0/24"], "10.0.0.5"],
  ["never a link-local one", guest([[4000, "169.254.1.1", "fe80::5"]], "fe80::1"), [], undefined],
  ["the only one that old Tools report", { "guest.ipAddress": "192.0.2.5" }, [], "192.0.2.5"],
])("the default address is %s", (_, reported, ignored, expected) => {
  expect(observeAddresses(reported, ignored).default_ip_address).toBe(expected);
});
