// The main scenarios on a server that shares nothing with the provider or the sandbox.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DIST } from "../../tools/bundle.ts";
import { examplesOf, referencesOf } from "../../tools/reference/examples.ts";
import { testedAgainst } from "../../tools/reference/tested-against.ts";
import { writeOva } from "../support/appliance.ts";
import { block, disk, vmBlock } from "../support/machines.ts";
import { start } from "../support/processes.ts";
import { instancesOf, workspace } from "../support/terraform.ts";
import { startStockVcsim } from "./stock-vcsim.ts";

async function prepare({ onTestFinished }, cli) {
  const vcsim = await startStockVcsim();
  onTestFinished(() => vcsim.stop());
  const tf = await workspace(vcsim, { cli, prelude: false });
  return { vcsim, tf };
}

async function hardwareOf(vcsim, name) {
  const { config, runtime } = await vcsim.vm(name);
  const { device, numCPU } = config.hardware;
  return {
    uuid: config.uuid,
    power: runtime.powerState,
    cpus: numCPU,
    disks: device.flatMap(({ capacityInKB }) => (capacityInKB ? capacityInKB / 2 ** 20 : [])).sort(),
    networks: device.flatMap(({ backing }) => backing?.port?.portgroupKey ?? []),
  };
}

test.concurrent("a blank VM and a clone are made, edited in place and destroyed", async (context) => {
  const { vcsim, tf } = await prepare(context, "terraform");
  tf.declareLookups();
  const card = (n) => block("network_interface", `network_id = data.vsphere_network.net[${n}].id`);
  const sources = { blank: "", cloned: block("clone", "template_uuid = data.vsphere_virtual_machine.template.id") };
  const both = (...lines) =>
    Object.entries(sources)
      .map(([name, source]) =>
        vmBlock(name, [
          "resource_pool_id = data.vsphere_compute_cluster.cluster.resource_pool_id",
          "datastore_id = data.vsphere_datastore.ds.id",
          "wait_for_guest_net_timeout = 0",
          source,
          card(0),
          ...lines,
        ]),
      )
      .join("");
  const inventory = () => vcsim.govc("find", "/", "-type", "m");
  const observe = () => Promise.all(Object.keys(sources).map((name) => hardwareOf(vcsim, name)));
  const before = await inventory();

  expect((await tf.apply(both(disk("disk0", 0, 1)))).warnings).toEqual([]);
  const networks = [0, 1].map((n) => tf.state(`data.vsphere_network.net[${n}]`).id);
  const made = await observe();
  for (const vm of made) expect(vm).toMatchObject({ power: "poweredOn", disks: [1], networks: [networks[0]] });
  await tf.expectSettled();

  const { warnings } = await tf.apply(both("num_cpus = 2", card(1), disk("disk0", 0, 3), disk("disk1", 1, 2)));
  expect([...new Set(warnings)]).toEqual(made.map(() => expect.stringContaining("will restart")));
  expect(await observe()).toEqual(made.map((vm) => ({ ...vm, cpus: 2, disks: [2, 3], networks })));
  await tf.expectSettled();

  await tf.destroy();
  expect(await inventory()).toBe(before);
});

test.concurrent.for(["terraform", "tofu"])(
  "its own VMs are imported, and their generated configuration plans nothing, under %s",
  async (cli, context) => {
    const { vcsim, tf } = await prepare(context, cli);
    const command = [join(DIST, "holdfast.js"), "import", "/DC0/vm"];
    const { stdout: imports } = await start(process.execPath, command, { env: vcsim.env }).done;
    const { errors, changes } = await tf.plan(imports, "-generate-config-out=generated.tf");
    expect(errors).toEqual([]);
    expect(Object.values(changes).map(({ actions }) => actions)).toEqual(Array(5).fill(["no-op"]));
    expect(readFileSync(join(tf.dir, "generated.tf"), "utf8")).toMatch(/name += "DC0_H0_VM0"/);

    const before = await vcsim.vm("DC0_H0_VM0");
    expect((await tf.apply()).warnings).toEqual([]);
    await tf.expectSettled();
    expect((await vcsim.vm("DC0_H0_VM0")).config).toEqual(before.config);
  },
);

test.concurrent("the types that the reference credits to vcsim run on it", async (context) => {
  const { vcsim, tf } = await prepare(context, "terraform");
  tf.declareLookups();
  // The program always calls itself vCenter 6.5, which has none of these.
  const tooNew = /^vsphere_(zone|host_base_images|virtual_machine_class)$/;
  const all = examplesOf("resources", "data-sources").filter(({ type }) => !tooNew.test(type));
  const examples = new Set(
    all.filter((it) => it.name === `${it.type}.tf` && testedAgainst(it.kind, it.type) === "vcsim"),
  );
  for (const example of examples) for (const other of referencesOf(example, all)) examples.add(other);
  tf.file("examples.tf", [...examples].map(({ text }) => text).join("\n"));
  await writeOva(tf.dir);
  for (const name of ["ks.cfg", "install.iso"]) tf.file(name, name);
  // vcsim gives guests no address, and hosts no GPU.
  tf.file(
    "override.tf",
    `resource "vsphere_virtual_machine" "app" { wait_for_guest_net_timeout = 0 }
    data "vsphere_host_pci_device" "gpu" {
      vendor_id  = "8086"
      name_regex = "."
    }`,
  );
  const inventory = async () => (await vcsim.govc("find", "/")).split("\n").sort();
  const before = await inventory();
  expect((await tf.apply()).warnings).toEqual([]);
  expect(await inventory()).toContain("/DC0/vm/app01");
  await tf.expectSettled();
  await tf.destroy();
  expect(instancesOf(tf.stateFile())).toEqual({});
  expect(await inventory()).toEqual(before);
});
