import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { npmPackage } from "../../src/cli/install/own-package.ts";
import { contentHash, type Entry, writeEntries } from "../../src/cli/install/package-files.ts";
import { PLATFORM } from "../../src/cli/release-folder.ts";
import type { SandboxProcess } from "../../src/cli/sandbox-process.ts";
import { DIST } from "../bundle.ts";
import { cleanEnvironment } from "../environment.ts";
import { bundleExecutable } from "../release/executable.ts";
import { EXPERIMENTAL_PLATFORM } from "../release/experimental.ts";
import { providerFiles } from "../release/packages.ts";
import { HOST } from "../release/platforms.ts";

const PACKAGE = `registry.terraform.io/vmware/vsphere/2.100.0/${PLATFORM}`;
const TIME = ["/usr/bin/time", "-a", "-f", "%U %S %M", "-o"] as const;
const TICKS_PER_SECOND = 100;

/** A provider to measure. */
export interface Contender {
  name: "holdfast" | "npm" | "floor" | "incumbent";
  directory: string;
  hash: string;
}

export interface Measurement {
  seconds: number;
  requests: number;
  megabytes: number;
  providerPeakMb: number;
  coreCpu: number;
  providerCpu: number;
  serverCpu: number;
}

/** With a script in front, so that each launch runs under GNU time. The CLI pays for the checksum of all the files. */
function installed(name: Contender["name"], files: Entry[], scratch: string): Contender {
  const program = files.find((file) => file.name.startsWith("terraform-provider"));
  const script = `#!/bin/sh\nexec ${TIME.map((word) => `'${word}'`).join(" ")} provider.time "\${0%/*}/timed"\n`;
  const entries = [
    ...files.map((file) => (file === program ? { ...file, name: "timed" } : file)),
    { name: "terraform-provider-vsphere", data: Buffer.from(script), executable: true },
  ];
  const directory = join(scratch, name);
  writeEntries(directory, entries);
  return { name, directory, hash: contentHash(entries) };
}

/** The first is built as a release builds it. */
export async function contenders(scratch: string): Promise<Contender[]> {
  const experimental = HOST === EXPERIMENTAL_PLATFORM;
  const compiled = async (provider?: string): Promise<Entry[]> =>
    providerFiles(await bundleExecutable(join(scratch, "holdfast.cjs"), provider), HOST, experimental, scratch);
  const { INCUMBENT } = process.env;
  const theirs = INCUMBENT && [{ name: "terraform-provider", data: readFileSync(INCUMBENT), executable: true }];
  return [
    installed("holdfast", await compiled(), scratch),
    installed("npm", npmPackage(DIST).files, scratch),
    installed("floor", await compiled("./tools/bench/floor-provider.ts"), scratch),
    ...(theirs ? [installed("incumbent", theirs, scratch)] : []),
  ];
}

/** Runs one Terraform command in a directory, under GNU time, with each launch of the provider under it too. */
export async function measure(
  contender: Contender,
  directory: string,
  sandbox: SandboxProcess,
  args: string[],
): Promise<Measurement> {
  const [treeLog, providerLog] = [join(directory, "tree.time"), join(directory, "provider.time")];
  for (const log of [treeLog, providerLog]) rmSync(log, { force: true });
  const link = join(directory, ".terraform/providers", PACKAGE);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(contender.directory, link);
  writeFileSync(
    join(directory, ".terraform.lock.hcl"),
    `provider "registry.terraform.io/vmware/vsphere" {\n  version = "2.100.0"\n  hashes = ["${contender.hash}"]\n}\n`,
  );
  writeFileSync(
    join(directory, "cli.tfrc"),
    `provider_installation {\n  filesystem_mirror { path = ".terraform/providers" }\n}\n`,
  );
  // Extra certificates would be loaded by every Node, and by no other provider.
  const env = { ...cleanEnvironment(), ...sandbox.env, TF_CLI_CONFIG_FILE: "cli.tfrc", NODE_EXTRA_CA_CERTS: undefined };

  await sandbox.control("resetRequests");
  const serverBefore = cpuOf(sandbox.pid);
  const start = performance.now();
  await promisify(execFile)(TIME[0], [...TIME.slice(1), treeLog, "terraform", ...args, "-no-color"], {
    cwd: directory,
    env,
    maxBuffer: 2 ** 28,
  });
  const seconds = (performance.now() - start) / 1000;
  const serverCpu = cpuOf(sandbox.pid) - serverBefore;

  const requests = await sandbox.control<{ requestBytes: number; responseBytes: number }[]>("requests");
  const [tree, provider] = [usageIn(treeLog), usageIn(providerLog)];
  return {
    seconds,
    requests: requests.length,
    megabytes: requests.reduce((sum, it) => sum + it.requestBytes + it.responseBytes, 0) / 1e6,
    providerPeakMb: provider.peakMb,
    coreCpu: tree.cpu - provider.cpu,
    providerCpu: provider.cpu,
    serverCpu,
  };
}

function usageIn(log: string): { cpu: number; peakMb: number } {
  const runs = [...readFileSync(log, "utf8").matchAll(/^([\d.]+) ([\d.]+) (\d+)$/gm)].map((line) =>
    line.slice(1).map(Number),
  );
  return {
    cpu: runs.reduce((sum, [user = 0, system = 0]) => sum + user + system, 0),
    peakMb: Math.max(...runs.map(([, , kilobytes = 0]) => kilobytes / 1024)),
  };
}

function cpuOf(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /s, "").split(" ").slice(11, 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}
