import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import manifest from "../../../package.json" with { type: "json" };
import { unlockVsphere } from "./lock-file.ts";
import { fillMirror, PROJECT_MIRROR, projectPackages, removePackage } from "./mirror.ts";
import { findObstacles, mirrorSettings } from "./obstacles.ts";

const HELP = `Usage: holdfast install [options]

Run it in a root module. It puts the provider into ${PROJECT_MIRROR}, where Terraform and OpenTofu look by
themselves, and removes vSphere's entry from the lock file. The next \`terraform init\` switches to Holdfast.

Options:
  --as-version VERSION  Install under this version, such as 2.16.1, to meet a pin (default ${manifest.version})
  --dir DIR             Fill this filesystem mirror instead, and leave the current directory alone
  -h, --help            Show this help`;

/** The build puts the provider beside the command. */
const built = (): string => fileURLToPath(new URL(".", import.meta.url));

export async function install(args: string[]): Promise<number> {
  const { values } = parseArgs({
    args,
    options: { "as-version": { type: "string" }, dir: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  const { "as-version": version = manifest.version, dir, help } = values;
  if (help) {
    console.log(HELP);
    return 0;
  }
  if (!/^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}$/.test(version)) {
    throw new Error(`--as-version must be three numbers, such as 2.16.1, not "${version}".`);
  }
  if (dir === "") throw new Error("--dir needs a directory.");

  if (dir === undefined) await installInProject(version);
  else installInMirror(resolve(dir), version);
  return 0;
}

async function installInProject(version: string): Promise<void> {
  fillMirror(PROJECT_MIRROR, built(), version);
  // `init` would prefer an earlier install that has a higher version.
  for (const found of projectPackages()) if (found.version !== version) removePackage(found);
  console.log(`Installed ${describe(version)} in ${PROJECT_MIRROR}.`);
  unlockVsphere();

  const obstacles = await findObstacles(version);
  for (const obstacle of obstacles) console.error(`\nWarning: ${obstacle}`);
  console.log(`\n${obstacles.length > 0 ? "After that" : "Now"} run \`terraform init\` or \`tofu init\`.`);
}

function installInMirror(mirror: string, version: string): void {
  fillMirror(mirror, built(), version);
  console.log(`Installed ${describe(version)} in ${mirror}.

To use it, put this in ~/.terraformrc or ~/.tofurc, and run \`terraform init -upgrade\` in each root module:

${mirrorSettings(mirror)}`);
}

function describe(version: string): string {
  return `Holdfast ${manifest.version}${version === manifest.version ? "" : ` as version ${version}`}`;
}
