import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import {
  CertificateError,
  Client,
  isA,
  isFault,
  LoginError,
  type MoRef,
  moRef,
  OutcomeUnknownError,
  UnsupportedError,
} from "../../src/vsphere/index.ts";
import {
  AmbiguousNameError,
  datacenterOf,
  findByPath,
  findOne,
  NotFoundError,
  pathOf,
} from "../../src/vsphere/inventory.ts";
import { listPolicies, policiesOf } from "../../src/vsphere/policies.ts";
import { restVerbs } from "../../src/vsphere/rest.ts";
import { attachedTags, attachTags, detachTags } from "../../src/vsphere/tags.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";

let sandbox: Sandbox;
let vc: Client;
let vm: MoRef;
let folder: MoRef;
let datacenterId: string;
const scratch = mkdtempSync(join(tmpdir(), "holdfast-client-"));

function connect(settings = {}, { server, user, password, certificatePath } = sandbox) {
  const client = new Client({ server, user, password, caCertificate: certificatePath, ...settings });
  onTestFinished(() => client.close());
  return client;
}
const methods = async () => (await sandbox.requests()).map(({ method }) => method);
const countOf = async (part) => (await methods()).filter((method) => method.includes(part)).length;
const nameOf = async (client = vc) => (await client.read("VirtualMachine", vm.value, ["name"]))?.name;
const annotate = (annotation, options) => vc.task("ReconfigVM_Task", vm, { spec: { annotation } }, options);
const annotation = async () => (await sandbox.object(vm.value)).config.annotation;
const clone = (name, client = vc) =>
  client.task("CloneVM_Task", vm, { folder, name, spec: { location: {}, powerOn: false, template: false } });
const failure = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(async () => {
  await sandbox.stop();
  rmSync(scratch, { recursive: true });
});
beforeEach(async () => {
  vc = connect();
  [vm, folder] = await Promise.all([findByPath(vc, "/DC0/vm/template"), findByPath(vc, "/DC0/vm")]);
  datacenterId = (await findByPath(vc, "/DC0")).value;
  await sandbox.resetRequests();
});
afterEach(() => sandbox.allowAll());

describe("logins", () => {
  test("nothing is asked of the settings before first use", async () => {
    const client = new Client(() => {
      throw new Error("no server set");
    });
    await expect(client.about()).rejects.toThrow("no server set");
    await client.close();
  });

  test("a wrong password is tried once, whoever asks", async () => {
    const client = connect({ password: "wr0ng" });
    const errors = await Promise.all(
      [nameOf(client), client.rest.get("/rest/com/vmware/cis/tagging/tag")].map(failure),
    );
    for (const error of [...errors, await failure(client.about())]) {
      expect(error).toBeInstanceOf(LoginError);
      expect(error.message).not.toContain("wr0ng");
    }
    expect([await countOf("Login"), await countOf("/session")]).toEqual([1, 0]);
  });

  test("the certificate is verified unless that is turned off", async () => {
    await expect(connect({ caCertificate: undefined }).about()).rejects.toThrow(CertificateError);
    expect(await methods()).toEqual([]);
    expect((await connect({ caCertificate: undefined, allowUnverifiedSsl: true }).about()).isVCenter).toBe(true);
  });

  test("expired logins are renewed once for all callers, and closing ends both", async () => {
    await Promise.all([attachedTags(vc, vm), annotate("first"), listPolicies(vc)]);
    await sandbox.expireSessions();
    const [name] = await Promise.all([
      nameOf(),
      attachedTags(vc, vm),
      annotate("second"),
      policiesOf(vc, vm.value, []),
    ]);
    expect([name, await annotation(), await countOf("Login")]).toEqual(["template", "second", 1]);
    expect(await sandbox.sessions()).toEqual({ soap: 1, rest: 1 });
    await vc.close();
    expect(await sandbox.sessions()).toEqual({ soap: 0, rest: 0 });
  });

  test("a persisted login is private, reused, and replaced when it has expired", async () => {
    const directory = join(scratch, "logins");
    const run = async () => {
      const client = connect({ persistSession: true, vimSessionPath: directory, restSessionPath: directory });
      await Promise.all([nameOf(client), attachedTags(client, vm)]);
      await client.close();
      return [await countOf("Login"), await countOf("/session")];
    };
    expect([await run(), await run()]).toEqual([
      [1, 1],
      [1, 1],
    ]);
    expect(readdirSync(directory).map((name) => statSync(join(directory, name)).mode & 0o777)).toEqual([0o600, 0o600]);
    await sandbox.expireSessions();
    expect(await run()).toEqual([2, 2]);
    await sandbox.expireSessions();
  });

  test("the keep-alive pings", async () => {
    const ping = await sandbox.inject({ method: "CurrentTime", action: { hold: "reply" } });
    await connect({ keepAliveMinutes: 0.001 }).about();
    await ping.reached();
    await ping.release();
    expect(await methods()).toContain("CurrentTime");
  });

  test("debug files hold the calls and no secret", async () => {
    const logins = join(scratch, "debug-logins");
    const client = connect({
      debug: true,
      debugPath: scratch,
      debugPathRun: "run",
      persistSession: true,
      vimSessionPath: logins,
      restSessionPath: logins,
    });
    await client.task("ReconfigVM_Task", vm, { spec: { extraConfig: [{ key: "guestinfo.key", value: "s3cret" }] } });
    await Promise.all([
      client.read("VirtualMachine", vm.value, ["config"]),
      attachedTags(client, vm),
      listPolicies(client),
    ]);
    const contents = (directory) => readdirSync(directory).map((name) => readFileSync(join(directory, name), "utf8"));
    const all = contents(join(scratch, "debug/run")).join();
    expect(all).toContain("guestinfo.key");
    for (const secret of ["s3cret", `>${sandbox.password}</password`, ...contents(logins)])
      expect(all).not.toContain(secret);
  });
});

describe("reads", () => {
  test("concurrent reads of different things share one request", async () => {
    const [machine, place, whole] = await Promise.all([
      vc.read("VirtualMachine", vm.value, ["config.hardware.device", "runtime.powerState"]),
      vc.read("Folder", folder.value, ["name"]),
      vc.read("VirtualMachine", vm.value, ["config"]),
    ]);
    expect(machine["config.hardware.device"].filter((device) => isA(device, "VirtualDisk"))).toHaveLength(1);
    expect([machine["runtime.powerState"], place, whole.config.name]).toEqual([
      "poweredOff",
      { name: "vm" },
      "template",
    ]);
    expect(await methods()).toEqual(["RetrievePropertiesEx"]);
  });

  test("only a missing object reads as undefined, and it spares its neighbours", async () => {
    expect(await Promise.all([vc.read("VirtualMachine", "vm-0", ["name"]), nameOf()])).toEqual([undefined, "template"]);
    expect(await vc.read("VirtualMachine", vm.value, ["parentVApp"])).toEqual({});
    await sandbox.forbid({ object: vm.value, privilegeId: "System.Read" });
    await expect(nameOf()).rejects.toThrow(`lacks the privilege System.Read on VirtualMachine ${vm.value}`);
  });

  test("a forbidden path can be tolerated", async () => {
    await sandbox.forbid({ property: "customValue" });
    expect(await vc.read("VirtualMachine", vm.value, ["name", "customValue"], { tolerateForbidden: true })).toEqual({
      name: "template",
    });
    await expect(vc.read("VirtualMachine", vm.value, ["name", "customValue"])).rejects.toThrow("NoPermission");
  });

  test("a long list asks for most of its pages side by side", async () => {
    const parent = await vc.call("CreateFolder", folder, { name: "very many" });
    const made = Array.from({ length: 520 }, (_, index) => `f${index}`);
    await Promise.all(made.map((name) => vc.call("CreateFolder", parent, { name })));
    const names = (await vc.list(parent, "Folder", ["name"])).map(({ name }) => name);
    expect(names.sort()).toEqual(made.sort());
    expect(await countOf("ContinueRetrieve")).toBe(2);
    await vc.task("Destroy_Task", parent);
  });

  test("a list follows pages, and starts over when one is lost", async () => {
    const parent = await vc.call("CreateFolder", folder, { name: "many" });
    for (let index = 0; index < 130; index++) await vc.call("CreateFolder", parent, { name: `f${index}` });
    await sandbox.inject({ method: "ContinueRetrievePropertiesEx", action: { drop: "reply" } });
    const names = (await vc.list(parent, "Folder", ["name"])).map(({ name }) => name);
    expect([names.length, new Set(names).size, await countOf("ContinueRetrieve")]).toEqual([130, 130, 2]);
    await vc.task("Destroy_Task", parent);
  });

  test.each([{ status: 503 }, { drop: "reply" }])("after %j a read is repeated and a write is not", async (action) => {
    await sandbox.inject({ method: "RetrievePropertiesEx", times: 2, action });
    expect(await nameOf()).toBe("template");
    await sandbox.inject({ method: "ReconfigVM_Task", action });
    await expect(annotate("lost")).rejects.toThrow(OutcomeUnknownError);
    await sandbox.inject({ method: "POST /rest/com/vmware/cis/tagging/category", action });
    const create_spec = { name: "lost", description: "", cardinality: "SINGLE", associable_types: [] };
    await expect(vc.rest.post("/rest/com/vmware/cis/tagging/category", { create_spec })).rejects.toThrow(
      OutcomeUnknownError,
    );
    expect([await countOf("ReconfigVM_Task"), await countOf("tagging/category")]).toEqual([1, 1]);
  });
});

describe("tasks and watches", () => {
  test("connecting, cloning, reconfiguring, starting and reading back take under 25 requests", async () => {
    const client = connect();
    const made = await clone("cheap", client);
    await client.task("ReconfigVM_Task", made, { spec: { numCPUs: 2 } });
    await client.task("PowerOnVM_Task", made);
    expect(
      await client.watch(
        "VirtualMachine",
        made.value,
        ["guest.ipAddress"],
        (now) => now["guest.ipAddress"] || undefined,
      ),
    ).toMatch(/\d/);
    await client.read("VirtualMachine", made.value, ["config"]);
    expect((await methods()).length).toBeLessThan(25);
  });

  test("parallel tasks share one collector and each get their own result", async () => {
    const names = Array.from({ length: 12 }, (_, index) => `parallel-${index}`);
    const made = await Promise.all(names.map((name) => clone(name)));
    expect(await Promise.all(made.map(async ({ value }) => (await sandbox.object(value)).name))).toEqual(names);
    await Promise.all(made.map((ref) => vc.task("Destroy_Task", ref)));
    expect([await countOf("CreatePropertyCollector"), await countOf("CreateFilter")]).toEqual([1, 1]);
  });

  test("a busy VM is tried again; another fault is thrown", async () => {
    await sandbox.inject({ method: "ReconfigVM_Task", times: 2, action: { taskFault: "TaskInProgress" } });
    await annotate("patient");
    expect(await annotation()).toBe("patient");
    expect(isFault(await failure(clone("template")), "DuplicateName")).toBe(true);
  });

  test.each([
    ["task", false],
    ["result", true],
  ])("an abort while the server holds the %s cancels, and reports the truth", async (hold, succeeds) => {
    const held = await sandbox.inject({ method: "ReconfigVM_Task", action: { hold } });
    const cancel = await sandbox.inject({ method: "CancelTask", action: { hold: "reply" } });
    const controller = new AbortController();
    const outcome = annotate(hold, { signal: controller.signal }).then(
      () => "done",
      (error) => error.fault._type,
    );
    await held.reached();
    controller.abort();
    await cancel.reached();
    await cancel.release();
    await held.release();
    expect([await outcome, (await annotation()) === hold]).toEqual([succeeds ? "done" : "RequestCanceled", succeeds]);
  });

  test.each(["expiry", "drop"])("a running task is seen through despite: %s", async (trouble) => {
    const held = await sandbox.inject({ method: "ReconfigVM_Task", action: { hold: "task" } });
    const wait = await sandbox.inject({
      method: "WaitForUpdatesEx",
      action: trouble === "drop" ? { drop: "reply" } : { hold: "request" },
    });
    const done = annotate(trouble);
    await wait.reached();
    if (trouble === "expiry") await sandbox.expireSessions();
    await wait.release();
    await expect.poll(() => countOf("CreateFilter"), { timeout: 20_000 }).toBe(2);
    await held.release();
    await done;
    expect([await annotation(), await countOf("ReconfigVM_Task")]).toEqual([trouble, 1]);
  });

  test("a watch sees a change, times out, can be aborted, and notices deletion", async () => {
    const made = await clone("watched");
    const until = (state, options) =>
      vc.watch(
        "VirtualMachine",
        made.value,
        ["runtime.powerState"],
        (now) => now["runtime.powerState"] === state || undefined,
        options,
      );
    expect(await until("poweredOn", { timeoutMs: 100 })).toBeUndefined();
    expect(await Promise.all([until("poweredOn"), vc.task("PowerOnVM_Task", made)])).toEqual([true, undefined]);
    await vc.task("PowerOffVM_Task", made);
    await expect(until("poweredOn", { signal: AbortSignal.timeout(100) })).rejects.toThrow(/timeout/);
    const [error] = await Promise.all([failure(until("poweredOn")), vc.task("Destroy_Task", made)]);
    expect(isFault(error, "ManagedObjectNotFound")).toBe(true);
    await annotate("still working");
  });

  test("a watch notices the deletion of an object that the server never got to report", async () => {
    const made = await clone("fleeting");
    const wait = await sandbox.inject({ method: "WaitForUpdatesEx", action: { hold: "request" } });
    const outcome = failure(connect().watch("VirtualMachine", made.value, ["name"], () => undefined));
    await wait.reached();
    await vc.task("Destroy_Task", made);
    await wait.release();
    expect(isFault(await outcome, "ManagedObjectNotFound")).toBe(true);
  });
});

describe("inventory", () => {
  const find = (name, more = {}) =>
    findOne(vc, { types: ["VirtualMachine"], root: "vm", what: "virtual machine", datacenterId, name, ...more });

  test("paths are shared between callers and follow our own writes", async () => {
    const odd = await vc.call("CreateFolder", folder, { name: "10/24" });
    await sandbox.resetRequests();
    expect(await Promise.all([pathOf(vc, vm), pathOf(vc, odd)])).toEqual(["/DC0/vm/template", "/DC0/vm/10%2f24"]);
    expect((await datacenterOf(vc, folder)).ref.value).toBe(datacenterId);
    expect(await methods()).toEqual(["RetrievePropertiesEx"]);
    expect(await find("10/24", { types: ["Folder"] })).toEqual(odd);
    await vc.task("Rename_Task", odd, { newName: "plain" });
    expect(await pathOf(vc, odd)).toBe("/DC0/vm/plain");
  });

  test("names, paths, wildcards and ids find one object", async () => {
    for (const name of ["template", "./template", "/DC0/vm/template", "/DC?/*/temp*", "templ[a-c]te", vm.value])
      expect(await find(name), name).toEqual(vm);
    const pool = await find("DC0_C0/Resources", { types: ["ResourcePool"], root: "host" });
    expect(await pathOf(vc, pool)).toBe("/DC0/host/DC0_C0/Resources");
    expect((await find("DC0_DVPG0", { types: ["Network"], root: "network" })).type).toBe("DistributedVirtualPortgroup");
  });

  test("a wrong name gets suggestions, and an ambiguous one its candidates", async () => {
    const missing = await failure(find("tempalte"));
    expect(missing).toBeInstanceOf(NotFoundError);
    expect(missing.message).toBe(
      'No virtual machine in the datacenter /DC0 matches "tempalte". Did you mean "template"?',
    );
    expect((await failure(find("elsewhere/template"))).suggestions).toEqual(["/DC0/vm/template"]);
    const ambiguous = await failure(find("Resources", { types: ["ResourcePool"] }));
    expect(ambiguous).toBeInstanceOf(AmbiguousNameError);
    expect(ambiguous.message).toContain("/DC0/host/DC0_C0/Resources");
    expect(await find("*", { filter: ({ value }) => value === vm.value })).toEqual(vm);
    await expect(find("template", { datacenterId: "DC0" })).rejects.toThrow('No datacenter has the id "DC0"');
  });
});

test("tags are attached, read in one request, and detached; a bad one is an error", async () => {
  const create = (kind, create_spec) => vc.rest.post(`/rest/com/vmware/cis/tagging/${kind}`, { create_spec });
  const category_id = await create("category", {
    name: "c",
    description: "",
    cardinality: "MULTIPLE",
    associable_types: [],
  });
  const tag = await create("tag", { name: "t", description: "", category_id });
  await attachTags(vc, vm, [tag]);
  expect(await Promise.all([attachedTags(vc, vm), attachedTags(vc, folder)])).toEqual([[tag], []]);
  expect(await countOf("list-attached")).toBe(1);
  await expect(attachTags(vc, vm, ["urn:nothing"])).rejects.toThrow(/could be attached.*urn:nothing/s);
  await detachTags(restVerbs(vc.unguarded.rest), vm, [tag]);
  expect(await attachedTags(vc, vm)).toEqual([]);
  expect((await failure(vc.rest.get("/rest/com/vmware/cis/tagging/tag/id:none"))).isNotFound).toBe(true);
});

test("policies are listed, and read for many VMs in one request", async () => {
  expect((await listPolicies(vc)).map(({ name }) => name)).toContain("vSAN Default Storage Policy");
  const other = await findByPath(vc, "/DC0/vm/DC0_H0_VM0");
  const none = { disks: new Map() };
  const both = () => [vm, other].map(({ value }) => policiesOf(vc, value, [2000]));
  expect(await Promise.all(both())).toEqual([none, none]);
  await sandbox.forbid({ method: "PbmQueryAssociatedProfiles", privilegeId: "StorageProfile.View" });
  for (const error of await Promise.all(both().map(failure))) expect(isFault(error, "NoPermission")).toBe(true);
  expect([await countOf("PbmQueryAssociatedProfiles"), await countOf("PbmRetrieveServiceContent")]).toEqual([2, 1]);
});

test("the vSAN service answers", async () => {
  const cluster = await findByPath(vc, "/DC0/host/DC0_C0");
  const system = moRef("VsanVcClusterConfigSystem", "vsan-cluster-config-system");
  expect(isA(await vc.vsan.call("VsanClusterGetConfig", system, { cluster }), "VsanClusterConfigInfo")).toBe(true);
});

test("datastore files stream both ways, also after an expired login", async () => {
  const path = (name) => `/folder/${name}?dcPath=DC0&dsName=LocalDS_0`;
  await sandbox.expireSessions();
  (await vc.http(path("a.txt"), { method: "PUT", body: () => Readable.from([Buffer.from("hello")]) })).body.resume();
  expect(await text((await vc.http(path("a.txt"))).body)).toBe("hello");
  expect(await failure(vc.http(path("none.txt")))).toMatchObject({ status: 404, isNotFound: false });
});

test("an old standalone host is sent nothing that it lacks", async () => {
  const host = await startSandbox({ esx: true, apiVersion: "5.5" });
  onTestFinished(() => host.stop());
  const client = connect({}, host);
  const about = await client.about();
  expect([
    about.isVCenter,
    about.supports("VirtualTPM"),
    about.releaseOf("VirtualMachineBootOptions", "efiSecureBootEnabled"),
  ]).toEqual([false, false, "6.5"]);
  const [{ ref, ...values }] = await client.list(about.content.rootFolder, "VirtualMachine", [
    "name",
    "config.createDate",
  ]);
  expect(Object.keys(values)).toEqual(["name"]);
  expect(await pathOf(client, ref)).toBe(`/ha-datacenter/vm/${values.name}`);
  await client.task("ReconfigVM_Task", ref, { spec: { bootOptions: { efiSecureBootEnabled: false } } });
  expect([await attachedTags(client, ref), await policiesOf(client, ref.value, [])]).toEqual([
    [],
    { disks: new Map() },
  ]);
  await expect(client.rest.get("/rest/com/vmware/cis/tagging/tag")).rejects.toThrow(UnsupportedError);
  await expect(listPolicies(client)).rejects.toThrow(UnsupportedError);
});

test("tasks, watches and lookups also work on plain vcsim", async () => {
  const plain = await startSandbox({ plain: true });
  onTestFinished(() => plain.stop());
  const client = connect({}, plain);
  const source = await findOne(client, { types: ["VirtualMachine"], name: "DC0_H0_VM0", what: "virtual machine" });
  const { parent } = await client.read("VirtualMachine", source.value, ["parent"]);
  async function life(name) {
    const spec = { location: {}, powerOn: false, template: false };
    const made = await client.task("CloneVM_Task", source, { folder: parent, name, spec });
    const isOn = (now) => now["runtime.powerState"] === "poweredOn" || undefined;
    await Promise.all([
      client.watch("VirtualMachine", made.value, ["runtime.powerState"], isOn),
      client.task("PowerOnVM_Task", made),
    ]);
    const path = await pathOf(client, made);
    await client.task("PowerOffVM_Task", made);
    await client.task("Destroy_Task", made);
    return [path, await client.read("VirtualMachine", made.value, ["name"])];
  }
  expect(await life("alone")).toEqual(["/DC0/vm/alone", undefined]);
  const names = [..."abcdefgh"];
  expect(await Promise.all(names.map(life))).toEqual(names.map((name) => [`/DC0/vm/${name}`, undefined]));
});
