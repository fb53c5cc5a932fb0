/** The files that configure Terraform and OpenTofu themselves. */
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export function cliConfigurations(env: NodeJS.ProcessEnv = process.env, system: string = process.platform): string[] {
  const chosen = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (chosen) return existsSync(chosen) ? [chosen] : [];
  const isWindows = system === "win32";
  const home = (isWindows && env.APPDATA) || homedir();
  const files = isWindows ? ["terraform.rc", "tofu.rc"] : [".terraformrc", ".tofurc"];
  const directories = isWindows
    ? [join(home, "terraform.d")]
    : [join(home, ".terraform.d"), join(env.XDG_CONFIG_HOME || join(home, ".config"), "opentofu")];
  const others = directories
    .filter((directory) => existsSync(directory))
    .flatMap((directory) => readdirSync(directory).map((name) => join(directory, name)))
    .filter((file) => /(\.tfrc|\/tofurc)$/.test(file));
  return [...files.map((name) => join(home, name)), ...others].filter((file) => existsSync(file));
}

export const CLI_CONFIGURATION: string =
  process.platform === "win32" ? String.raw`%APPDATA%\terraform.rc or tofu.rc` : "~/.terraformrc or ~/.tofurc";
