import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../tools/bundle.ts";
import { cleanEnvironment } from "../../tools/environment.ts";
import { scratchDirectory, start } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";

/** The developer's own HOLDFAST_LAB_* never reach the suite. */
function runSuite(sandbox, settings) {
  const inherited = Object.entries(cleanEnvironment()).filter(([name]) => !name.startsWith("HOLDFAST_LAB_"));
  const own = Object.entries(settings).map(([name, value]) => [`HOLDFAST_LAB_${name.toUpperCase()}`, value]);
  const env = { ...Object.fromEntries([...inherited, ...own]), ...sandbox.env, TMPDIR: scratchDirectory() };
  return start(process.execPath, ["--import", "tsx", "tools/lab/main.ts"], { cwd: ROOT, env }).done;
}

test("the lab suite needs its variables, passes, and leaves the server as it found it", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const { server, user, password, certificatePath: ca_certificate } = sandbox;
  const places = { datacenter: "DC0", cluster: "DC0_C0", datastore: "LocalDS_0", network: "DC0_DVPG0" };
  const settings = { server, user, password, ca_certificate, ...places, template: "template" };
  const estate = async () => ({
    objects: (await sandbox.govc("find", "/")).split("\n").sort(),
    files: await sandbox.files("LocalDS_0"),
    versions: await Promise.all((await sandbox.vms()).map(async (vm) => (await sandbox.vm(vm)).config.changeVersion)),
  });
  const before = await estate();

  await sandbox.resetRequests();
  const refused = await runSuite(sandbox, { ...settings, server: "", template: "" });
  expect(refused).toMatchObject({ code: 1, stdout: "" });
  expect(refused.stderr).toContain("set HOLDFAST_LAB_SERVER, HOLDFAST_LAB_TEMPLATE.");
  expect(await sandbox.requests()).toEqual([]);

  const { code, output } = await runSuite(sandbox, settings);
  expect(code, output).toBe(0);
  expect(output.match(/^ok /gm)).toHaveLength(8);
  expect(await estate()).toEqual(before);
}, 480_000);
