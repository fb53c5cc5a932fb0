import { expect } from "vitest";
import { block, clone, nic, stories } from "../support/machines.ts";
import { address, behave, isGuest, linux, linuxOptions, WARN } from "./guest-configs.ts";

stories(
  "guests that are never ready",
  {},
  {
    // The shortest limit is a minute, so these four wait out the same one.
    silent: [
      {
        it: "fails with what was seen, and the ways out",
        before: behave("silent", { address: false }),
        vm: [nic(0), "wait_for_guest_net_timeout = 1"],
        fails: /wait_for_guest_net_timeout: .*Tools are running.* no address.*on_guest_timeout/,
        check: ({ replan }) => expect(replan).toContain("is tainted"),
      },
      { it: "can be destroyed", vm: null },
    ],
    spared: [
      {
        it: "is kept untainted on request",
        before: behave("spared", { tools: false }),
        vm: [nic(0), "wait_for_guest_ip_timeout = 1", WARN],
        warns: [/^The guest of "spared" is not ready: .*Tools are not running/],
      },
    ],
    hung: [
      {
        it: "says how far its customization got",
        before: behave("hung", { customization: "hang" }),
        vm: [...linux("one", "192.0.2.51", "timeout = 1"), WARN],
        warns: [/is not ready: Customization started in the guest but did not end.*adapters are disconnected/],
      },
    ],
    unrouted: [
      {
        it: "falls back to an address with no route",
        vm: [
          nic(0),
          "wait_for_guest_net_timeout = 1",
          clone(block("customize", linuxOptions("one"), address("192.0.2.61"))),
        ],
        warns: [/reports no default route/],
        check: isGuest("one", "192.0.2.61"),
      },
    ],
  },
);
