import type { Tables } from "../table.ts";

const WINDOWS = { type: "Windows", "spec.windows_options.workgroup": "home" };
const CARD = "spec.network_interface";
const IPV4 = { [`${CARD}.ipv4_address`]: "192.0.2.10", [`${CARD}.ipv4_netmask`]: 24 };
const IPV6 = { [`${CARD}.ipv6_address`]: "2001:db8::10", [`${CARD}.ipv6_netmask`]: 64 };
const LINUX = [{ host_name: "app", domain: "example.test" }];
const OPTIONS = { Linux: { "spec.linux_options": LINUX }, Windows: WINDOWS };
/** A specification needs one kind of options, so another takes the place of the one that is cleared. */
const orElse = (type) => (value) => (value ? {} : { type, ...OPTIONS[type] });

export const guest: Tables = {
  guest_os_customization: ({ sandbox }) => ({
    look: ({ name }) => sandbox.control("customizationSpec", name),
    base: OPTIONS.Linux,
    hints: {
      type: { along: (type) => OPTIONS[type] },
      "spec.linux_options": { along: orElse("Windows") },
      "spec.linux_options.time_zone": ["Europe/Dublin", "Asia/Tokyo"],
      "spec.windows_options spec.windows_sysprep_text": { with: { type: "Windows" }, along: orElse("Linux") },
      "*.computer_name": ["one", "two"],
      [CARD]: [{ dns_domain: "example.test" }],
      "*.dns_server_list": [["192.0.2.53"], ["192.0.2.54"]],
      "*.ipv4_address": { values: ["192.0.2.10", "192.0.2.11"], with: IPV4 },
      "*.ipv4_netmask": { values: [24, 25], with: IPV4 },
      "*.ipv4_gateway": { values: ["192.0.2.1", "192.0.2.2"], with: IPV4 },
      "*.ipv6_address": { values: ["2001:db8::10", "2001:db8::11"], with: IPV6 },
      "*.ipv6_netmask": { values: [48, 56], with: IPV6 },
      "*.ipv6_gateway": { values: ["2001:db8::1", "2001:db8::2"], with: IPV6 },
      "*.ipv6_only": { values: [false, true], with: IPV6, refuses: /needs vSphere 9.1/ },
    },
  }),
  async virtual_machine_snapshot(bench) {
    const vms = await bench.vms();
    const removal = (element) => ({
      async steers(it, config) {
        await it.reach(config);
        await it.reach(null);
        return bench.lastSent(new RegExp(`RemoveSnapshot_Task.*<${element}>(\\w+)`, "s"));
      },
    });
    return {
      look: async () => (await bench.objects(vms.map(({ moid }) => moid))).map(({ snapshot }) => snapshot),
      base: { memory: false, quiesce: false },
      hints: {
        virtual_machine_uuid: vms.map(({ id }) => id),
        memory: { request: /<memory>\w+/ },
        remove_children: removal("removeChildren"),
        consolidate: removal("consolidate"),
      },
    };
  },
};
