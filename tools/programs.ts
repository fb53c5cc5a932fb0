import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

interface Program {
  /** What to tell a user to install. */
  advice: string;
  condaPackage: string;
  /** What makes it print its version, if not `version`. */
  versionArgument?: string;
  suits(version: string): boolean;
}

const PROGRAMS = {
  go: {
    advice: "Go 1.25 or later (https://go.dev/dl/)",
    condaPackage: "go-nocgo>=1.25",
    suits: (version) => Number(/go1\.(\d+)/.exec(version)?.[1]) >= 25,
  },
  terraform: {
    advice: "Terraform 1.5 or later (https://developer.hashicorp.com/terraform/install)",
    condaPackage: "terraform>=1.5",
    suits: (version) => Number(/ v1\.(\d+)/.exec(version)?.[1]) >= 5,
  },
  tofu: {
    advice: "OpenTofu (https://opentofu.org/docs/intro/install/)",
    condaPackage: "opentofu",
    suits: (version) => version.includes("OpenTofu"),
  },
  jq: {
    advice: "jq 1.6 or later (https://jqlang.org/download/)",
    condaPackage: "jq>=1.6",
    versionArgument: "--version",
    suits: (version) => Number(/jq-1\.(\d+)/.exec(version)?.[1]) >= 6,
  },
} satisfies Record<string, Program>;

export type ProgramName = keyof typeof PROGRAMS;

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "holdfast", "programs");

/** Makes the programs available on this process's PATH, fetching from conda-forge those that are not there. */
export function providePrograms(...names: ProgramName[]): void {
  const missing = names.filter(
    (name) => !isOnPath(name) && !useCached(name) && !(fetch(name, PROGRAMS[name].condaPackage) && useCached(name)),
  );
  if (missing.length === 0) return;
  const list = missing.map((name) => `  - ${PROGRAMS[name].advice}`).join("\n");
  throw new Error(`Put these on the PATH, or install micromamba or conda so that they can be fetched:\n${list}`);
}

const RECENT_TERRAFORM = "1.15.5";

/** The path of a Terraform that has lists and actions. It stays off the PATH, so that nothing else uses it. */
export function recentTerraform(): string {
  const name = `terraform-${RECENT_TERRAFORM}`;
  const path = process.env.HOLDFAST_RECENT_TERRAFORM || join(CACHE, name, "bin", "terraform");
  if (existsSync(path) || (fetch(name, `terraform=${RECENT_TERRAFORM}`) && existsSync(path))) return path;
  throw new Error(
    `Lists and actions are tested with Terraform ${RECENT_TERRAFORM}. Set HOLDFAST_RECENT_TERRAFORM to its path, or install micromamba or conda so that it can be fetched.`,
  );
}

/** The folder of a conda-forge package that holds files for another program, fetched without its dependencies. */
export function fetchPackage(name: string, condaPackage: string): string {
  const prefix = join(CACHE, name);
  if (existsSync(prefix) || fetch(name, condaPackage, "--no-deps")) return prefix;
  throw new Error(`${condaPackage} could not be fetched from conda-forge. That takes micromamba or conda.`);
}

export function isOnPath(name: ProgramName): boolean {
  const { versionArgument = "version", suits }: Program = PROGRAMS[name];
  const { stdout } = spawnSync(name, [versionArgument], {
    encoding: "utf8",
    env: { ...process.env, CHECKPOINT_DISABLE: "1" },
  });
  return suits(stdout ?? "");
}

function useCached(name: ProgramName): boolean {
  const bin = join(CACHE, name, "bin");
  if (!existsSync(join(bin, name))) return false;
  process.env.PATH = `${bin}${delimiter}${process.env.PATH}`;
  return true;
}

function fetch(name: string, condaPackage: string, ...options: string[]): boolean {
  const installer = ["micromamba", "conda"].find((command) => spawnSync(command, ["--version"]).status === 0);
  if (!installer) return false;
  const prefix = join(CACHE, name);
  console.error(`Fetching ${name} from conda-forge into ${prefix}`);
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  return spawnSync(installer, [...args, ...options, condaPackage], { stdio: ["ignore", 2, 2] }).status === 0;
}
