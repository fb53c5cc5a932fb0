// A user of the release, whose machine has neither Node nor Go.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { PLATFORM } from "../../src/cli/release-folder.ts";
import { ROOT } from "../../tools/bundle.ts";
import { project } from "../cli/project.ts";
import { scratchDirectory } from "../support/processes.ts";
import { clis } from "../support/terraform.ts";

export const QUICKSTART = readFileSync(join(ROOT, "examples/quickstart/main.tf"), "utf8");
export const zipName = (platform = PLATFORM) => `terraform-provider-vsphere_${manifest.version}_${platform}.zip`;
export const located = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
export const installation = (method) => `provider_installation {\n  ${method}\n}\n`;

export function user(files, variables) {
  const bin = scratchDirectory();
  for (const name of clis) symlinkSync(located(name), join(bin, name));
  symlinkSync(inject("command"), join(bin, "holdfast"));
  return project({ "main.tf": QUICKSTART, ...files }, { PATH: bin, ...variables });
}

/** A filesystem mirror that holds the zip as it is. */
export function packedMirror(mirror = scratchDirectory()) {
  for (const host of ["registry.terraform.io", "registry.opentofu.org"]) {
    mkdirSync(join(mirror, host, "vmware/vsphere"), { recursive: true });
    copyFileSync(join(inject("release"), zipName()), join(mirror, host, "vmware/vsphere", zipName()));
  }
  return mirror;
}

/** Clones a VM, gives it more memory, and destroys it. `cli` runs one command, which must succeed. */
export async function doTheMainJob(sandbox, cli, write) {
  await cli("init");
  await cli("apply", "-auto-approve");
  expect((await sandbox.vm("web")).config.hardware.memoryMB).toBe(2048);
  write("main.tf", QUICKSTART.replace("2048", "4096"));
  expect(await cli("apply", "-auto-approve")).toContain("restart");
  expect((await sandbox.vm("web")).config.hardware.memoryMB).toBe(4096);
  await cli("plan", "-detailed-exitcode");
  await cli("destroy", "-auto-approve");
  expect(await sandbox.vm("web")).toBeUndefined();
}
