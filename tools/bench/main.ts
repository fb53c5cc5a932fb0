// Plans and creates estates of VMs on the sandbox. Arguments choose rows by a part of their titles.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { launchSandbox } from "../../src/cli/sandbox-process.ts";
import { providePrograms } from "../programs.ts";
import { type Contender, contenders, type Measurement, measure } from "./contenders.ts";
import { clientOf, configuration, createTag, grow, newDirectory, type StateFile, vmsIn, withVms } from "./estate.ts";

interface Row {
  work: "plan" | "create";
  vms: number;
  latencyMs: number;
  parallelism?: number;
  /** How many VMs the server holds, when that is more than are planned. */
  among?: number;
  runs: number;
}

/** Creations come first, and the largest estate last, so that no row pays for another's inventory. */
const ROWS: Row[] = [
  { work: "create", vms: 20, latencyMs: 20, parallelism: 1, runs: 1 },
  { work: "create", vms: 50, latencyMs: 20, runs: 1 },
  { work: "plan", vms: 1, latencyMs: 20, runs: 15 },
  { work: "plan", vms: 200, latencyMs: 20, runs: 7 },
  { work: "plan", vms: 200, latencyMs: 0, runs: 1 },
  { work: "plan", vms: 200, latencyMs: 100, runs: 1 },
  { work: "plan", vms: 2000, latencyMs: 20, runs: 1 },
  { work: "plan", vms: 5, among: 5000, latencyMs: 20, runs: 1 },
  { work: "plan", vms: 200, among: 5000, latencyMs: 20, runs: 1 },
];

const titleOf = ({ work, vms, among, latencyMs, parallelism }: Row): string =>
  `${work} ${vms}${among ? ` of ${among}` : ""} at ${latencyMs} ms${parallelism ? `, parallelism ${parallelism}` : ""}`;

if (!existsSync("/usr/bin/time") || process.platform !== "linux") {
  throw new Error("This benchmark needs Linux, and GNU time at /usr/bin/time (Debian's package `time`).");
}
providePrograms("go", "terraform");
const scratch = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
const all = await contenders(scratch);
const sandbox = await launchSandbox({ record: true });
const vc = clientOf(sandbox);
const tag = await createTag(vc).finally(() => vc.close());
let estate: StateFile | undefined;

async function estateOf({ vms, among = vms }: Row): Promise<StateFile> {
  await sandbox.control("setLatency", 0);
  if (!estate) {
    const directory = newDirectory(scratch, configuration("estate", 1, tag));
    await measure(all[0] as Contender, directory, sandbox, ["apply", "-auto-approve"]);
    estate = JSON.parse(readFileSync(join(directory, "terraform.tfstate"), "utf8")) as StateFile;
  }
  estate = await grow(estate, among, sandbox);
  return withVms(estate, vmsIn(estate).slice(0, vms));
}

/** A plan that is not empty exits with 2, and fails the benchmark. */
async function run(row: Row, contender: Contender): Promise<Measurement> {
  const planning = row.work === "plan";
  const name = planning ? "estate" : `${contender.name}-${row.vms}`;
  const directory = newDirectory(
    scratch,
    configuration(name, row.vms, tag),
    planning ? await estateOf(row) : undefined,
  );
  // The incumbent's concurrent creations hang on vcsim.
  const parallelism = contender.name === "incumbent" ? 1 : (row.parallelism ?? 10);
  await sandbox.control("setLatency", row.latencyMs);
  const args = planning ? ["plan", "-detailed-exitcode"] : ["apply", "-auto-approve", `-parallelism=${parallelism}`];
  return measure(contender, directory, sandbox, args);
}

function line(row: Row, name: string, it: Measurement, ours: Measurement): string {
  const ratio =
    name === "floor"
      ? `Holdfast takes ${(ours.seconds / it.seconds).toFixed(2)}×`
      : `${(it.seconds / ours.seconds).toFixed(1)}× Holdfast's`;
  const cpu = [it.coreCpu, it.providerCpu, it.serverCpu].map((seconds) => seconds.toFixed(2)).join(" / ");
  const cells = [
    titleOf(row),
    name,
    it.seconds.toFixed(2),
    it.requests,
    it.megabytes.toFixed(2),
    it.providerPeakMb.toFixed(0),
    cpu,
  ];
  return `| ${[...cells, it === ours ? "" : ratio].join(" | ")} |`;
}

try {
  console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}\n`);
  console.log(
    "| Work | Provider | Seconds | Requests | MB sent and received | Peak MB | CPU s: core / provider / server | Time |",
  );
  console.log("|---|---|--:|--:|--:|--:|--:|---|");
  const chosen = process.argv.slice(2);
  for (const row of ROWS.filter((it) => chosen.length === 0 || chosen.some((part) => titleOf(it).includes(part)))) {
    const taking = all.filter(({ name }) => row.work === "plan" || name !== "floor");
    const results = taking.map((): Measurement[] => []);
    for (let turn = 0; turn < row.runs; turn++) {
      for (const [index, contender] of taking.entries()) results[index]?.push(await run(row, contender));
    }
    const medians = results.map((runs) => runs.sort((a, b) => a.seconds - b.seconds)[runs.length >> 1] as Measurement);
    for (const [index, it] of medians.entries())
      console.log(line(row, taking[index]?.name ?? "", it, medians[0] as Measurement));
  }
} finally {
  await sandbox.stop();
  rmSync(scratch, { recursive: true });
}
