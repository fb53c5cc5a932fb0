// Either provider continues from what the other stored.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { leavingAdvice } from "../../src/cli/uninstall/leaving-advice.ts";
import { writeOva } from "../support/appliance.ts";
import { cases } from "../support/incumbent.ts";
import { block, disk, nic, vmBlock } from "../support/machines.ts";
import { scratchDirectory } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, workspace } from "../support/terraform.ts";
import { prepareCase } from "../switching/case-runner.ts";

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
    const theirs = await workspace(sandbox, { cli, mirror: incumbentMirror(), prelude: false });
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
  const sandbox = await startSandbox();
  context.onTestFinished(() => sandbox.stop());
  const ours = await workspace(sandbox);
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
      block("vapp", 'properties = { hostname = "a", secret = "b", internal = "c" }', "allow_hidden_properties = true"),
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

test.concurrent("after that advice it replaces nothing that Holdfast has edited in place", async (context) => {
  const sandbox = await startSandbox();
  context.onTestFinished(() => sandbox.stop());
  const ours = await workspace(sandbox, { prelude: false });
  await writeOva(ours.dir);
  const [{ datacenter, datastore }, { uuid }] = [await sandbox.ids(), (await sandbox.vm("DC0_H0_VM0")).config];
  for (const path of ["/emea", "/DC0/network/core"]) await sandbox.govc("folder.create", path);
  const ova = JSON.stringify(join(ours.dir, "appliance.ova"));
  const inLibrary = "library_id = vsphere_content_library.content_library.id";
  /** What stays, what is there only at first, and what takes its place. */
  const edits = {
    virtual_machine_snapshot: [
      `virtual_machine_uuid = "${uuid}"\nsnapshot_name = "s"\nmemory = false\nquiesce = false`,
      'description = "a"\nconsolidate = false\nremove_children = true',
      'description = "b"',
    ],
    virtual_disk: [
      'datacenter = "DC0"\ndatastore = "LocalDS_0"\nvmdk_path = "data/a.vmdk"\nsize = 1',
      'type = "eagerZeroedThick"\ncreate_directories = true',
      'type = "lazy"\nadapter_type = "ide"',
    ],
    content_library: [
      `storage_backing = ["${datastore}"]`,
      'name = "a"\ndescription = "a"',
      'name = "b"\npublication {\npublished = true\n}',
    ],
    content_library_item: [
      `${inLibrary}\ntype = "ova"`,
      `name = "a"\ndescription = "a"\nfile_url = ${ova}`,
      'name = "b"',
    ],
    datacenter: ["", 'name = "a"', 'name = "b"\nfolder = "emea"'],
    distributed_virtual_switch: [`name = "moved"\ndatacenter_id = "${datacenter}"`, "", 'folder = "core"'],
  };
  const configuration = (step, advised = (_, body) => body) =>
    Object.entries(edits)
      .map(
        ([name, parts]) =>
          `resource "vsphere_${name}" "${name}" {\n${advised(name, `${parts[0]}\n${parts[step]}`)}\n}\n`,
      )
      .join("");
  await ours.apply(configuration(1));
  expect((await ours.apply(configuration(2))).output).toContain("0 added, 6 changed, 0 destroyed");

  const advice = leavingAdvice(ours.stateFile());
  const advised = (name, body) => {
    const [, edit, argument] = new RegExp(`\\.${name}: ((\\w+) .*)`).exec(advice) ?? [];
    return edit ? `${body.replace(new RegExp(`^${argument} = .*`, "m"), "")}\n${edit}` : body;
  };
  const theirs = await workspace(sandbox, { mirror: incumbentMirror(), prelude: false });
  handOver(ours, theirs);
  const replaced = async (hcl) => {
    const { errors, changes } = await theirs.plan(hcl);
    expect(errors).toEqual([]);
    return Object.keys(changes).filter((address) => String(changes[address].actions) !== "update");
  };
  expect(await replaced(configuration(2))).toHaveLength(3);
  expect(await replaced(configuration(2, advised))).toEqual([]);
});
