import { execFile } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { fillMirror } from "../../src/cli/install/mirror.ts";
import type { SandboxProcess } from "../../src/cli/sandbox-process.ts";
import { bundleProvider, DIST } from "../bundle.ts";
import { cleanEnvironment } from "../environment.ts";

const PACKAGE = `registry.terraform.io/vmware/vsphere/2.100.0/linux_${process.arch === "x64" ? "amd64" : process.arch}`;
const EXECUTABLE = "terraform-provider-vsphere_v2.100.0";
const TIME = ["/usr/bin/time", "-a", "-f", "%U %S %M", "-o"] as const;
const TICKS_PER_SECOND = 100;

/** A provider to measure. */
export interface Contender {
  name: "holdfast" | "floor" | "incumbent";
  executable: string;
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

export async function contenders(scratch: string): Promise<Contender[]> {
  const floor = join(scratch, "floor");
  await bundleProvider(floor, "./tools/bench/floor-provider.ts");
  const installed = (name: Contender["name"], built: string): Contender => {
    fillMirror(join(scratch, `${name}-mirror`), built, "2.100.0");
    return { name, executable: join(scratch, `${name}-mirror`, PACKAGE, EXECUTABLE) };
  };
  const { INCUMBENT } = process.env;
  const incumbent: Contender[] = INCUMBENT ? [{ name: "incumbent", executable: resolve(INCUMBENT) }] : [];
  return [installed("holdfast", DIST), installed("floor", floor), ...incumbent];
}

/** Runs one Terraform command in a directory, under GNU time, with each launch of the provider under it too. */
export async function measure(
  { executable }: Contender,
  directory: string,
  sandbox: SandboxProcess,
  args: string[],
): Promise<Measurement> {
  const [treeLog, providerLog] = [join(directory, "tree.time"), join(directory, "provider.time")];
  for (const log of [treeLog, providerLog]) rmSync(log, { force: true });
  const installed = join(directory, ".terraform/providers", PACKAGE);
  mkdirSync(installed, { recursive: true });
  const timed = [...TIME, providerLog, executable].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  writeFileSync(join(installed, EXECUTABLE), `#!/bin/sh\nexec ${timed.join(" ")}\n`);
  chmodSync(join(installed, EXECUTABLE), 0o755);
  writeFileSync(
    join(directory, ".terraform.lock.hcl"),
    'provider "registry.terraform.io/vmware/vsphere" {\n  version = "2.100.0"\n}\n',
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
