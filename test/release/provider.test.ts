import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterEach, beforeEach, expect, inject, onTestFinished, test } from "vitest";
import { createIdentity } from "../../src/plugin/certificate.ts";
import { project } from "../cli/project.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis } from "../support/terraform.ts";
import { doTheMainJob, installation, located, packedMirror, QUICKSTART, user } from "./user.ts";

let sandbox;
beforeEach(async () => {
  sandbox = await startSandbox();
});
afterEach(() => sandbox.stop());

const fromFolder = (path) => ({ "cli.tfrc": installation(`filesystem_mirror { path = "${path}" }`) });
const settings = () => ({ ...sandbox.env, TF_CLI_CONFIG_FILE: "cli.tfrc" });

test.each(clis)("%s does the main job from a filesystem mirror, with no Node", async (cli) => {
  const { succeed, write } = user(fromFolder(packedMirror()), settings());
  await doTheMainJob(sandbox, (...args) => succeed(cli, ...args), write);
});

test.each(clis)("%s does the main job from the network mirror", async (cli) => {
  const identity = createIdentity();
  const cert = new X509Certificate(identity.certificate).toString();
  const server = createServer({ key: identity.privateKey, cert }, ({ url }, response) => {
    const file = join(inject("release"), "mirror", new URL(url, "https://localhost").pathname);
    response.writeHead(existsSync(file) ? 200 : 404, { "content-type": "application/json" });
    response.end(existsSync(file) ? readFileSync(file) : "");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const files = {
    "cli.tfrc": installation(`network_mirror { url = "https://localhost:${server.address().port}/" }`),
    "trusted.pem": cert + sandbox.certificate,
  };
  const { succeed, write } = user(files, { ...settings(), SSL_CERT_FILE: "trusted.pem" });
  await doTheMainJob(sandbox, (...args) => succeed(cli, ...args), write);
});

// MUSL is the path of musl's loader, such as lib/ld-musl-x86_64.so.1 of Debian's package.
test.skipIf(!process.env.MUSL)("terraform does the main job in a root that has only musl", async () => {
  // conda-forge's OpenTofu itself needs glibc.
  const cli = "terraform";
  const files = { ...fromFolder("/mirror"), "etc/hosts": "127.0.0.1 localhost\n", "ca.pem": sandbox.certificate };
  const server = sandbox.server.replace("127.0.0.1", "localhost");
  const variables = { VSPHERE_SERVER: server, SSL_CERT_FILE: "/ca.pem", TMPDIR: "/tmp", HOME: "/tmp" };
  const { cwd, succeed, write } = project({ "main.tf": QUICKSTART, ...files }, { ...settings(), ...variables });
  for (const name of ["lib", "dev", "tmp"]) mkdirSync(join(cwd, name));
  cpSync(process.env.MUSL, join(cwd, "lib/ld-musl-x86_64.so.1"), { dereference: true });
  cpSync(located(cli), join(cwd, cli), { dereference: true });
  packedMirror(join(cwd, "mirror"));
  const enter = ["--map-root-user", "--mount", "sh", "-c", 'mount --rbind /dev dev && exec chroot . "$@"', "sh"];
  await doTheMainJob(sandbox, (...args) => succeed("unshare", ...enter, `/${cli}`, ...args), write);
});

test("neither the provider nor the command takes settings or code from the folder or from the runtime's variables", async () => {
  const files = {
    ...fromFolder(packedMirror()),
    ".env": "VSPHERE_CLIENT_DEBUG=true\nVSPHERE_CLIENT_DEBUG_PATH=leaked\nVSPHERE_API_TIMEOUT=7\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("node:fs").writeFileSync("leaked", "");',
  };
  const preloads = { BUN_OPTIONS: "--preload ./preload.js", NODE_OPTIONS: "--require ./preload.js", BUN_BE_BUN: "1" };
  const { succeed, list, env, cwd } = user(files, { ...settings(), ...preloads });
  await succeed("terraform", "init");
  await succeed("terraform", "plan");
  expect(await succeed("holdfast", "doctor")).not.toContain("VSPHERE_API_TIMEOUT");
  expect(list()).not.toContain("leaked");

  // Not even without the launcher.
  const runtime = join(inject("command"), "../provider/holdfast-runtime");
  const bare = Object.fromEntries(Object.entries(env).filter(([name, value]) => value && !(name in preloads)));
  expect(execFileSync(runtime, ["doctor"], { cwd, env: bare, encoding: "utf8" })).not.toContain("VSPHERE_API_TIMEOUT");
  expect(list()).not.toContain("leaked");
});
