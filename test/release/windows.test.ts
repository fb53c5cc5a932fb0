// WINE names a program that runs Windows executables, and RELEASE a release that has windows_amd64.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { join, win32 } from "node:path";
import { beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { writeOva } from "../support/appliance.ts";
import { scratchDirectory, start } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis } from "../support/terraform.ts";
import { doTheMainJob, installation, user } from "./user.ts";

const { WINE } = process.env;
const { version } = manifest;

describe.skipIf(!WINE)("under Wine", () => {
  let folder;
  beforeAll(() => {
    const name = `holdfast_${version}_windows_amd64`;
    folder = join(scratchDirectory(), name);
    execFileSync("unzip", ["-q", join(inject("release"), `${name}.zip`), "-d", join(folder, "..")]);
  });

  async function onSandbox(files = {}, variables = {}) {
    const sandbox = await startSandbox();
    onTestFinished(sandbox.stop);
    return { sandbox, ...user(files, { ...sandbox.env, ...variables }) };
  }

  // No build of either CLI for Windows is at hand, so the one for this system starts the provider through a script.
  test.each(clis)("%s does the main job with the Windows provider", async (cli) => {
    const provider = join(folder, "provider", `terraform-provider-vsphere_v${version}.exe`);
    const host = cli === "tofu" ? "registry.opentofu.org" : "registry.terraform.io";
    const script = `mirror/${host}/vmware/vsphere/${version}/${PLATFORM}/terraform-provider-vsphere`;
    const { sandbox, cwd, succeed, write } = await onSandbox(
      {
        [script]: `#!/bin/sh\nexec '${WINE}' '${provider}'\n`,
        "cli.tfrc": installation('filesystem_mirror { path = "mirror" }'),
      },
      { TF_CLI_CONFIG_FILE: "cli.tfrc" },
    );
    chmodSync(join(cwd, script), 0o755);
    await doTheMainJob(sandbox, (...args) => succeed(cli, ...args), write);
  });

  // Under Wine the runtime can neither list nor write a relative path, so nothing here works on the current directory.
  test("the command fills and empties a mirror, lists VMs and reads an appliance", async () => {
    const { cwd, succeed, list } = await onSandbox();
    const holdfast = (...args) => succeed(WINE, join(folder, "holdfast.exe"), ...args);
    const full = (name) => `Z:${win32.join(cwd, name)}`;
    await holdfast("install", "--dir", full("mirror"));
    expect(list(`mirror/registry.terraform.io/vmware/vsphere/${version}/windows_amd64`)).toContain(
      `terraform-provider-vsphere_v${version}.exe`,
    );
    expect(await holdfast("import", "/DC0/vm")).toContain("DC0_H0_VM0");
    await writeOva(cwd);
    expect(await holdfast("ovf", full("appliance.ova"))).toContain("ovf_deploy");
    await holdfast("uninstall", "--dir", full("mirror"));
    expect(existsSync(join(cwd, "mirror/registry.terraform.io"))).toBe(false);
  });

  test("the sandbox starts, and prints its variables for PowerShell", async () => {
    const { cwd, env } = user();
    const sandbox = start(WINE, [join(folder, "holdfast.exe"), "sandbox"], { cwd, env });
    onTestFinished(() => void sandbox.signalGroup("SIGKILL"));
    await expect(sandbox.printed("$env:VSPHERE_SERVER = '127.0.0.1:")).resolves.toBeUndefined();
  });
});
