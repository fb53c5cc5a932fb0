import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { afterAll, beforeAll, expect, test } from "vitest";
import { quoted } from "../support/lifecycle.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox.stop());

const LOOKUP = 'data "vsphere_datacenter" "dc" {}\n';
const CATEGORY = `resource "vsphere_tag_category" "c" {
  name             = "connection"
  cardinality      = "SINGLE"
  associable_types = []
}\n`;

/** A workspace whose environment is exactly `env`, without the sandbox's own variables. */
const bare = (env = {}) => workspace(undefined, { prelude: false, env });
const login = () => ({
  VSPHERE_SERVER: sandbox.server,
  VSPHERE_USER: sandbox.user,
  VSPHERE_PASSWORD: sandbox.password,
});
const trusting = () => ({ ...login(), VSPHERE_CA_CERTIFICATE: sandbox.certificatePath });

async function onlyError(tf, hcl = LOOKUP) {
  const { errors } = await tf.plan(hcl);
  expect(errors).toHaveLength(1);
  return errors[0];
}

test("the environment alone is enough, and no login is left open", async () => {
  const tf = await bare(trusting());
  await tf.apply(LOOKUP + CATEGORY);
  expect(tf.state("data.vsphere_datacenter.dc").id).toBe("datacenter-1");
  await expect.poll(() => sandbox.sessions()).toEqual({ soap: 0, rest: 0 });
  await tf.destroy();
});

test("arguments beat the environment, and ca_certificate takes PEM text", async () => {
  const tf = await bare({ ...login(), VSPHERE_PASSWORD: "stale", VSPHERE_ALLOW_UNVERIFIED_SSL: "true" });
  await tf.apply(`${LOOKUP}provider "vsphere" {
    password             = ${quoted(sandbox.password)}
    allow_unverified_ssl = false
    ca_certificate       = ${quoted(readFileSync(sandbox.certificatePath, "utf8"))}
  }`);
  expect(tf.state("data.vsphere_datacenter.dc").id).toBe("datacenter-1");
});

test("an untrusted certificate is refused before the password is sent, unless allow_unverified_ssl is set", async () => {
  await sandbox.resetRequests();
  expect(await onlyError(await bare(login()))).toMatch(/certificate.*ca_certificate/s);
  expect(await sandbox.requests()).toEqual([]);
  await (await bare({ ...login(), VSPHERE_ALLOW_UNVERIFIED_SSL: "1" })).apply(LOOKUP);
  expect((await sandbox.requests()).map(({ method }) => method)).toContain("Login");
});

test("the installed provider goes through HTTPS_PROXY", async ({ onTestFinished }) => {
  const asked = new Set();
  // Whatever host it is asked for, this proxy leads to the sandbox.
  const proxy = createServer().on("connect", (request, socket) => {
    asked.add(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(Number(sandbox.server.split(":")[1]), "127.0.0.1"), socket, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close());
  const HTTPS_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  const tf = await bare({ ...login(), VSPHERE_SERVER: "vcenter.test", VSPHERE_ALLOW_UNVERIFIED_SSL: "1", HTTPS_PROXY });
  await tf.apply(LOOKUP);
  expect([tf.state("data.vsphere_datacenter.dc").id, ...asked]).toEqual(["datacenter-1", "vcenter.test:443"]);
});

test("a wrong password is tried once and never shown", async () => {
  await sandbox.resetRequests();
  const tf = await bare({ ...trusting(), VSPHERE_PASSWORD: "hunter2", TF_LOG_PROVIDER: "trace" });
  const { errors, output } = await tf.plan(`${LOOKUP}data "vsphere_folder" "f" { path = "/" }`);
  expect(errors).toEqual(Array(2).fill(expect.stringContaining("password")));
  expect(output).not.toContain("hunter2");
  expect((await sandbox.requests()).filter(({ method }) => method === "Login")).toHaveLength(1);
});

test("an unreachable server is named", async () => {
  const stopped = await startSandbox({ esx: true });
  await stopped.stop();
  expect(await onlyError(await bare({ ...trusting(), VSPHERE_SERVER: stopped.server }))).toContain(stopped.server);
});

test("a malformed environment variable is named", async () => {
  const error = await onlyError(await bare({ ...trusting(), VSPHERE_API_TIMEOUT: "5m" }));
  expect(error).toMatch(/VSPHERE_API_TIMEOUT.*whole number.*"5m"/);
});

test("credentials are needed only once the server is", async () => {
  const tf = await bare();
  await tf.apply('data "vsphere_datacenter" "unused" { count = 0 }');
  expect(await onlyError(tf)).toMatch(/vsphere_server.*VSPHERE_SERVER.*user.*password/s);
});

test("a configuration that is unknown until apply plans without the server, and then works", async () => {
  const provider = `resource "terraform_data" "server" { input = ${quoted(sandbox.server)} }
    provider "vsphere" { vsphere_server = terraform_data.server.output }\n`;
  const tf = await bare(trusting());
  await sandbox.resetRequests();
  expect(await onlyError(tf, provider + CATEGORY + LOOKUP)).toContain("not known until apply");
  expect(await sandbox.requests()).toEqual([]);
  await tf.apply(provider + CATEGORY);
  expect(await sandbox.govc("tags.category.ls")).toContain("connection");
});
