import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { createServer } from "../../src/provider.ts";
import { moRef } from "../../src/vsphere/index.ts";
import { clientOf, configuration, createTag, grow, vmsIn } from "../../tools/bench/estate.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const TYPE = "vsphere_virtual_machine";
let sandbox;
let tf;
let vc;
let tag;
let vms;
let requestsPerClone;
const providers = [];

async function requestsOf(work) {
  await sandbox.resetRequests();
  await work();
  return sandbox.requests();
}

/** How many VMs the requests asked for the configuration of. */
function vmsRead(requests) {
  const filters = requests
    .flatMap(({ body }) => body?.split("<specSet>") ?? [])
    .filter((text) => text.includes("<pathSet>config</pathSet>"));
  return new Set(filters.join().match(/>vm-\d+</g)).size;
}

const reconfigure = ({ attributes }, spec) =>
  vc.task("ReconfigVM_Task", moRef("VirtualMachine", attributes.moid), { spec });

/** A provider, called as the CLI would: ten at a time. */
async function provider() {
  const server = createServer(() => {});
  providers.push(server);
  const { server: vsphere_server, user, password, certificate } = sandbox;
  await server.configure({ vsphere_server, user, password, ca_certificate: certificate });
  const refresh = (vm) => server.refresh(TYPE, { state: vm.attributes, private: Buffer.from(vm.private, "base64") });
  async function refreshAll(some) {
    const replies = [];
    for (let i = 0; i < some.length; i += 10) replies.push(...(await Promise.all(some.slice(i, i + 10).map(refresh))));
    return replies;
  }
  return { server, refresh, refreshAll };
}

beforeAll(async () => {
  sandbox = await startSandbox();
  vc = clientOf(sandbox);
  tag = await createTag(vc);
  tf = await workspace(sandbox, { prelude: false });
  tf.file("prelude.tf", "");
  const one = await requestsOf(() => tf.apply(configuration("estate", 1, tag)));
  const eleven = await requestsOf(async () => {
    const other = await workspace(sandbox, { prelude: false });
    other.file("prelude.tf", "");
    await other.apply(configuration("other", 11, tag), "-parallelism=1");
  });
  requestsPerClone = (eleven.length - one.length) / 10;
  const state = await grow(tf.stateFile(), 200, sandbox);
  tf.file("terraform.tfstate", JSON.stringify(state));
  vms = vmsIn(state);
}, 600_000);

afterEach(async () => {
  vi.useRealTimers();
  await Promise.all(providers.splice(0).map((server) => server.close()));
});

afterAll(async () => {
  await vc.close();
  await sandbox.stop();
});

test("each further clone costs at most 25 requests", () => {
  expect(requestsPerClone).toBeLessThanOrEqual(25);
});

test("a plan of 200 VMs takes at most 130 requests, and finds the one that drifted", async () => {
  await reconfigure(vms[137], { bootOptions: { bootDelay: 7 } });
  tf.write(configuration("estate", 200, tag));
  let output;
  const requests = await requestsOf(async () => {
    ({ output } = await tf.run("plan"));
  });
  expect(output.match(/# \S+ will be/g)).toEqual([`# ${TYPE}.vm[137] will be`]);
  expect(requests.length).toBeLessThanOrEqual(130);
});

test("every VM gets its own answer, whether it was read ahead or not", async () => {
  await Promise.all(vms.map((vm, index) => reconfigure(vm, { annotation: `drift ${index}` })));
  const replies = await (await provider()).refreshAll(vms);
  expect(replies.map(({ state }) => state.annotation)).toEqual(vms.map((_, index) => `drift ${index}`));
});

test("the cost follows the configuration, not the inventory", async () => {
  expect(vmsRead(await requestsOf(async () => (await provider()).refreshAll(vms.slice(100, 105))))).toBe(5);
  // Guesses cover the 11 VMs that were made between the first two, and 12 on either side.
  const read = vmsRead(await requestsOf(async () => (await provider()).refreshAll(vms.slice(0, 40))));
  expect(read).toBeLessThanOrEqual(40 + 11 + 2 * 12);
});

test("VMs that are scattered among others cost a bounded number of guesses", async () => {
  const scattered = vms.filter((_, index) => index % 10 === 0);
  const read = vmsRead(await requestsOf(async () => (await provider()).refreshAll(scattered)));
  expect(read).toBeLessThanOrEqual(48 + 3 * scattered.length);
});

test("a batch that the server pages is followed to its end", async () => {
  const { refresh } = await provider();
  let replies;
  const requests = await requestsOf(async () => {
    replies = await Promise.all(vms.map(refresh));
  });
  expect(requests.map(({ method }) => method)).toContain("ContinueRetrievePropertiesEx");
  expect(replies.map(({ state }) => state.moid)).toEqual(vms.map(({ attributes }) => attributes.moid));
});

/** Refreshes the first 31 VMs, which reads the next ones ahead, and then lets someone else change one of those. */
async function withStaleReading(annotation) {
  const started = await provider();
  const requests = await requestsOf(async () => {
    await started.refreshAll(vms.slice(0, 30));
    await started.refresh(vms[30]);
  });
  const stale = vms.slice(31).find((vm) => requests.some(({ body }) => body?.includes(`>${vm.attributes.moid}<`)));
  expect(stale).toBeDefined();
  await reconfigure(stale, { annotation });
  return { ...started, stale };
}

const update = (server, { attributes, private: notes }, change) =>
  server.apply(TYPE, {
    prior: attributes,
    config: attributes,
    planned: { ...attributes, ...change },
    private: Buffer.from(notes, "base64"),
  });

test("a read after a write is never served from before it", async () => {
  const { server, refresh, stale } = await withStaleReading("before the write");
  expect((await update(server, vms[0], { boot_delay: 1 })).diagnostics).toEqual([]);
  expect((await refresh(stale)).state.annotation).toBe("before the write");
});

test("an apply never uses what was read ahead", async () => {
  const { server, stale } = await withStaleReading("during the apply");
  const requests = await requestsOf(() => update(server, stale, { annotation: "during the apply" }));
  expect(requests.filter(({ method }) => method === "ReconfigVM_Task")).toEqual([]);
});

test("what was read ahead expires", async () => {
  const { refresh, stale } = await withStaleReading("a minute ago");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
  expect((await refresh(stale)).state.annotation).toBe("a minute ago");
});

test("a deleted or forbidden VM does not fail its batch, nor is one taken for the other", async () => {
  const [deleted, forbidden] = [3, 45];
  await sandbox.govc("vm.destroy", `estate-${deleted}`);
  await sandbox.forbid({ object: vms[forbidden].attributes.moid });
  const replies = await (await provider()).refreshAll(vms.slice(0, 60));
  const outcomes = replies.map(({ state, diagnostics }) =>
    diagnostics.length > 0 ? "error" : state ? "read" : "gone",
  );
  expect(outcomes).toEqual(replies.map((_, index) => ({ [deleted]: "gone", [forbidden]: "error" })[index] ?? "read"));
  expect(replies[forbidden].state).toEqual(vms[forbidden].attributes);
});

test("50 clones at the default parallelism all come out whole", async () => {
  await sandbox.allowAll();
  const many = await workspace(sandbox, { prelude: false });
  many.file("prelude.tf", "");
  expect((await many.apply(configuration("many", 50, tag))).warnings).toEqual([]);
  for (let index = 0; index < 50; index++) {
    const { config, runtime } = await sandbox.vm(`many-${index}`);
    const count = (type) => config.hardware.device.filter(({ _typeName }) => _typeName === type).length;
    expect([count("VirtualDisk"), count("VirtualVmxnet3"), runtime.powerState]).toEqual([2, 2, "poweredOn"]);
  }
  await many.expectSettled();
});
