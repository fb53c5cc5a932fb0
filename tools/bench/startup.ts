// Times an installed provider from spawn to the last byte of its schema, against a Node that does nothing.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:http2";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import manifest from "../../package.json" with { type: "json" };
import { fillMirror, findPackages } from "../../src/cli/install/mirror.ts";
import { npmPackage } from "../../src/cli/install/own-package.ts";
import { createIdentity } from "../../src/plugin/certificate.ts";
import { MAGIC_COOKIE } from "../../src/plugin/handshake.ts";
import { DIST } from "../bundle.ts";

const RUNS = 21;
const TARGET_RATIO = 6;
const EMPTY_GRPC_MESSAGE = Buffer.alloc(5);

const pem = (der: Buffer): string => new X509Certificate(der).toString();
const client = createIdentity();
const scratch = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
// Nothing else is passed on: NODE_EXTRA_CA_CERTS, for one, slows the bare Node and so flatters the ratio.
const env = {
  HOLDFAST_NODE: process.execPath,
  TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
  PLUGIN_PROTOCOL_VERSIONS: "6",
  PLUGIN_CLIENT_CERT: pem(client.certificate),
  PLUGIN_UNIX_SOCKET_DIR: scratch,
};

async function timeBareNode(): Promise<number> {
  const start = performance.now();
  await once(spawn(process.execPath, ["-e", "0"], { env }), "exit");
  return performance.now() - start;
}

async function timeProvider(launcher: string): Promise<number> {
  const start = performance.now();
  const child = spawn(launcher, { env });
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  const [, , , path, , certificate] = line.split("|");
  const ca = pem(Buffer.from(certificate, "base64"));
  const tls = { path, ca, key: client.privateKey, cert: env.PLUGIN_CLIENT_CERT, ALPNProtocols: ["h2"] };
  const session = connect("https://localhost", { createConnection: () => connectTls(tls) });
  const request = session.request({
    ":method": "POST",
    ":path": "/tfplugin6.Provider/GetProviderSchema",
    "content-type": "application/grpc",
  });
  const schema = await buffer(request.end(EMPTY_GRPC_MESSAGE));
  const elapsed = performance.now() - start;

  session.destroy();
  child.kill("SIGKILL");
  await once(child, "exit");
  assert(schema.includes("vsphere_"), "The reply is not a schema.");
  return elapsed;
}

function median(times: number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN;
}

fillMirror(scratch, npmPackage(DIST), "2.0.0");
const launcher = join(findPackages(scratch)[0]?.directory ?? "", `terraform-provider-vsphere_v${manifest.version}`);
const bare: number[] = [];
const provider: number[] = [];
for (let run = 0; run < RUNS; run++) {
  bare.push(await timeBareNode());
  provider.push(await timeProvider(launcher));
}
rmSync(scratch, { recursive: true });

const ratio = median(provider) / median(bare);
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}; medians of ${RUNS} interleaved runs
node -e 0        ${median(bare).toFixed(0)} ms
spawn to schema  ${median(provider).toFixed(0)} ms
ratio            ${ratio.toFixed(1)} (target: at most ${TARGET_RATIO})`);
process.exitCode = ratio <= TARGET_RATIO ? 0 : 1;
