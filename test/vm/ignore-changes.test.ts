// The habits of public configurations, which only a real CLI can show.
import { expect } from "vitest";
import { block, clone, disk, nic, stories } from "../support/machines.ts";
import { clis } from "../support/terraform.ts";

const ignoring = (what) => block("lifecycle", `ignore_changes = ${what}`);
const HOT = ["cpu_hot_add_enabled = true", "enable_logging = true", "boot_delay = 5", 'extra_config = { a = "1" }'];
const DEVICES = [disk("os", 0, 1), disk("data", 1, 2, "keep_on_remove = true"), nic(0, 'adapter_type = "e1000e"')];
const unchanged = ({ config, previous }) => expect(config).toEqual(previous.config);

for (const cli of clis) {
  stories(
    `ignore_changes under ${cli}`,
    { cli },
    {
      all: [
        { vm: [clone(), ...HOT, ...DEVICES, ignoring("all")] },
        {
          it: "is left alone",
          vm: [clone(), "memory = 64", disk("os", 0, 5), nic(1), ignoring("all")],
          check: unchanged,
        },
      ],
      some: [
        { vm: [clone(), ...HOT, ...DEVICES, 'annotation = "ours"'] },
        {
          it: "changes only what is not ignored",
          before: (sandbox) => sandbox.govc("vm.change", "-vm", "some", "-annotation", "theirs", "-e", "a=2"),
          vm: [
            block("clone", 'template_uuid = "42000000-0000-0000-0000-000000000000"'),
            ...HOT,
            ...['annotation = ""', "cpu_limit = 1000", disk("other", 0, 5), nic(1)],
            ignoring("[annotation, clone, disk, extra_config, network_interface, vapp[0].properties]"),
          ],
          check({ config, extra, previous }) {
            expect([config.annotation, extra.a, config.cpuAllocation.limit]).toEqual(["theirs", "2", 1000]);
            expect(config.hardware).toEqual(previous.config.hardware);
          },
        },
      ],
    },
  );
}
