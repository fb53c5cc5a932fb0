// WINE names a program that runs Windows executables, and RELEASE a release that has windows_amd64.
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { LOCK } from "../cli/project.ts";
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

  test("the command installs, checks a login, reads an appliance and uninstalls", async () => {
    const { cwd, succeed, list, read } = await onSandbox();
    const holdfast = (...args) => succeed(WINE, join(folder, "holdfast.exe"), ...args);
    await holdfast("install");
    expect(list(`terraform.d/plugins/registry.terraform.io/vmware/vsphere/${version}/windows_amd64`)).toContain(
      `terraform-provider-vsphere_v${version}.exe`,
    );
    expect(read(LOCK)).toContain(version);
    expect(await holdfast("doctor")).toMatch(/ok +Login/);
    await writeOva(cwd);
    expect(await holdfast("ovf", ".\\appliance.ova")).toContain("ovf_deploy");
    await holdfast("uninstall", "--no-advice");
    expect(list()).not.toContain("terraform.d");
  });

  test("the sandbox starts, and prints its variables for PowerShell", async () => {
    const { cwd, env } = user();
    const sandbox = start(WINE, [join(folder, "holdfast.exe"), "sandbox"], { cwd, env });
    await sandbox.printed("The sandbox is running");
    sandbox.kill("SIGINT");
    expect((await sandbox.done).stdout).toMatch(/\$env:VSPHERE_SERVER = '127\.0\.0\.1:\d+'/);
  });
});
