// Expressions that work on the incumbent's state, which has "", 0, false or empty for what is not set.
import { expect, test } from "vitest";
import { block, clone, disk, nic, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, workspace } from "../support/terraform.ts";

const OUTPUTS = `
locals {
  vm    = vsphere_virtual_machine.web
  group = vsphere_distributed_port_group.web
}
output "whole" { value = local.vm }
output "used" {
  value = [
    "/DC0/vm/\${local.vm.folder}", "notes: \${local.vm.annotation}", length(local.vm.tags), length(local.vm.extra_config),
    local.vm.sata_controller_count + 1, local.vm.efi_secure_boot_enabled ? "on" : "off",
    "vlan-\${local.group.vlan_id}", local.group.allow_promiscuous ? "on" : "off", "about: \${local.group.description}",
    local.vm.datastore_cluster_id == null,
  ]
}
`;
const USED = ["/DC0/vm/", "notes: ", 0, 0, 1, "off", "vlan-0", "off", "about: ", true];

test.concurrent.for(clis)("they hold after a create, an import, and stored nulls, under %s", async (cli, context) => {
  const sandbox = await startSandbox();
  context.onTestFinished(() => sandbox.stop());
  const [uuid] = JSON.parse(await sandbox.govc("object.collect", "-json", "/DC0/network/DVS0", "uuid"));
  const configuration = (...lines) =>
    vmBlock("web", [clone(), disk("disk0", 0, 1), nic(0), ...lines]) +
    block(
      'resource "vsphere_distributed_port_group" "web"',
      'name = "web"',
      `distributed_virtual_switch_uuid = "${uuid.val}"`,
    ) +
    OUTPUTS;
  const tf = await workspace(sandbox, { cli });
  await tf.apply(configuration());
  expect(tf.outputs().used).toEqual(USED);

  const state = tf.stateFile();
  for (const { attributes } of state.resources.flatMap(({ instances }) => instances)) {
    for (const name of ["tags", "custom_attributes", "extra_config", "folder", "description"])
      if (name in attributes) attributes[name] = null;
  }
  tf.file("terraform.tfstate", JSON.stringify(state));
  tf.write(configuration("tags = []", "custom_attributes = {}"));
  expect(await tf.run("plan", "-detailed-exitcode", "-refresh=false")).toMatchObject({ code: 0 });
  await tf.expectSettled();

  const adopter = await workspace(sandbox, { cli });
  const imports = [
    block("import", "to = vsphere_virtual_machine.web", 'id = "/DC0/vm/web"'),
    block("import", "to = vsphere_distributed_port_group.web", 'id = "/DC0/network/web"'),
  ];
  await adopter.apply([...imports, configuration()].join("\n"));
  expect(adopter.outputs().used).toEqual(USED);
});
