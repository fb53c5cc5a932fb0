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
    vsphere_resource_pool.web.cpu_shares >= 0, vsphere_distributed_virtual_switch.web.allow_promiscuous ? "on" : "off",
  ]
}
`;
const USED = ["/DC0/vm/", "notes: ", 0, 0, 1, "off", "vlan-0", "off", "about: ", true, true, "off"];

test.concurrent.for(clis)("they hold after a create, an import, and stored nulls, under %s", async (cli, context) => {
  const sandbox = await startSandbox();
  context.onTestFinished(() => sandbox.stop());
  const [uuid] = JSON.parse(await sandbox.govc("object.collect", "-json", "/DC0/network/DVS0", "uuid"));
  const { pool, cluster } = await sandbox.ids();
  const named = (type, ...lines) => `${block(`resource "vsphere_${type}" "web"`, `name = "web-${type}"`, ...lines)}\n`;
  const datacenter = "datacenter_id = local.sandbox.datacenter";
  const unimported = (hosts = "", ...labels) =>
    named("compute_cluster_host_group", `compute_cluster_id = "${cluster}"`, hosts) +
    block('resource "vsphere_folder" "web"', 'path = "team"', 'type = "vm"', datacenter, ...labels);
  const configuration = (...lines) =>
    named("resource_pool", `parent_resource_pool_id = "${pool}"`) +
    named("distributed_virtual_switch", datacenter) +
    vmBlock("web", [clone(), disk("disk0", 0, 1), nic(0), ...lines]) +
    block(
      'resource "vsphere_distributed_port_group" "web"',
      'name = "web"',
      `distributed_virtual_switch_uuid = "${uuid.val}"`,
    ) +
    OUTPUTS;
  const tf = await workspace(sandbox, { cli });
  await tf.apply(configuration() + unimported());
  expect(tf.outputs().used).toEqual(USED);

  const state = tf.stateFile();
  for (const { attributes } of state.resources.flatMap(({ instances }) => instances)) {
    for (const name of ["tags", "custom_attributes", "extra_config", "folder", "description", "host_system_ids"])
      if (name in attributes) attributes[name] = null;
  }
  tf.file("terraform.tfstate", JSON.stringify(state));
  const labels = ["tags = []", "custom_attributes = {}"];
  tf.write(configuration(...labels, "extra_config = {}") + unimported("host_system_ids = []", ...labels));
  expect(await tf.run("plan", "-detailed-exitcode", "-refresh=false")).toMatchObject({ code: 0 });
  await tf.expectSettled();

  const adopter = await workspace(sandbox, { cli });
  const imports = [
    block("import", "to = vsphere_virtual_machine.web", 'id = "/DC0/vm/web"'),
    block("import", "to = vsphere_distributed_port_group.web", 'id = "/DC0/network/web"'),
    block("import", "to = vsphere_resource_pool.web", 'id = "/DC0/host/DC0_C0/Resources/web-resource_pool"'),
    block(
      "import",
      "to = vsphere_distributed_virtual_switch.web",
      'id = "/DC0/network/web-distributed_virtual_switch"',
    ),
  ];
  await adopter.apply([...imports, configuration()].join("\n"));
  expect(adopter.outputs().used).toEqual(USED);
});
