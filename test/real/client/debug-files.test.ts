// What client_debug writes, for every attribute that the schema marks as secret.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Engine } from "../../../src/engine/engine.ts";
import { createServer } from "../../../src/provider.ts";
import { string } from "../../../src/schema/attributes.ts";
import { Client } from "../../../src/vsphere/index.ts";
import { findByPath } from "../../../src/vsphere/inventory.ts";
import { redactJson, redactSecrets } from "../../../src/vsphere/session/redaction.ts";
import { Secrets } from "../../../src/vsphere/session/secrets.ts";
import { fullConfig } from "../../support/core-checks.ts";
import { scratchDirectory } from "../../support/processes.ts";
import { ResourceDriver } from "../../support/resource-driver.ts";
import { startSandbox } from "../../support/sandbox.ts";

const sandbox = await startSandbox();
afterAll(() => sandbox.stop());
const { server, user, password } = sandbox;
const NO_PRIVATE = new Uint8Array();
const base64 = (text) => Buffer.from(text).toString("base64");

function debugFiles(directory) {
  const folder = join(directory, "debug/run");
  return readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .join("\n");
}

async function debuggedProvider() {
  const [provider, directory] = [createServer(() => {}), scratchDirectory()];
  const debug = { client_debug: true, client_debug_path: directory, client_debug_path_run: "run" };
  const settings = { vsphere_server: server, user, password, allow_unverified_ssl: true, ...debug };
  await provider.configure(fullConfig(provider.provider.fields, settings));
  onTestFinished(() => provider.close());
  return { provider, written: () => debugFiles(directory) };
}

/** Values for the secret attributes alone, each a new text, which also joins `given`. */
function onlySecrets(fields, given) {
  const entries = Object.entries(fields).map(([name, field]) => {
    const inner = field.fields ?? field.elements;
    if (inner) return [name, [onlySecrets(inner, given)]];
    if (!field.sensitive && !field.writeOnly) return [name, null];
    const secret = `hush-${given.length}-${name}`;
    given.push(secret);
    return [name, field.type === "string" ? secret : field.type[0] === "map" ? { key: secret } : [secret]];
  });
  return Object.fromEntries(entries);
}

const onResource = (call) => ["resources", call];
test.each([
  ["a stored state", ...onResource((it, type, state) => it.refresh(type, { state, private: NO_PRIVATE }))],
  ["a plan", ...onResource((it, type, config) => it.plan(type, { config, prior: null, private: NO_PRIVATE }))],
  [
    "an apply",
    ...onResource((it, type, config) => it.apply(type, { config, prior: null, planned: null, private: NO_PRIVATE })),
  ],
  ["a data source", "dataSources", (it, type, config) => it.readDataSource(type, config)],
])("no secret attribute of %s is written, even under a harmless name", async (_, kind, call) => {
  const { provider, written } = await debuggedProvider();
  const given = [];
  for (const [type, { fields }] of provider[kind]) {
    const before = given.length;
    const values = onlySecrets(fields, given);
    // The call fails for want of other arguments, which is after its secrets have been seen.
    if (given.length > before) await call(provider, type, values);
  }
  expect(given.length).toBeGreaterThan(3);
  // No CLI would let a configuration without its required arguments get as far as those requests.
  await sandbox.control("takeMisfits");

  // Each travels in the clear as the name of something to look up, by SOAP and by REST.
  await sandbox.resetRequests();
  for (const name of [...given, "nothing-to-hide"]) {
    for (const type of ["vsphere_guest_os_customization", "vsphere_content_library"]) {
      await provider.readDataSource(type, fullConfig(provider.dataSources.get(type).fields, { name }));
    }
  }
  const sent = (await sandbox.requests()).map(({ body }) => body).join();
  expect(given.filter((secret) => !sent.includes(secret))).toEqual([]);
  expect(written()).toContain("nothing-to-hide");
  expect(written().match(/hush-[\w-]*/g)).toBeNull();
});

test("a host's license is not written", async () => {
  const { provider, written } = await debuggedProvider();
  const license = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE";
  const key = new ResourceDriver(sandbox, "vsphere_license");
  await key.plan({ license_key: license });
  expect((await key.apply()).errors).toEqual([]);
  const host = new ResourceDriver(sandbox, "vsphere_host", provider);
  const login = { username: "root", password: "r00t-hush", thumbprint: "AA:BB" };
  const secret = { license_wo: license, license_wo_version: 1 };
  await host.plan({ hostname: "esx9.example.com", cluster: (await sandbox.ids()).cluster, ...login, ...secret });
  await host.apply();
  expect((await sandbox.requests()).find(({ method }) => method === "AddHost_Task").body).toContain(license);
  expect(written()).toContain("esx9.example.com");
  expect(written()).not.toMatch(/AAAAA|r00t-hush/);
});

test("a value that proves secret only once it has been read is taken out of the files", async () => {
  await sandbox.govc("vm.change", "-vm", "DC0_H0_VM0", "-annotation", "hush-from-the-server");
  const directory = scratchDirectory();
  const debug = { debug: true, debugPath: directory, debugPathRun: "run" };
  const vc = new Client({ server, user, password, allowUnverifiedSsl: true, ...debug });
  async function read() {
    const { value } = await findByPath(vc, "/DC0/vm/DC0_H0_VM0");
    return { id: value, notes: (await vc.read("VirtualMachine", value, ["config"])).config.annotation };
  }
  const fields = { notes: string({ doc: "", computed: true, sensitive: true }) };
  const life = { configure: () => ({}), noticeSecret: (_, secret) => vc.secrets.add(secret), close: () => vc.close() };
  const engine = new Engine(
    { ...life, fields: {}, resources: [], dataSources: [{ type: "it", fields, read }] },
    () => {},
  );
  await engine.configure({});
  expect((await engine.readDataSource("it", { id: null, notes: null })).state.notes).toBe("hush-from-the-server");
  await engine.close();
  expect(debugFiles(directory)).toContain("<annotation>(redacted)</annotation>");
});

test("a fault that quotes the password or a login's token does not bring it in", async () => {
  const [directory, logins] = [scratchDirectory(), scratchDirectory()];
  const saving = { persistSession: true, vimSessionPath: logins, restSessionPath: logins };
  const debug = { debug: true, debugPath: directory, debugPathRun: "run" };
  const vc = new Client({ server, user, password, allowUnverifiedSsl: true, ...debug, ...saving });
  onTestFinished(() => vc.close());
  await vc.rest.get("/rest/com/vmware/cis/tagging/category");
  const tokens = readdirSync(logins).map((name) => readFileSync(join(logins, name), "utf8"));
  expect(tokens).toHaveLength(2);
  for (const secret of [password, ...tokens]) {
    await sandbox.inject({ method: "CurrentTime", action: { fault: "SystemError", message: `Not ${secret}.` } });
    await expect(vc.call("CurrentTime", { type: "ServiceInstance", value: "ServiceInstance" })).rejects.toThrow(secret);
    expect(debugFiles(directory)).not.toContain(secret);
  }
});

const SECRET = `p<a>ss & "wörd"\\'/+\n2`;
const xml = (text) => text.replace(/[<>&"'\n]/g, (it) => `&#${it.charCodeAt(0)};`);
const json = (text) => JSON.stringify(text).slice(1, -1);
test.each([
  ["as it is", SECRET],
  ["within a message", `The value ${SECRET} is wrong`],
  ["in capitals, with another line end", SECRET.toUpperCase().replace("\n", "\r\n")],
  ["in embedded XML", `<a>${SECRET.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&#x22;")}</a>`],
  ["in embedded JSON", `["${json(SECRET).replaceAll("<", "\\u003c")}"]`],
  ["in a path", `/a/${encodeURIComponent(SECRET)}`],
  ["in a form", String(new URLSearchParams({ a: SECRET }))],
  ...["", "u:", "a"].map((start) => [`in base64 after "${start}"`, `Basic ${base64(`${start}${SECRET}!`)}`]),
  ["in base64 lines", base64(SECRET).replace(/.{9}/g, "$&\n")],
  ["in JSON in base64", base64(JSON.stringify({ a: SECRET }))],
])("a secret is found %s", (_, text) => {
  const secrets = new Secrets();
  secrets.add(SECRET);
  expect(redactSecrets("xml", `<a><b>${xml(text)}</b><c>kept</c></a>`, secrets)).toBe(
    "<a><b>(redacted)</b><c>kept</c></a>",
  );
  expect(redactSecrets("json", `{"b":"${json(text)}","c":"kept"}`, secrets)).toBe('{"b":"(redacted)","c":"kept"}');
});

test("a short secret hides only itself; embedded documents and the logins of all URLs go unasked", () => {
  const secrets = new Secrets();
  for (const secret of ["1", ""]) secrets.add(secret);
  expect(redactSecrets("xml", "<a>1</a> <b>vm-1</b>", secrets)).toBe("<a>(redacted)</a> <b>vm-1</b>");
  const body = { config: '{"community":"hush"}', proxy: "socks5://me:hush@proxy.test", url: "ftp://h.test/a?hush" };
  expect(redactJson(JSON.stringify(body))).toMatch(/^(?!.*hush).*proxy\.test/s);
});
