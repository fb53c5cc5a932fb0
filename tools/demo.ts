// `npm start`: takes examples/quickstart through its whole life in the sandbox, checking each step on the server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchSandbox, type SandboxProcess } from "../src/cli/sandbox-process.ts";
import { COMMAND_BUNDLE, ROOT } from "./bundle.ts";
import { cleanEnvironment } from "./environment.ts";
import { isOnPath, providePrograms } from "./programs.ts";

interface ServerVm {
  config: { instanceUuid: string; hardware: { device: object[] } };
  runtime: { powerState: string };
}

const GROWN = 'data_disks = [20]\nnetworks   = ["DC0_DVPG0", "DC0_DVPG1"]\n';

function heading(text: string): void {
  console.log(`\n=== ${text}\n`);
}

async function inspect(sandbox: SandboxProcess): Promise<Record<string, string | number>> {
  const { config, runtime } = await sandbox.control<ServerVm>("vm", "web");
  const count = (property: string): number => config.hardware.device.filter((device) => property in device).length;
  return {
    "instance UUID": config.instanceUuid,
    power: runtime.powerState,
    "power operations": (await sandbox.control<string[]>("powerHistory", "web")).length,
    disks: count("capacityInKB"),
    NICs: count("macAddress"),
  };
}

async function demonstrate(cli: string, sandbox: SandboxProcess, cwd: string): Promise<void> {
  // An empty CLI configuration, so that the user's own mirrors and overrides play no part.
  const settings = join(cwd, "empty.tfrc");
  writeFileSync(settings, "");
  const env = { ...cleanEnvironment(), ...sandbox.env, TF_CLI_CONFIG_FILE: settings, TF_IN_AUTOMATION: "1" };
  const run = async (command: string, ...args: string[]): Promise<void> => {
    const [code] = await once(spawn(command, args, { cwd, env, stdio: ["ignore", "inherit", "inherit"] }), "exit");
    assert.equal(code, 0, `${command} ${args.join(" ")} exited with ${code}.`);
  };
  copyFileSync(join(ROOT, "examples/quickstart/main.tf"), join(cwd, "main.tf"));

  heading("Install the provider");
  await run(process.execPath, COMMAND_BUNDLE, "install");
  await run(cli, "init");

  heading("Clone a VM");
  await run(cli, "apply", "-auto-approve");
  const before = await inspect(sandbox);

  heading("Add a disk and a NIC while it runs");
  writeFileSync(join(cwd, "terraform.tfvars"), GROWN);
  await run(cli, "apply", "-auto-approve");
  const after = await inspect(sandbox);

  heading("Plan again");
  await run(cli, "plan", "-detailed-exitcode");

  heading("Destroy it");
  await run(cli, "destroy", "-auto-approve");
  assert(!(await sandbox.control<string[]>("vms")).includes("web"), "The VM is still on the server.");

  heading("What the server saw");
  console.table({ before, after });
  assert.deepEqual(after, { ...before, power: "poweredOn", disks: 2, NICs: 2 });
  console.log("The same VM gained a disk and a NIC with no restart, the next plan was empty, and now it is gone.");
}

const directory = mkdtempSync(join(tmpdir(), "holdfast-demo-"));
try {
  const cli = !isOnPath("terraform") && isOnPath("tofu") ? "tofu" : "terraform";
  providePrograms("go", cli);
  heading("Start the sandbox, a simulated vCenter");
  const sandbox = await launchSandbox();
  console.log(`Listening on ${sandbox.server}.`);
  await demonstrate(cli, sandbox, directory).finally(sandbox.stop);
} catch (error) {
  console.error(`\n${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  rmSync(directory, { recursive: true, force: true });
}
