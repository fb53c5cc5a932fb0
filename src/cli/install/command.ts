import { statSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import manifest from "../../../package.json" with { type: "json" };
import { SyntaxProblem } from "../configuration/syntax.ts";
import { CLI_CONFIGURATION } from "./cli-configuration.ts";
import { lockVsphere } from "./lock-file.ts";
import { fillMirror, PROJECT_MIRROR, projectPackages, removePackage } from "./mirror.ts";
import { findObstacles, mirrorSettings } from "./obstacles.ts";
import { type OwnPackage, ownPackage } from "./own-package.ts";
import { providersInUse } from "./providers-in-use.ts";
import { findRoots } from "./roots.ts";

const HELP = `Usage: holdfast install [options]

Run it in a root module. It puts the provider into ${PROJECT_MIRROR}, where Terraform and OpenTofu look by
themselves, and renews vSphere's entry in the lock file. The next \`terraform init\` switches to Holdfast.

Options:
  --as-version VERSION  Install under this version, such as 2.16.1, to meet a pin (default ${manifest.version})
  --tree DIR            Switch every root module under this directory that nothing blocks
  --survey              Change nothing, and say what each root uses now and what would block the switch
  --dir DIR             Fill this filesystem mirror instead, and leave the current directory alone
  -h, --help            Show this help`;

const OPTIONS = {
  "as-version": { type: "string", default: manifest.version },
  tree: { type: "string" },
  survey: { type: "boolean" },
  dir: { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

const INIT = "`terraform init` or `tofu init`";

export async function install(args: string[]): Promise<number> {
  const { "as-version": version, tree, survey, dir, help } = parseArgs({ args, options: OPTIONS }).values;
  if (help) {
    console.log(HELP);
    return 0;
  }
  if (!/^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}$/.test(version)) {
    throw new Error(`--as-version must be three numbers, such as 2.16.1, not "${version}".`);
  }
  if (dir === "") throw new Error("--dir needs a directory.");
  if (dir !== undefined && (tree !== undefined || survey))
    throw new Error("--dir goes with neither --tree nor --survey.");
  if (tree !== undefined && !statSync(tree, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`--tree needs a directory, and "${tree}" is none.`);
  }

  if (tree !== undefined || survey) return visitTree(tree, version, survey ? undefined : ownPackage());
  if (dir === undefined) await installInProject(version);
  else installInMirror(resolve(dir), version);
  return 0;
}

function switchProject(provider: OwnPackage, version: string): void {
  fillMirror(PROJECT_MIRROR, provider, version);
  // `init` would prefer an earlier install that has a higher version.
  for (const found of projectPackages()) if (found.version !== version) removePackage(found);
  console.log(`Installed ${describe(version)} in ${PROJECT_MIRROR}.`);
  lockVsphere(version, provider.hashes);
}

async function installInProject(version: string): Promise<void> {
  switchProject(ownPackage(), version);
  const obstacles = await findObstacles(version);
  for (const obstacle of obstacles) console.error(`\nWarning: ${obstacle}`);
  console.log(`\n${obstacles.length > 0 ? "After that" : "Now"} run ${INIT}.`);
}

/** Without a provider it only looks. A root that is blocked keeps working as it is. */
async function visitTree(tree: string | undefined, version: string, provider?: OwnPackage): Promise<number> {
  const { roots, terragruntUnits } = tree === undefined ? { roots: ["."], terragruntUnits: [] } : await findRoots(tree);
  const start = process.cwd();
  let blocked = 0;
  for (const root of roots) {
    console.log(`== ${root}`);
    process.chdir(resolve(start, root));
    const obstacles = await visitRoot(version, provider).catch((error: Error) => [error.message]);
    for (const obstacle of obstacles) console.log(`Blocked: ${obstacle}`);
    if (obstacles.length > 0) blocked++;
    console.log();
  }
  process.chdir(start);
  if (terragruntUnits.length > 0) {
    console.log(`Left out, as Terragrunt needs a mirror from --dir:\n  ${terragruntUnits.join("\n  ")}\n`);
  }
  const outcome = provider ? "were switched" : "can be switched";
  console.log(`${roots.length - blocked} of ${roots.length} root modules that use vSphere ${outcome}.`);
  if (provider && blocked < roots.length) console.log(`Now run ${INIT} in each.`);
  return blocked > 0 ? 1 : 0;
}

async function visitRoot(version: string, provider: OwnPackage | undefined): Promise<string[]> {
  try {
    for (const { source, description } of await providersInUse()) console.log(`Uses ${source}: ${description}.`);
  } catch (error) {
    if (error instanceof SyntaxProblem) return [error.message];
    throw error;
  }
  const obstacles = await findObstacles(version);
  if (provider && obstacles.length === 0) switchProject(provider, version);
  return obstacles;
}

function installInMirror(mirror: string, version: string): void {
  fillMirror(mirror, ownPackage(), version);
  console.log(`Installed ${describe(version)} in ${mirror}.

To use it, put this in ${CLI_CONFIGURATION}, and run \`terraform init -upgrade\` in each root module:

${mirrorSettings(mirror)}`);
}

function describe(version: string): string {
  return `Holdfast ${manifest.version}${version === manifest.version ? "" : ` as version ${version}`}`;
}
