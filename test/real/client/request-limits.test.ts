// A server that many clients share, and that answers HTTP 429 when it has too much to do.
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { Client, moRef } from "../../../src/vsphere/index.ts";
import { findByPath } from "../../../src/vsphere/inventory.ts";
import { MAX_IN_FLIGHT } from "../../../src/vsphere/net/throttle.ts";
import { startSandbox } from "../../support/sandbox.ts";

const CATEGORIES = "/rest/com/vmware/cis/tagging/category";
const [sandbox, awkward] = await Promise.all([false, true].map((awkward) => startSandbox({ awkward })));
afterAll(() => Promise.all([sandbox.stop(), awkward.stop()]));

function connect(settings, { server, user, password } = sandbox) {
  const client = new Client({ server, user, password, allowUnverifiedSsl: true, ...settings });
  onTestFinished(() => client.close());
  return client;
}
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const now = (vc, options) => vc.call("CurrentTime", moRef("ServiceInstance", "ServiceInstance"), {}, options);
const countOf = async (part) => (await sandbox.requests()).filter(({ method }) => method.includes(part)).length;
async function hold(method, count) {
  const held = await sandbox.inject({ method, times: count, action: { hold: "request" } });
  onTestFinished(held.release);
  return held;
}

beforeEach(() => Promise.all([sandbox.resetRequests(), sandbox.control("limitRequests", 0)]));

test("a burst of lookups stays within what the server allows", async () => {
  const vc = connect({}, awkward);
  await awkward.setLatency(20);
  await Promise.all([times(100, () => vc.rest.get(CATEGORIES)), times(100, () => now(vc))]);
  const { soap, rest } = await awkward.control("load");
  expect([soap.refused, rest.refused]).toEqual([0, 0]);
  expect(Math.max(soap.peak, rest.peak)).toBeLessThanOrEqual(MAX_IN_FLIGHT);
});

test("writes that are turned away go again, and each takes effect once", async () => {
  const vc = connect();
  await vc.rest.get(CATEGORIES);
  await sandbox.control("limitRequests", 6);
  const held = await hold(`POST ${CATEGORIES}`, 6);
  const spec = (index) => ({ name: `c${index}`, description: "", cardinality: "SINGLE", associable_types: [] });
  const made = times(20, (index) => vc.rest.post(CATEGORIES, { create_spec: spec(index) }));
  await expect.poll(async () => (await sandbox.control("load")).rest.refused, { timeout: 30_000 }).toBeGreaterThan(0);
  await held.release();
  await made;
  expect((await sandbox.govc("tags.category.ls")).match(/^c\d+/gm)).toHaveLength(20);
});

test("so do a login, a task and a file's transfer", async () => {
  const vc = connect();
  for (const method of ["Login", "ReconfigVM_Task", "PUT /folder", "GET /folder"]) {
    await sandbox.inject({ method, action: { status: 429 } });
  }
  const vm = await findByPath(vc, "/DC0/vm/DC0_H0_VM0");
  await vc.task("ReconfigVM_Task", vm, { spec: { annotation: "patient" } });
  expect((await sandbox.object(vm.value)).config.annotation).toBe("patient");
  const path = "/folder/a.txt?dcPath=DC0&dsName=LocalDS_0";
  (await vc.http(path, { method: "PUT", body: () => Readable.from([Buffer.from("whole")]) })).body.resume();
  expect(await text((await vc.http(path)).body)).toBe("whole");
  expect((await sandbox.requests()).filter(({ status }) => status === 429)).toHaveLength(4);
});

test("a batch that is turned away for good is not split", async () => {
  const vc = connect({ apiTimeoutMinutes: 0.01 });
  const vms = await vc.list((await vc.about()).content.rootFolder, "VirtualMachine", ["name"]);
  await sandbox.resetRequests();
  const refusing = await sandbox.inject({ method: "RetrievePropertiesEx", times: 99, action: { status: 429 } });
  const results = await Promise.allSettled(vms.map(({ ref }) => vc.read("VirtualMachine", ref.value, ["name"])));
  await refusing.release();
  for (const { reason } of results) expect(reason.message).toMatch(/too many requests.*-parallelism/);
  const reads = (await sandbox.requests()).filter(({ method }) => method === "RetrievePropertiesEx");
  expect([vms.length > 1, new Set(reads.map(({ body }) => body)).size]).toEqual([true, 1]);
});

test("a full queue holds up neither a task, a deployment, a transfer nor an interrupt", async () => {
  const vc = connect();
  const vm = await findByPath(vc, "/DC0/vm/DC0_H0_VM0");
  await vc.rest.get(CATEGORIES);
  const held = await hold(`GET ${CATEGORIES}`, MAX_IN_FLIGHT);
  await sandbox.resetRequests();
  const queued = times(30, () => vc.rest.get(CATEGORIES));
  await expect.poll(() => countOf(CATEGORIES), { timeout: 30_000 }).toBe(MAX_IN_FLIGHT);

  await vc.task("ReconfigVM_Task", vm, { spec: { annotation: "busy" } });
  await vc.rest.get("/rest/com/vmware/content/library", undefined, { timeoutMs: 0 });
  (await vc.http("/folder/b.txt?dcPath=DC0&dsName=LocalDS_0", { method: "PUT", body: "b" })).body.resume();
  await expect(vc.rest.get(CATEGORIES, undefined, { signal: AbortSignal.timeout(10) })).rejects.toThrow("abort");
  await held.release();
  await queued;
  expect(await countOf(CATEGORIES)).toBe(30);
});

test("when the server goes silent, the queue fails with the first time-out, and later calls try afresh", async () => {
  const vc = connect({ apiTimeoutMinutes: 0.01 });
  await now(vc);
  const held = await hold("CurrentTime", 99);
  await sandbox.resetRequests();
  for (const error of await times(60, () => now(vc).catch((it) => it))) expect(error.message).toContain("api_timeout");
  expect(await countOf("CurrentTime")).toBeLessThanOrEqual(MAX_IN_FLIGHT);
  await held.release();
  await now(vc);
});

test("the login asks for English, whatever the server's own language", async () => {
  const vc = connect({}, awkward);
  const { sessionManager } = (await vc.about()).content;
  const { currentSession } = await vc.read("SessionManager", sessionManager.value, ["currentSession"]);
  expect(currentSession.locale).toBe("en_US");
});
