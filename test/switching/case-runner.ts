import { cpSync, existsSync } from "node:fs";
import { expect } from "vitest";
import { writeOva } from "../support/appliance.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, instancesOf, workspace } from "../support/terraform.ts";
import { FURTHER_PRIVILEGES } from "./further-privileges.ts";
import { asIncumbentState, stateDifferences } from "./state-formats.ts";

/** The cases that `npm test` runs. */
export const QUICK_CASES = [
  "vm-clone",
  "vm-customize-linux",
  "vm-many-disks",
  "ovf-deploy-vapp",
  "distributed-port-group",
  "tags",
];

/** Starts a sandbox and a workspace as the case needs them. With `grant`, the user has just that. The caller stops the sandbox. */
export async function prepareCase({ esx, files, setup, steps }, { cli, launch, mirror, grant, ...options } = {}) {
  const started = await startSandbox({ esx, ...options });
  const sandbox = grant ? started.asUser("operator") : started;
  await sandbox.grant?.(grant);
  const tf = await workspace(sandbox, { cli, launch, mirror, prelude: false });
  if (!esx) tf.declareLookups();
  if (existsSync(files)) cpSync(files, tf.dir, { recursive: true });
  const texts = [...setup.flat(), ...steps.map(({ hcl }) => hcl)];
  if (texts.some((text) => text.includes("appliance.ova"))) await writeOva(tf.dir);
  for (const args of setup) await sandbox.govc(...args, { cwd: tf.dir });
  return { sandbox, tf };
}

/** Expects no changes when the same configuration meets the incumbent's state instead of ours. */
async function expectSwitchable(sandbox, tf, resources, names) {
  const state = JSON.stringify(asIncumbentState(resources, tf.stateFile()));
  for (const cli of names) {
    const switched = await workspace(sandbox, { cli, launch: false, prelude: false });
    cpSync(tf.dir, switched.dir, { recursive: true, filter: (path) => !/\/(\.terraform|cli\.tfrc)/.test(path) });
    switched.file(
      "terraform.tfstate",
      cli === "tofu" ? state.replaceAll("registry.terraform.io", "registry.opentofu.org") : state,
    );
    await switched.expectSettled();
  }
}

/** Applies each step, expects it to settle, to store what the incumbent stored and to accept that instead, and destroys everything. */
export async function runCase(recorded, options) {
  // A role that is enough for the incumbent is enough for us, bar what is listed. Plain vcsim has no roles.
  const further = FURTHER_PRIVILEGES[recorded.name] ?? [];
  const grant = recorded.privileges && !options?.plain && { privileges: [...recorded.privileges, ...further] };
  const { sandbox, tf } = await prepareCase(recorded, { ...options, grant });
  try {
    const vmsBefore = await sandbox.vms();
    const differences = [];
    for (const { number, hcl, resources } of recorded.steps) {
      await tf.apply(hcl);
      await tf.expectSettled();
      differences.push(...stateDifferences(resources ?? [], tf.stateFile()).map((text) => `step ${number}: ${text}`));
      if (resources && tf.cli === "terraform")
        await expectSwitchable(sandbox, tf, resources, number === recorded.steps.length ? clis : [tf.cli]);
    }
    await tf.destroy();
    expect(instancesOf(tf.stateFile())).toEqual({});
    expect(await sandbox.vms()).toEqual(vmsBefore);
    expect(differences).toEqual([]);
  } finally {
    await sandbox.stop();
  }
}
