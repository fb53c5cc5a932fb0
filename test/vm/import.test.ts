import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { block, clone, disk, inspect, nic, vmBlock } from "../support/machines.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, workspace } from "../support/terraform.ts";

const importing = (name, id) => `${block("import", `to = vsphere_virtual_machine.${name}`, `id = "${id}"`)}\n`;

/** A running VM that someone made by hand, with little that matches the provider's defaults. */
async function handMade(sandbox, name) {
  const govc = (line) => sandbox.govc(...line.split(" "));
  await govc(
    `vm.create -on=false -folder /DC0/vm/apps -g rhel9_64Guest -c 4 -m 4096 -firmware efi -disk 2GB -disk.controller lsilogic-sas -net.adapter e1000e ${name}`,
  );
  await govc(`vm.disk.create -vm ${name} -name ${name}/data -size 3GB -thick -mode independent_persistent`);
  await govc(`vm.network.add -vm ${name} -net DC0_DVPG1 -net.address 00:50:56:01:02:${name.length}0`);
  await govc(`device.cdrom.add -vm ${name}`);
  await govc(`vm.change -vm ${name} -cpu-hot-add-enabled=true -annotation notes -e guestinfo.role=db`);
  await govc(`tags.attach backup /DC0/vm/apps/${name}`);
  await govc(`vm.power -on ${name}`);
  return inspect(sandbox, name);
}

async function estate({ onTestFinished }, cli) {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  await sandbox.govc("folder.create", "/DC0/vm/apps");
  await sandbox.govc("tags.category.create", "-m", "policy");
  await sandbox.govc("tags.create", "-c", "policy", "backup");
  return { sandbox, tf: await workspace(sandbox, { cli }) };
}

test.concurrent.for(clis)(
  "a VM imports by path, UUID or id, and its generated configuration plans empty, under %s",
  async (cli, context) => {
    const { sandbox, tf } = await estate(context, cli);
    const [, second, third] = [
      await handMade(sandbox, "a"),
      await handMade(sandbox, "bb"),
      await handMade(sandbox, "ccc"),
    ];
    const imports =
      importing("path", "/DC0/vm/apps/a") + importing("uuid", second.config.uuid) + importing("moid", third.moid);
    const generating = await tf.plan(imports, "-generate-config-out=generated.tf");
    expect(generating.errors).toEqual([]);
    expect(Object.values(generating.changes).map(({ actions }) => actions)).toEqual([["no-op"], ["no-op"], ["no-op"]]);
    expect(readFileSync(join(tf.dir, "generated.tf"), "utf8")).toMatch(/scsi_type += "lsilogic-sas"/);

    await sandbox.resetRequests();
    const { warnings } = await tf.apply();
    expect(warnings).toEqual([]);
    expect((await sandbox.requests()).filter(({ method }) => method.endsWith("_Task"))).toEqual([]);
    expect(tf.state("vsphere_virtual_machine.moid")).toMatchObject({
      name: "ccc",
      folder: "apps",
      disk: [{ size: 2 }, { size: 3 }],
    });
    await tf.expectSettled();
  },
);

test.concurrent("a configuration of the user's own destroys, detaches and restarts nothing", async (context) => {
  const { sandbox, tf } = await estate(context);
  await writeOva(tf.dir);
  const configurations = {
    // Its labels are the ones that the import gives, but the other way round.
    a: (found) => [
      disk(found.disks[1].deviceInfo.label, 0, 2),
      disk(found.disks[0].deviceInfo.label, 1, 3),
      nic(0),
      nic(1),
    ],
    bb: () => [
      disk("os", 0, 2, "thin_provisioned = false"),
      nic(1),
      'replace_trigger = "v1"',
      'extra_config = { "guestinfo.role" = "db" }',
      clone(block("customize", block("linux_options", 'host_name = "bb"', 'domain = "example.test"'))),
    ],
    ccc: () => [block("ovf_deploy", 'local_ovf_path = "appliance.ova"'), "num_cpus = 4"],
  };
  const before = {};
  let hcl = "";
  for (const [name, lines] of Object.entries(configurations)) {
    before[name] = await handMade(sandbox, name);
    hcl +=
      importing(name, before[name].moid) +
      vmBlock(name, ["allow_restart = false", 'on_customize_change = "replace"', ...lines(before[name])]);
  }
  const expectUntouched = async () => {
    for (const [name, was] of Object.entries(before)) {
      const now = await inspect(sandbox, name);
      expect(now.config.hardware, name).toEqual(was.config.hardware);
      expect([now.moid, now.parent, now.config.cpuHotAddEnabled], name).toEqual([was.moid, was.parent, true]);
      expect(await sandbox.powerHistory(name), name).toEqual(["powerOn"]);
    }
    expect((await sandbox.govc("tags.attached.ls", "backup")).trim().split("\n")).toHaveLength(3);
  };

  const { warnings } = await tf.apply(hcl);
  expect(warnings.join()).toMatch(/No longer managing disk .* of VM "bb"/);
  expect(warnings.join()).not.toMatch(/Deleting|restart|replaced/);
  await expectUntouched();
  await tf.expectSettled();

  // A later edit must not undo what the first one left alone.
  await tf.apply(hcl.replaceAll("allow_restart", 'annotation = "edited"\nallow_restart'));
  await expectUntouched();
  await tf.expectSettled();

  await tf.destroy();
  expect((await sandbox.files("LocalDS_0")).filter((path) => /^(a|bb|ccc)\/[^-]*vmdk$/.test(path))).toEqual([
    "bb/data.vmdk",
  ]);
});

test.concurrent("what cannot be imported says why", async (context) => {
  const { tf } = await estate(context);
  const names = { typo: "/DC0/vm/DC0_H0_VM" };
  const { errors } = await tf.plan(
    Object.entries(names)
      .map(([name, id]) => importing(name, id) + vmBlock(name, []))
      .join(""),
  );
  expect(errors.sort()).toEqual([expect.stringContaining("DC0_H0_VM0")]);
});
