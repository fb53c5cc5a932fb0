import { BOTH } from "../draft.ts";

function adapter(dice, index, windows) {
  const ipv4 = { ipv4_address: `10.${index}.0.10`, ipv4_netmask: dice.pick("netmask", [16, 24, 27]) };
  const ipv6 = { ipv6_address: `2001:db8:${index}::10`, ipv6_netmask: 64 };
  return {
    ...dice.pick("addresses", [{}, ipv4, ipv4, ipv4, ipv6, { ...ipv4, ...ipv6 }]),
    ...dice.some(
      { dns_domain: ["", "nic.example.test"], dns_server_list: [[], ["10.9.0.53", "10.9.0.54"]] },
      windows ? 0.5 : 0.15,
    ),
  };
}

function windowsOptions(dice, name) {
  const domain = { join_domain: "example.test", domain_admin_user: "joiner", domain_admin_password: "j<o>&in" };
  return {
    computer_name: name,
    ...dice.pick("membership", [{}, { workgroup: "WORK" }, domain, { ...domain, domain_ou: "OU=a b,DC=example" }]),
    ...dice.some({
      admin_password: ["", "p&ss<word>"],
      auto_logon: BOTH,
      auto_logon_count: [0, 1, 3],
      full_name: ["Zoë"],
      organization_name: ["R&D"],
      product_key: ["", "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE"],
      run_once_command_list: [[], ['cmd /c "echo a > b"', "shutdown /r"]],
      time_zone: [0, 4, 110],
    }),
  };
}

function linuxOptions(dice, name) {
  return {
    host_name: name,
    domain: "example.test",
    ...dice.some({ hw_clock_utc: BOTH, script_text: ["", "#!/bin/sh\necho <a> && b\n"], time_zone: ["Europe/Dublin"] }),
  };
}

/** The body of `clone.customize`, and of a stored specification's `spec`. */
export function customization(dice, name, cards, windows) {
  const identity = !windows
    ? { linux_options: [linuxOptions(dice, name)] }
    : dice.chance("answer file", 0.15)
      ? { windows_sysprep_text: "<unattend>a &amp; b</unattend>" }
      : { windows_options: [windowsOptions(dice, name)] };
  // The gateway may be on any card's subnet, or on none.
  const subnet = dice.pick("subnet", [0, 0, cards - 1, 7]);
  return {
    ...identity,
    network_interface: dice.list("adapters", [cards], (own, index) => adapter(own, index, windows)),
    ...dice.some({ ipv4_gateway: [`10.${subnet}.0.1`] }, 0.7),
    ...dice.some({
      ipv6_gateway: [`2001:db8:${subnet}::1`, "fe80::1"],
      dns_server_list: [[], ["10.9.0.1", "10.9.0.2"]],
      dns_suffix_list: [[], ["example.test", "corp.example.test"]],
    }),
  };
}
