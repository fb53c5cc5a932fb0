import { expect } from "vitest";
import { block, clone, nic } from "../support/machines.ts";

export const address = (ip) => block("network_interface", `ipv4_address = "${ip}"`, "ipv4_netmask = 24");

export const linuxOptions = (name) => block("linux_options", `host_name = "${name}"`, 'domain = "example.test"');

export const linux = (name, ip, ...lines) => [
  nic(0),
  clone(block("customize", linuxOptions(name), address(ip), 'ipv4_gateway = "192.0.2.1"', ...lines)),
];

export const isGuest =
  (hostName, ipAddress) =>
  ({ guest, state }) => {
    expect(guest).toMatchObject({ hostName, ipAddress });
    expect(state.default_ip_address).toBe(ipAddress);
  };

export const behave = (name, behaviour) => (sandbox) => sandbox.setGuest(name, behaviour);

export const WARN = 'on_guest_timeout = "warn"';
