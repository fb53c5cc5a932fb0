import { randomBytes, X509Certificate } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { type Server, ServerCredentials } from "@grpc/grpc-js";
import { createIdentity } from "./certificate.ts";

export const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const PROTOCOL = "6";
/** The longest socket path that macOS takes. Node cuts a longer one short without a word. */
const MAX_SOCKET_PATH = 103;

/** Says why this process cannot serve whoever started it, if it cannot. */
export function refusal(env: NodeJS.ProcessEnv): string | undefined {
  if (env.TF_PLUGIN_MAGIC_COOKIE !== MAGIC_COOKIE) {
    return "This is the Holdfast plugin, which Terraform or OpenTofu starts by itself. To use it, run `holdfast install` and then `terraform init`.";
  }
  if (!env.PLUGIN_PROTOCOL_VERSIONS?.split(",").includes(PROTOCOL)) {
    return "Holdfast needs plugin protocol 6: use Terraform 1.0 or later, or OpenTofu.";
  }
  if (!env.PLUGIN_CLIENT_CERT) return "Holdfast serves only over mutual TLS: unset TF_DISABLE_PLUGIN_TLS.";
  return undefined;
}

/** Listens for the holder of the client certificate alone, and returns the line that tells the CLI where. */
export async function listen(server: Server, env: NodeJS.ProcessEnv): Promise<string> {
  const { privateKey, certificate } = createIdentity();
  const credentials = ServerCredentials.createSsl(
    Buffer.from(env.PLUGIN_CLIENT_CERT ?? ""),
    [{ private_key: Buffer.from(privateKey), cert_chain: Buffer.from(new X509Certificate(certificate).toString()) }],
    true,
  );
  const bind = (target: string): Promise<number> => promisify(server.bindAsync).call(server, target, credentials);

  const socket = resolve(env.PLUGIN_UNIX_SOCKET_DIR || tmpdir(), `holdfast-${randomBytes(6).toString("hex")}`);
  let address: string;
  if (Buffer.byteLength(socket) <= MAX_SOCKET_PATH) {
    await bind(`unix:${socket}`);
    process.on("exit", () => rmSync(socket, { force: true }));
    address = `unix|${socket}`;
  } else {
    address = `tcp|127.0.0.1:${await bind("127.0.0.1:0")}`;
  }
  // The CLI refuses base64 with padding.
  return `1|${PROTOCOL}|${address}|grpc|${certificate.toString("base64").replaceAll("=", "")}`;
}
