import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { leavingAdvice } from "../../src/cli/uninstall/leaving-advice.ts";
import { writeOva } from "../support/appliance.ts";
import { cases } from "../support/incumbent.ts";
import { block, clone, disk, fillPod, inspect, nic, vmBlock } from "../support/machines.ts";
import { scratchDirectory } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, instancesOf, PLATFORM, workspace } from "../support/terraform.ts";
import { prepareCase } from "./case-runner.ts";

async function setUp({ onTestFinished }) {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  return { sandbox, tf: await workspace(sandbox) };
}

function storeState(tf, instances) {
  const provider = 'provider["registry.terraform.io/vmware/vsphere"]';
  const resources = Object.entries(instances).map(([address, instance]) => {
    const [type, name] = address.split(".");
    return { mode: "managed", type, name, provider, instances: [instance] };
  });
  tf.file(
    "terraform.tfstate",
    JSON.stringify({ version: 4, terraform_version: "1.0.0", serial: 1, lineage: "old", resources }),
  );
}

test.concurrent("the incumbent's older schema versions open without harm", async (context) => {
  const { sandbox, tf } = await setUp(context);
  await sandbox.govc("folder.create", "/DC0/vm/old");
  const found = {};
  for (const name of ["v1", "v2"]) {
    await sandbox.govc("vm.clone", "-vm", "template", name);
    found[name] = await inspect(sandbox, name);
  }
  const flat = (version, attributes) => ({ schema_version: version, attributes_flat: attributes });
  storeState(tf, {
    "vsphere_folder.old": flat(0, { id: "DC0/old", datacenter: "DC0", path: "old" }),
    "vsphere_virtual_machine.v1": flat(1, {
      id: "v1",
      name: "v1",
      uuid: found.v1.config.uuid,
      vcpu: "1",
      "disk.#": "1",
      "disk.3419.template": "template",
    }),
    "vsphere_virtual_machine.v2": flat(2, {
      ...{ id: found.v2.config.uuid, name: "v2", "extra_config.%": "1", "extra_config.guestinfo.gone": "x" },
      ...{
        "disk.#": "1",
        "disk.0.name": "v2.vmdk",
        "disk.0.size": "1",
        "disk.0.unit_number": "0",
        "disk.0.thin_provisioned": "true",
      },
      ...{ "network_interface.#": "1", "network_interface.0.key": String(found.v2.cards[0].key) },
    }),
  });
  const folder = block(
    'resource "vsphere_folder" "old"',
    'path = "old"',
    'type = "vm"',
    "datacenter_id = data.vsphere_datacenter.dc.id",
  );
  const { warnings } = await tf.apply(
    `${folder}\n${vmBlock("v1", [disk("os", 0, 1), nic(0)])}${vmBlock("v2", [disk("v2.vmdk", 0, 1), nic(0)])}`,
  );

  expect(warnings).toEqual([]);
  expect(tf.state("vsphere_folder.old").id).toMatch(/^group-/);
  for (const [name, was] of Object.entries(found)) {
    expect((await inspect(sandbox, name)).config.hardware).toEqual(was.config.hardware);
    expect(tf.state(`vsphere_virtual_machine.${name}`)).toMatchObject({
      moid: was.moid,
      disk: [{ uuid: was.disks[0].uuid }],
    });
  }
  await tf.expectSettled();
});

test.concurrent("what the incumbent stored of other people's things is dropped or released, never removed", async (context) => {
  const { sandbox, tf } = await setUp(context);
  const hcl = vmBlock("node", [clone(), disk("disk0", 0, 1), nic(0)]);
  await tf.apply(hcl);
  await sandbox.govc("vm.disk.create", "-vm", "node", "-name", "node/volume", "-size", "1GB");
  await sandbox.govc("tags.category.create", "jobs");
  const tag = (await sandbox.govc("tags.create", "-c", "jobs", "nightly")).trim();
  await sandbox.govc("tags.attach", "nightly", "/DC0/vm/node");
  const { disks } = await inspect(sandbox, "node");
  const attributes = tf.state("vsphere_virtual_machine.node");
  const orphan = {
    ...attributes.disk[0],
    label: "orphaned_disk_0",
    uuid: disks[1].uuid,
    unit_number: 1,
    keep_on_remove: true,
  };
  storeState(tf, {
    "vsphere_virtual_machine.node": {
      schema_version: 3,
      attributes: { ...attributes, disk: [...attributes.disk, orphan], tags: [tag] },
    },
  });

  await tf.apply(hcl);
  expect(tf.state("vsphere_virtual_machine.node").disk).toHaveLength(1);
  expect((await inspect(sandbox, "node")).disks).toHaveLength(2);
  expect(await sandbox.govc("tags.attached.ls", "nightly")).toContain(attributes.moid);
  await tf.destroy();
  expect(await sandbox.files("LocalDS_0")).toContain("node/volume.vmdk");
});

/** Each folder holds a configuration and the state that a release with that state format stored for it. */
const STATES = join(import.meta.dirname, "../states");

test.concurrent.for(readdirSync(STATES))(
  "a configuration and state of format %s keep working",
  async (format, context) => {
    const { sandbox, tf } = await setUp(context);
    const read = (name) => readFileSync(join(STATES, format, name), "utf8");
    await writeOva(tf.dir);
    await sandbox.addHostDevices();
    await sandbox.control("addSharedDisk", "naa.1");
    await fillPod(sandbox);
    await sandbox.govc("tags.category.create", "environment");
    const tag = (await sandbox.govc("tags.create", "-c", "environment", "prod")).trim();
    // The sandbox hands out the same ids in every run, so this makes the very objects that the stored state names.
    await tf.apply(read("main.tf"), "-parallelism=1");
    // Only a tag's id is random.
    const stored = JSON.parse(read("state.json").replace(/urn:vmomi:InventoryServiceTag:[\w-]+:GLOBAL/g, tag));
    tf.file("terraform.tfstate", JSON.stringify(stored));

    await tf.expectSettled();
    await tf.apply(undefined, "-refresh-only");
    const opened = instancesOf(tf.stateFile());
    for (const [address, { attributes, private: notes }] of Object.entries(instancesOf(stored))) {
      const { change_version: _, ...lasting } = attributes;
      expect(opened[address].attributes, address).toMatchObject(lasting);
      expect(JSON.parse(atob(opened[address].private)), address).toMatchObject(JSON.parse(atob(notes)));
    }
  },
);

// These need a build of vmware/vsphere 2.16: INCUMBENT=path/to/binary npm test -- test/switching/state.test.ts
describe.runIf(process.env.INCUMBENT)("with the incumbent itself", () => {
  function incumbentMirror() {
    const mirror = scratchDirectory();
    for (const address of ADDRESSES) {
      const path = join(mirror, address, manifest.version, PLATFORM, "terraform-provider-vsphere");
      mkdirSync(dirname(path), { recursive: true });
      symlinkSync(resolve(process.env.INCUMBENT), path);
    }
    return mirror;
  }

  /** A workspace for the incumbent, and a way to hand the directory's contents from one to the other. */
  const handOver = (from, to) =>
    cpSync(from.dir, to.dir, { recursive: true, filter: (path) => !/\/(\.terraform|cli\.tfrc)/.test(path) });

  /** The arguments whose values a plan changes, or what else it does to a resource. A lost sensitive mark is none. */
  async function changedBy(tf) {
    const { errors, changes } = await tf.plan();
    expect(errors).toEqual([]);
    return Object.values(changes).flatMap(({ actions, before, after }) => {
      if (String(actions) !== "update") return actions.filter((action) => action !== "read");
      return Object.keys(after).filter((name) => !isDeepStrictEqual(before[name], after[name]));
    });
  }

  test.concurrent.for(cases.filter(({ steps }) => steps[0].resources?.some(({ mode }) => mode === "managed")))(
    "$name switches both ways",
    async (recorded, context) => {
      const cli = clis[cases.indexOf(recorded) % 2];
      const { sandbox, tf: ours } = await prepareCase(recorded, { cli });
      context.onTestFinished(() => sandbox.stop());
      const theirs = await workspace(sandbox, { cli, mirror: incumbentMirror() });
      handOver(ours, theirs);
      const [first, second] = recorded.steps;

      await theirs.apply(first.hcl, "-parallelism=1");
      const unsettled = await changedBy(theirs);
      handOver(theirs, ours);
      const neverWritten = /^(resource-pool|vapp-container)(-edit)?$/.test(recorded.name) ? ["custom_attributes"] : [];
      expect([...unsettled, ...neverWritten]).toEqual(expect.arrayContaining(await changedBy(ours)));

      await ours.apply(second?.hcl);
      handOver(ours, theirs);
      const misread = leavingAdvice(ours.stateFile()).includes("failback") ? ["failback"] : [];
      expect([...unsettled, ...misread]).toEqual(expect.arrayContaining(await changedBy(theirs)));
    },
  );

  test.concurrent("after the advice of `holdfast uninstall` it plans nothing", async (context) => {
    const { sandbox, tf: ours } = await setUp(context);
    await writeOva(ours.dir, { config: { firmware: "efi" } });
    await sandbox.govc(
      ..."vm.create -on=false -g rhel9_64Guest -c 4 -m 4096 -firmware efi -disk 2GB -disk.controller lsilogic-sas big".split(
        " ",
      ),
    );
    await sandbox.govc(..."vm.disk.create -vm big -name big/data -size 1GB -thick -eager".split(" "));
    const big = block("clone", `template_uuid = "${(await sandbox.vm("big")).config.uuid}"`);
    const appliance = block("ovf_deploy", 'local_ovf_path = "appliance.ova"', 'deployment_option = "large"');
    const vms = {
      cloned: [big, disk("os", 0, 2), disk("data", 1, 1), disk("far", 15, 1), nic(0), "allow_restart = false"],
      deployed: [
        appliance,
        block(
          "vapp",
          'properties = { hostname = "a", secret = "b", internal = "c" }',
          "allow_hidden_properties = true",
        ),
      ],
    };
    await ours.apply(
      Object.entries(vms)
        .map(([name, lines]) => vmBlock(name, lines))
        .join(""),
    );

    const sections = leavingAdvice(ours.stateFile()).split("\n\n");
    const advised = Object.entries(vms).map(([name, lines]) => {
      let hcl = vmBlock(name, lines);
      for (const edit of sections.find((section) => section.includes(`.${name}\n`)).match(/(?<=^ {4}).*/gm)) {
        const [, label, flags] = /^in disk (".*"): (.*)/.exec(edit) ?? [];
        if (label) hcl = hcl.replace(`label = ${label}`, `$&\n${flags.replace(", ", "\n")}`);
        else if (/[={]/.test(edit)) hcl = hcl.replace("{\n", `{\n${edit}\n`);
        else hcl = hcl.replace(new RegExp(`^${edit.split(".").at(-1)} = .*`, "m"), "");
      }
      return hcl;
    });
    const theirs = await workspace(sandbox, { mirror: incumbentMirror() });
    handOver(ours, theirs);
    theirs.write(advised.join(""));
    await theirs.expectSettled();
  });
});
