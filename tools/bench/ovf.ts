// Imports one large OVA into the sandbox with Holdfast and with govc, in turn. Usage: npm run bench:ovf [-- GIB [RUNS]]
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { pack } from "tar-stream";
import { buildSandbox } from "../../src/cli/sandbox-process.ts";
import { descriptorXml, manifestOf, streamOptimizedDisk } from "../../test/support/appliance.ts";
import { type Sandbox, startSandbox } from "../../test/support/sandbox.ts";
import { bundleProgram } from "../bundle.ts";
import { providePrograms } from "../programs.ts";
import { compile } from "../release/executable.ts";
import { EXPERIMENTAL_PLATFORM } from "../release/experimental.ts";
import { HOST } from "../release/platforms.ts";

const TARGET_PEAK_MB = 200;
const TARGET_PERCENT = 100;
const DISK = "appliance-disk1.vmdk";

const [gib = 8, runs = 3] = process.argv.slice(2).map(Number);
assert(gib > 0 && Number.isInteger(runs) && runs > 0, "Usage: npm run bench:ovf [-- GIB [RUNS]]");
const filler = randomBytes(2 ** 20);
// A tar header holds a size of just under 8 GiB.
const pieces = [streamOptimizedDisk(Math.ceil(gib) * 2 ** 30), ...Array(Math.ceil(gib * 1024) - 1).fill(filler)];
const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
const sha256 = pieces.reduce((hash, piece) => hash.update(piece), createHash("sha256")).digest("hex");

async function writeAppliance(path: string): Promise<void> {
  const descriptor = descriptorXml({ disks: [{ capacity: Math.ceil(gib) }] }).replace(/(?<=ovf:size=")\d+/, `${size}`);
  const archive = pack();
  archive.entry({ name: "appliance.ovf" }, descriptor);
  archive.entry({ name: "appliance.mf" }, `${manifestOf({ "appliance.ovf": descriptor })}SHA256(${DISK})= ${sha256}\n`);
  const filled = pipeline(pieces, archive.entry({ name: DISK, size })).then(() => archive.finalize());
  await Promise.all([filled, pipeline(archive, createWriteStream(path, { flush: true }))]);
}

/** In MB/s, from start to exit, once the server has confirmed that the whole disk arrived. */
async function throughput(sandbox: Sandbox, name: string, run: (name: string) => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await run(name);
  const seconds = (performance.now() - start) / 1000;
  const [received] = await sandbox.control<{ sha256: string }[]>("uploads", name);
  assert.equal(received?.sha256, sha256);
  return size / 1e6 / seconds;
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

async function compare(sandbox: Sandbox, path: string, program: string): Promise<void> {
  const { resourcePool: pool, parent: folder, datastore, network } = (await sandbox.vm("template")) ?? {};
  const { server, user, password, certificatePath: caCertificate } = sandbox;
  const peaks: number[] = [];
  async function holdfast(name: string): Promise<void> {
    const request = { name, pool, folder, datastore: datastore[0] };
    const job = { settings: { server, user, password, caCertificate }, path, request, network: network[0] };
    const { stdout } = await promisify(execFile)(program, [JSON.stringify(job)], { env: {} });
    peaks.push(Number(stdout) / 1e6);
  }
  const govc = (name: string): Promise<string> => sandbox.govc("import.ova", "-name", name, path);

  const ours: number[] = [];
  const theirs: number[] = [];
  for (let run = 0; run < runs; run++) {
    theirs.push(await throughput(sandbox, `govc-${run}`, govc));
    ours.push(await throughput(sandbox, `holdfast-${run}`, holdfast));
  }
  const [peak, percent] = [Math.max(...peaks), (median(ours) / median(theirs)) * 100];
  console.log(`${cpus().length} x ${cpus()[0]?.model}; ${gib} GiB, medians of ${runs} interleaved runs
govc import.ova  ${median(theirs).toFixed(0)} MB/s, without checking the manifest
Holdfast         ${median(ours).toFixed(0)} MB/s, checking its SHA-256
ratio            ${percent.toFixed(0)}% (target: at least ${TARGET_PERCENT}%)
peak memory      ${peak.toFixed(0)} MB (target: under ${TARGET_PEAK_MB} MB)`);
  process.exitCode = percent >= TARGET_PERCENT && peak < TARGET_PEAK_MB ? 0 : 1;
}

providePrograms("go");
await buildSandbox("govc");
const sandbox = await startSandbox({ record: false });
const scratch = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
try {
  const [path, program] = [join(scratch, "appliance.ova"), join(scratch, "import")];
  await bundleProgram('import "./tools/bench/ovf-import.ts";', `${program}.cjs`);
  compile(`${program}.cjs`, program, HOST, HOST === EXPERIMENTAL_PLATFORM);
  await writeAppliance(path);
  await compare(sandbox, path, program);
} finally {
  rmSync(scratch, { recursive: true });
  await sandbox.stop();
}
