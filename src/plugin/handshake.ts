import { randomBytes, randomInt, X509Certificate } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { type Server, ServerCredentials } from "@grpc/grpc-js";
import { createIdentity } from "./certificate.ts";

export const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const PROTOCOL = "6";
/** The longest socket path that macOS takes. Node cuts a longer one short without a word. */
const MAX_SOCKET_PATH = 103;
const PRIVATE_SOCKET = "s";

/** On Windows the CLI connects only by TCP. */
function fitsSocket(path: string): boolean {
  return process.platform !== "win32" && Buffer.byteLength(path) <= MAX_SOCKET_PATH;
}

function uniquePath(env: NodeJS.ProcessEnv): string {
  return resolve(env.PLUGIN_UNIX_SOCKET_DIR || tmpdir(), `holdfast-${randomBytes(6).toString("hex")}`);
}

/** Says why this process cannot serve whoever started it, if it cannot. */
export function refusal(env: NodeJS.ProcessEnv): string | undefined {
  if (env.TF_PLUGIN_MAGIC_COOKIE !== MAGIC_COOKIE) {
    return "This is the Holdfast plugin, which Terraform or OpenTofu starts by itself. To use it, run `holdfast install` and then `terraform init`.";
  }
  if (!env.PLUGIN_PROTOCOL_VERSIONS?.split(",").includes(PROTOCOL)) {
    return "Holdfast needs plugin protocol 6: use Terraform 1.0 or later, or OpenTofu.";
  }
  if (!env.PLUGIN_CLIENT_CERT && !fitsSocket(join(uniquePath(env), PRIVATE_SOCKET))) {
    if (process.platform === "win32") {
      return "On Windows Holdfast serves on a port, which without TLS every user could reach. Unset TF_DISABLE_PLUGIN_TLS.";
    }
    return "Without TLS Holdfast serves only on a private socket, and TMPDIR is too long for one. Shorten it, or unset TF_DISABLE_PLUGIN_TLS.";
  }
  return undefined;
}

/** Returns the line that tells the CLI where to connect. With TF_DISABLE_PLUGIN_TLS, the CLI gives no certificate. */
export function listen(server: Server, env: NodeJS.ProcessEnv): Promise<string> {
  return env.PLUGIN_CLIENT_CERT ? listenWithTls(server, env) : listenPrivately(server, env);
}

/** Listens for this user alone: in a directory that nobody else may enter, and never on a TCP port. */
async function listenPrivately(server: Server, env: NodeJS.ProcessEnv): Promise<string> {
  const directory = uniquePath(env);
  mkdirSync(directory, { mode: 0o700 });
  process.on("exit", () => rmSync(directory, { force: true, recursive: true }));
  const socket = join(directory, PRIVATE_SOCKET);
  await promisify(server.bindAsync).call(server, `unix:${socket}`, ServerCredentials.createInsecure());
  return `1|${PROTOCOL}|unix|${socket}|grpc|`;
}

/** Listens for the holder of the client certificate alone. */
async function listenWithTls(server: Server, env: NodeJS.ProcessEnv): Promise<string> {
  const { privateKey, certificate } = createIdentity();
  const credentials = ServerCredentials.createSsl(
    Buffer.from(env.PLUGIN_CLIENT_CERT ?? ""),
    [{ private_key: Buffer.from(privateKey), cert_chain: Buffer.from(new X509Certificate(certificate).toString()) }],
    true,
  );
  const bind = (target: string): Promise<number> => promisify(server.bindAsync).call(server, target, credentials);

  const socket = uniquePath(env);
  let address: string;
  if (fitsSocket(socket)) {
    await bind(`unix:${socket}`);
    process.on("exit", () => rmSync(socket, { force: true }));
    address = `unix|${socket}`;
  } else {
    address = `tcp|127.0.0.1:${await bindInRange(env, (port) => bind(`127.0.0.1:${port}`))}`;
  }
  // The CLI refuses base64 with padding.
  return `1|${PROTOCOL}|${address}|grpc|${certificate.toString("base64").replaceAll("=", "")}`;
}

/** Takes a free port of those that the CLI allows. Plugins start side by side, so each begins its search elsewhere. */
async function bindInRange(env: NodeJS.ProcessEnv, bind: (port: number) => Promise<number>): Promise<number> {
  const [first, last] = [Number(env.PLUGIN_MIN_PORT || 0), Number(env.PLUGIN_MAX_PORT || 0)];
  const range = `PLUGIN_MIN_PORT (${env.PLUGIN_MIN_PORT}) to PLUGIN_MAX_PORT (${env.PLUGIN_MAX_PORT})`;
  if (![first, last].every(Number.isInteger) || first < 0 || first > last || last > 65_535) {
    throw new Error(`${range} is not a range of ports.`);
  }
  const count = last - first + 1;
  const start = randomInt(count);
  let failure: unknown;
  for (let tried = 0; tried < count; tried++) {
    try {
      return await bind(first + ((start + tried) % count));
    } catch (error) {
      failure = error;
    }
  }
  throw new Error(`No port of 127.0.0.1 is free from ${range}. ${failure}`);
}
