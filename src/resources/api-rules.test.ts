// Rules of vCenter that the sandbox does not enforce, checked against scripted replies.
import { expect, test, vi } from "vitest";
import { workingValues } from "../schema/working.ts";
import { enterMaintenance } from "./cluster/hosts.ts";
import { configurationProfile } from "./cluster/lifecycle/configuration-profile.ts";
import { serviceFields, writeServices } from "./cluster/services.ts";
import { resourcePool } from "./compute/resource-pool.ts";
import { probePublisher } from "./content/library/publisher.ts";
import { guestCustomization } from "./guest/customization.ts";
import { vnic } from "./network/vnic/vnic.ts";
import { settingsSpec, storageDrsFields } from "./storage/datastore-clusters/storage-drs-settings.ts";
import { nasDatastore } from "./storage/nas-datastore.ts";
import { refuseIfHoldingNamespaces } from "./supervisor/clusters.ts";

/** A context whose server holds `objects`, by id, and accepts every call. */
function scripted(objects = {}, more = {}) {
  const vc = {
    read: async (_, id) => objects[id],
    call: vi.fn(async () => ({ value: "made" })),
    task: vi.fn(),
    about: async () => ({ content: { customizationSpecManager: {} } }),
    ...more,
  };
  // The plan is not under test here, so the gate hands every call on.
  const gate = { ...vc, admit: async () => {}, made() {} };
  return { vc, gate, notes: {}, report: { warn: vi.fn() }, checkpoint() {}, signal: new AbortController().signal };
}

function values({ fields }, stated) {
  return { ...workingValues(fields, stated), id: stated.id };
}

const SCALING = "scaleCpuAndMemoryShares";

test.each([
  ["disabled", { config: { scaleDescendantsShares: SCALING } }, undefined, 1],
  [SCALING, { runtime: { sharesScalable: SCALING } }, undefined, 0],
  [SCALING, { runtime: { sharesScalable: "disabled" } }, SCALING, 0],
])("a pool that wants %s below %j sends %s", async (wanted, parent, sent, warnings) => {
  const made = { parent: { value: "parent" }, config: { cpuAllocation: {}, memoryAllocation: {} } };
  const context = scripted({ parent, made });
  const it = values(resourcePool, { name: "a", parent_resource_pool_id: "parent", scale_descendants_shares: wanted });
  const id = await resourcePool.create(it, { ...context, config: it });
  made.config.scaleDescendantsShares = context.vc.call.mock.calls[0][2].spec.scaleDescendantsShares;
  expect(made.config.scaleDescendantsShares).toBe(sent);
  expect(context.report.warn).toHaveBeenCalledTimes(warnings);
  expect((await resourcePool.read({ ...it, id }, context)).scale_descendants_shares).toBe(wanted);
});

test.each([
  ["replaces", 1],
  ["merges", 2],
])("a dropped HA option goes, and others' stay, on a server that %s the list", async (behaviour, requests) => {
  let options = { ours: "1", theirs: "2" };
  const list = () => Object.entries(options).map(([key, value]) => ({ key, value }));
  const context = scripted(
    {},
    { read: async () => ({ configurationEx: { drsConfig: {}, dasConfig: { option: list() } } }) },
  );
  context.vc.task.mockImplementation((_, __, { spec }) => {
    const sent = Object.fromEntries(spec.dasConfig.option.map(({ key, value }) => [key, value]));
    options = behaviour === "merges" ? { ...options, ...sent } : sent;
    if (behaviour === "merges" && options.ours === "") delete options.ours;
  });
  const [it, prior] = [{}, { ours: "1" }].map((ha_advanced_options) =>
    workingValues(serviceFields, { ha_advanced_options }),
  );
  await writeServices("c", it, prior, { ...context, config: it });
  expect(options).toEqual({ theirs: "2" });
  expect(context.vc.task).toHaveBeenCalledTimes(requests);
});

test.each([1, 2])("stopped VMs must leave a host only if it has a peer (%i hosts)", async (count) => {
  const context = scripted({ h: { parent: { value: "owner" } }, owner: { host: Array(count).fill({}) } });
  await enterMaintenance("h", 60, context);
  expect(context.vc.task.mock.calls[0][2].evacuatePoweredOffVms).toBe(count > 1);
});

/** Each action's task is named after it, and succeeds with `results[action]`. */
function enableProfile(results, status = "NOT_STARTED") {
  const post = vi.fn(async (path) => /action=(\w+)/.exec(path)[1]);
  const get = async (path) =>
    path.includes("/tasks/") ? { status: "SUCCEEDED", result: results[path.split("/").at(-1)] } : { status };
  const it = values(configurationProfile, { cluster_id: "c", reference_host_id: "h" });
  return { post, done: configurationProfile.create(it, scripted({}, { rest: { get, post } })) };
}

test.each([
  ["checkEligibility", "NOT_ELIGIBLE"],
  ["importFromHost", "ERROR"],
  ["validateConfig", "INVALID"],
  ["precheck", "ERROR"],
])("a profile is not enabled after %s gives %s", async (action, status) => {
  const { post, done } = enableProfile({ [action]: { status, errors: [{ message: { default_message: "Why." } }] } });
  await expect(done).rejects.toThrow("failed: Why.");
  expect(post.mock.lastCall[0]).toContain(action);
});

test("enabling a profile waits for its hosts, and for nobody else's transition", async () => {
  const enable = { status: "SUCCESS_APPLY_INITIATED", apply_task_ID: "hosts" };
  await expect(enableProfile({ enable, hosts: { status: { status: "ERROR" } } }).done).rejects.toThrow("Applying");
  await expect(enableProfile({}, "NOT_ALLOWED_IN_CURRENT_STATE").done).rejects.toThrow("already being given");
});

test.each([
  ["9.0.1", "sha1"],
  ["9.1.0", "sha256"],
])("vCenter %s is given a publisher's %s thumbprint", async (release, digest) => {
  const post = vi.fn().mockResolvedValueOnce({ status: "CERTIFICATE_ERROR" }).mockResolvedValue({ status: "SUCCESS" });
  const vc = { about: async () => ({ release }), trustedThumbprint: async (_, used) => used, rest: { post } };
  await probePublisher(vc, { subscription_url: "https://example.com/lib.json" });
  expect(post.mock.calls.map(([, body]) => body.subscription_info.ssl_thumbprint)).toEqual([undefined, digest]);
});

test("a user's namespace that is named like a service's keeps its Supervisor", async () => {
  const get = async (path) =>
    path.endsWith("/tkg") ? { service_namespace: "svc-tkg-x7k2p" } : [{ supervisor_service: "tkg" }];
  const holding = (...names) =>
    refuseIfHoldingNamespaces(
      { rest: { get } },
      "domain-c8",
      names.map((namespace) => ({ namespace })),
    );
  await expect(holding("svc-tkg-x7k2p", "svc-velero-domain-c8")).resolves.toBeUndefined();
  await expect(holding("svc-tkg-x7k2p", "svc-shop-stage")).rejects.toThrow('holds "svc-shop-stage",');
});

test.each([
  [null, { value: "sealed", plainText: false }, "key"],
  ["new", { value: "new", plainText: true }, undefined],
])("a customization with admin_password %s sends %j and the key %s", async (admin_password, password, key) => {
  const identity = {
    _type: "CustomizationSysprep",
    guiUnattended: { password: { value: "sealed", plainText: false } },
  };
  const call = vi.fn(async () => ({ info: { type: "Windows" }, spec: { identity, encryptionKey: "key" } }));
  const stating = (options) =>
    values(guestCustomization, { id: "w", name: "w", type: "Windows", spec: [{ windows_options: [options] }] });
  const [it, prior] = [stating({ computer_name: "b", admin_password }), stating({ computer_name: "a" })];
  await guestCustomization.update(it, prior, scripted({}, { call }));
  const { spec } = call.mock.lastCall[2].item;
  expect([spec.identity.guiUnattended.password, spec.encryptionKey]).toEqual([password, key]);
});

test.each([
  [true, []],
  [undefined, ["RemoveDatastore"]],
])("an undeclared NFS mount, with imported = %s, leads to %j", async (imported, calls) => {
  const host = ["h1", "h2"].map((value) => ({ key: { value } }));
  const context = scripted({ ds: { host }, h2: { "configManager.datastoreSystem": {} } });
  const [it, prior] = [["h1"], ["h1", "h2"]].map((host_system_ids) =>
    values(nasDatastore, { id: "ds", name: "isos", host_system_ids }),
  );
  await nasDatastore.update(it, prior, { ...context, config: it, notes: { imported } });
  expect(context.vc.call.mock.calls.map(([method]) => method)).toEqual(calls);
});

test.each([
  [true, []],
  [undefined, ["UpdateVirtualNic", "DeselectVnicForNicType"]],
])("an adapter's undeclared address and service, with imported = %s, lead to %j", async (imported, calls) => {
  const spec = { ip: { dhcp: false, ipAddress: "192.0.2.9", subnetMask: "255.255.255.0" } };
  const context = scripted({
    h: {
      "runtime.connectionState": "connected",
      "configManager.networkSystem": { value: "system" },
      "configManager.virtualNicManager": {},
    },
    system: { "networkInfo.vnic": [{ device: "vmk0", portgroup: "Management", spec }] },
  });
  const declared = { id: "h_vmk0", host: "h", portgroup: "Management" };
  const found = { services: ["management"], ipv4: [{ ip: "192.0.2.9", netmask: "255.255.255.0" }] };
  await vnic.update(values(vnic, declared), values(vnic, { ...declared, ...found }), {
    ...context,
    notes: { imported },
  });
  expect(context.vc.call.mock.calls.map(([method]) => method)).toEqual(calls);
  expect(context.report.warn).toHaveBeenCalledTimes(imported ? 1 : 0);
});

test("Storage DRS overrides go with their level, and a changed option is added again", () => {
  const [it, prior] = [
    { sdrs_vm_evacuation_automation_level: "automated", sdrs_advanced_options: { A: "2" } },
    { sdrs_advanced_options: { A: "1" } },
  ].map((stated) => workingValues(storageDrsFields, { sdrs_automation_level: "manual", ...stated }));
  expect(settingsSpec(it, prior, { option: [{ key: "A", value: "1" }] }, { release: "8.0.3" })).toEqual({
    defaultVmBehavior: "manual",
    automationOverrides: { vmEvacuationAutomationMode: "automated" },
    option: [{ operation: "add", option: { key: "A", value: "2" } }],
  });
});
