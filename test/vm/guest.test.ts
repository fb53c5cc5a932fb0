import { expect } from "vitest";
import { block, clone, nic, stories } from "../support/machines.ts";
import { address, behave, isGuest, linux, linuxOptions } from "./guest-configs.ts";

const windows = (...lines) => [nic(0), block("clone", "template_uuid = local.windows", block("customize", ...lines))];
const domainMember = (password) =>
  block(
    "windows_options",
    'computer_name = "member"',
    `admin_password = "${password}"`,
    'join_domain = "corp.example.test"\ndomain_admin_user = "joiner"\ndomain_admin_password = "j0in<&>"',
    'run_once_command_list = ["cmd /c echo <one> & echo two"]',
  );
const [RECORD, RECUSTOMIZE, REPLACE] = ["warn", "recustomize", "replace"].map(
  (value) => `on_customize_change = "${value}"`,
);
const NOT_APPLIED = /^The guest customization of VM .* is not applied/;
const FOUR = ["192.0.2.4", "198.51.100.4", "203.0.113.4", "10.0.0.4"];

async function setup(sandbox) {
  await sandbox.govc(..."vm.create -on=false -g windows2019srv_64Guest -disk 1GB windows".split(" "));
  return { windows: (await sandbox.vm("windows")).config.uuid };
}

stories(
  "guests",
  { setup },
  {
    warned: [
      { vm: linux("one", "192.0.2.11"), check: isGuest("one", "192.0.2.11") },
      {
        it: "records an edit, and warns that the guest is unchanged",
        vm: [...linux("two", "192.0.2.12"), RECORD],
        warns: [NOT_APPLIED],
        check: isGuest("one", "192.0.2.11"),
      },
      {
        it: "applies that edit later, on request",
        vm: [...linux("two", "192.0.2.12"), RECUSTOMIZE],
        restarts: /clone\[0\]\.customize/,
        check: isGuest("two", "192.0.2.12"),
      },
      { it: "takes a new timeout as no edit", vm: [...linux("two", "192.0.2.12", "timeout = 20"), RECUSTOMIZE] },
    ],
    replaced: [
      { vm: [...linux("one", "192.0.2.21"), REPLACE] },
      {
        it: "is rebuilt for an edit",
        vm: [...linux("two", "192.0.2.22"), REPLACE],
        replaced: true,
        check: isGuest("two", "192.0.2.22"),
      },
      { it: "can go back to warning", vm: [...linux("three", "192.0.2.23"), RECORD], warns: [NOT_APPLIED] },
      {
        it: "is not rebuilt for a change of policy alone",
        vm: [...linux("three", "192.0.2.23"), REPLACE],
        check: isGuest("two", "192.0.2.22"),
      },
    ],
    retried: [
      { vm: [...linux("one", "192.0.2.31"), RECUSTOMIZE] },
      {
        it: "reports a customization that fails, and plans it again",
        before: behave("retried", { customization: "fail" }),
        vm: [...linux("two", "192.0.2.32"), RECUSTOMIZE],
        restarts: /customize/,
        fails: /Guest customization failed: .*network properties/,
        check: ({ replan }) => expect(replan).toMatch(/reboot_required += false -> true/),
      },
      {
        it: "then succeeds",
        before: behave("retried", {}),
        restarts: /customize/,
        check: isGuest("two", "192.0.2.32"),
      },
    ],
    failed: [
      {
        it: "stays in state, tainted, when its first customization fails",
        before: behave("failed", { customization: "fail" }),
        vm: linux("one", "192.0.2.41"),
        fails: /Guest customization failed/,
        check: ({ replan, state, moid }) =>
          expect([replan, state.moid]).toEqual([expect.stringContaining("is tainted"), moid]),
      },
      { it: "can be destroyed", vm: null, check: ({ moid }) => expect(moid).toBeUndefined() },
    ],
    four_cards: [
      {
        it: "binds each address to its card's MAC address",
        vm: [
          nic(0),
          nic(1),
          nic(2),
          nic(0),
          clone(block("customize", linuxOptions("four"), ...FOUR.map(address), 'ipv4_gateway = "203.0.113.1"')),
        ],
        check({ guest, macs, sent, state }) {
          expect(macs.map((mac) => guest.net.find((it) => it.macAddress === mac).ipAddress[0])).toEqual(FOUR);
          for (const mac of macs) expect(sent("CustomizeVM_Task")[0]).toContain(`<macAddress>${mac}</macAddress>`);
          expect(state.default_ip_address).toBe("203.0.113.4");
        },
      },
      {
        it: "loses cards and their entries in place",
        vm: [nic(0), clone(block("customize", linuxOptions("four"), address(FOUR[0]))), RECORD],
        warns: [NOT_APPLIED],
        check: ({ macs, previous }) => expect(macs).toEqual([previous.macs[0]]),
      },
    ],
    ipv6: [
      {
        it: "gets a static IPv6 address and a link-local gateway",
        vm: [
          nic(0),
          nic(1),
          'ignored_guest_ips = ["198.18.0.0/15"]',
          clone(
            block(
              "customize",
              linuxOptions("six"),
              block("network_interface", 'ipv6_address = "2001:db8::6"', "ipv6_netmask = 64"),
              'ipv6_gateway = "fe80::1"',
            ),
          ),
        ],
        check: ({ state }) => expect(state.default_ip_address).toBe("2001:db8::6"),
      },
    ],
    member: [
      {
        it: "joins a Windows domain",
        vm: windows(domainMember("first secret")),
        check({ guest, sent }) {
          expect(guest.hostName).toBe("member");
          expect(sent("CustomizeVM_Task")[0]).toMatch(
            /first secret.*echo &lt;one&gt; &amp; echo two.*corp\.example\.test.*j0in&lt;&amp;&gt;/,
          );
        },
      },
      {
        it: "survives a new password",
        vm: windows(domainMember("second secret")),
        warns: [NOT_APPLIED],
        check: ({ output }) => expect(output).not.toContain("secret"),
      },
    ],
    answer_file: [
      {
        vm: windows('windows_sysprep_text = "<unattend/>"'),
        check: ({ sent, guest }) =>
          expect([sent("CustomizeVM_Task")[0], guest.customizationInfo.customizationStatus]).toEqual([
            expect.stringContaining("&lt;unattend/&gt;"),
            "TOOLSDEPLOYPKG_SUCCEEDED",
          ]),
      },
    ],
  },
);
