import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { describeAppliance, environmentXml, withPackage } from "../../src/ovf/index.ts";
import { importAppliance } from "../../src/resources/content/import-appliance.ts";
import * as library from "../../src/resources/content/library/api.ts";
import {
  createTemplateItem,
  deployOvfItem,
  deployTemplateItem,
  filterOvfItem,
  templateOfItem,
} from "../../src/resources/content/library/deploy.ts";
import { readItemDescriptor } from "../../src/resources/content/library/descriptor.ts";
import { uploadItem } from "../../src/resources/content/library/upload.ts";
import { closedGate } from "../../src/resources/define.ts";
import { Client, moRef, typed } from "../../src/vsphere/index.ts";
import {
  access,
  applianceFiles,
  archiveOf,
  item,
  serveFiles,
  stallAfter,
  streamOptimizedDisk,
  writeFiles,
  writeOva,
} from "../support/appliance.ts";
import { startSandbox } from "../support/sandbox.ts";

const root = mkdtempSync(join(tmpdir(), "holdfast-content-"));
const scratch = () => mkdtempSync(join(root, "case-"));
const routes = {};
const web = await serveFiles(routes);
afterAll(async () => {
  await web.close();
  rmSync(root, { recursive: true });
});

function served(name, route) {
  routes[name] = route;
  return new URL(web.url(name));
}

const large = () => archiveOf(applianceFiles({ disks: [{ capacity: 1, padding: 400_000 }] }));
const damaged = (spec) =>
  archiveOf({ ...applianceFiles(spec), "appliance-disk1.vmdk": streamOptimizedDisk(2 ** 30, 1) });
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** A download that stops half-way until it is resumed. */
async function paused() {
  const content = await large();
  const download = {
    route(response) {
      response.write(content.subarray(0, 200_000));
      download.resume = () => response.end(content.subarray(200_000));
    },
  };
  return download;
}

function useServer(options) {
  const on = {};
  beforeAll(async () => {
    on.sandbox = await startSandbox(options);
    const { server, user, password } = on.sandbox;
    on.vc = new Client({ server, user, password, allowUnverifiedSsl: true });
    on.gate = closedGate(on.vc);
    const template = await on.sandbox.vm(options?.esx ? (await on.sandbox.vms())[0] : "template");
    const ref = ({ type, value }) => moRef(type, value);
    Object.assign(on, { template: ref(template.self), pool: ref(template.resourcePool), folder: ref(template.parent) });
    Object.assign(on, { datastore: ref(template.datastore[0]), network: ref(template.network[0]) });
  });
  afterAll(async () => {
    await on.vc.close();
    await on.sandbox.stop();
  });
  on.deploy = (name, source, request = {}, options = {}) =>
    withPackage(source, { ...access, ...options }, (opened) => {
      const { pool, datastore, folder, network } = on;
      const placed = { name, pool, datastore, folder, networks: new Map([["Network 1", network]]) };
      return importAppliance(on.vc, opened, { ...placed, ...request }, options);
    });
  on.devices = async (name, type) =>
    (await on.sandbox.vm(name)).config.hardware.device.filter((d) => d._typeName === type);
  return on;
}

describe("importing on vCenter", () => {
  const on = useServer();

  it("applies the option, properties, format and edits, and sends every disk whole", async () => {
    const disks = [
      { capacity: 1, padding: 300_000 },
      { capacity: 2, gzip: true, chunkSize: 90 },
      // biome-ignore lint/suspicious/noTemplateCurlyInString: OVF's own syntax
      { capacity: "${gb}", file: null },
    ];
    const properties = [
      { key: "gb", type: "int", value: "3", hidden: true },
      { class: "app", key: "secret", password: true },
    ];
    const source = served("get", await archiveOf(applianceFiles({ disks, properties })));
    const request = {
      deploymentOption: "large",
      diskProvisioning: "eagerZeroedThick",
      properties: new Map([
        ["gb", "5"],
        ["app.secret", "<s&>"],
      ]),
    };
    const editSpec = (spec) => Object.assign(spec.configSpec, { annotation: "edited" });
    const ref = await on.deploy("whole", source, request, { editSpec });

    const vm = await on.sandbox.vm("whole");
    expect(vm.self.value).toBe(ref.value);
    expect(vm.config).toMatchObject({
      annotation: "edited",
      guestId: "ubuntu64Guest",
      hardware: { numCPU: 6, memoryMB: 8192 },
    });
    expect(await on.devices("whole", "VirtualDisk")).toMatchObject(
      [1, 2, 5].map((gib) => ({ capacityInKB: gib * 2 ** 20, backing: { eagerlyScrub: true } })),
    );
    expect(await on.sandbox.control("uploads", "whole")).toMatchObject(
      [streamOptimizedDisk(2 ** 30, 300_000), streamOptimizedDisk(2 ** 31)].map((disk) => ({
        sha256: sha256(disk),
        cookie: false,
      })),
    );
    expect(await on.sandbox.control("guestProperties", "whole")).toEqual({ gb: "5", "app.secret": "<s&>" });
    const shown = await on.vc.read("VirtualMachine", ref.value, ["config.vAppConfig"]);
    expect(JSON.stringify(shown)).toMatch(/^(?!.*s&).*"secret"/);
    expect(web.requests.filter(({ name }) => name === "get")).toHaveLength(1);
  });

  it("puts an ISO that the appliance brings", async () => {
    const extraItems =
      item({ Address: 0, ElementName: "IDE", InstanceID: 50, ResourceType: 5 }) +
      item({
        AddressOnParent: 0,
        ElementName: "CD",
        HostResource: "ovf:/file/iso",
        InstanceID: 51,
        Parent: 50,
        ResourceType: 15,
      });
    const files = { ...applianceFiles({ extraItems, manifest: false }), "seed.iso": "image" };
    files["appliance.ovf"] = files["appliance.ovf"].replace(
      "</References>",
      '<File ovf:id="iso" ovf:href="seed.iso"/>$&',
    );
    await on.deploy("with-iso", writeFiles(scratch(), files));
    expect((await on.sandbox.control("uploads", "with-iso"))[1].sha256).toBe(sha256("image"));
  });

  it("puts the NVRAM file of an exported VM", async () => {
    const files = { ...applianceFiles({ manifest: false }), "appliance.nvram": "firmware settings" };
    files["appliance.ovf"] = files["appliance.ovf"]
      .replace("</References>", '<File ovf:id="nv" ovf:href="appliance.nvram"/>$&')
      .replace("</VirtualHardwareSection>", '<vmw:ExtraConfig vmw:key="nvram" vmw:value="ovf:/file/nv"/>$&');
    await on.deploy("with-nvram", served("nvram", await archiveOf(files)));
    expect((await on.sandbox.control("uploads", "with-nvram"))[1].sha256).toBe(sha256("firmware settings"));
  });

  it.each([
    ["checksum", () => damaged(), /appliance-disk1.vmdk.* does not match/],
    ["truncated", async () => (await large()).subarray(0, 200_000), /appliance-disk1.vmdk.* is truncated/],
    ["stalled", async () => stallAfter(await large(), 200_000), /appliance-disk1.vmdk.*stalled/],
    ["missing", () => archiveOf({ "a.ovf": applianceFiles()["appliance.ovf"] }), /lacks "appliance-disk1.vmdk"/],
    [
      "not-a-disk",
      () => archiveOf({ ...applianceFiles({ manifest: false }), "appliance-disk1.vmdk": "text" }),
      /Cannot upload appliance-disk1.vmdk.*500/,
    ],
  ])("leaves no VM when the archive is at fault: %s", async (name, route, message) => {
    await expect(on.deploy(name, served(name, await route()), {}, { stallMs: 1000 })).rejects.toThrow(message);
    expect(await on.sandbox.vms()).not.toContain(name);
  });

  it("leaves no VM when interrupted", async () => {
    const interrupt = new AbortController();
    const running = on.deploy(
      "stopped",
      served("stopped", stallAfter(await large(), 200_000)),
      {},
      { signal: interrupt.signal },
    );
    await vi.waitFor(async () => expect(await on.sandbox.vms()).toContain("stopped"), { timeout: 20_000 });
    interrupt.abort(new Error("interrupted"));
    await expect(running).rejects.toThrow(/^interrupted$/);
    expect(await on.sandbox.vms()).not.toContain("stopped");
  });

  it("returns the VM when only the last answer is lost, and explains a refusal", async () => {
    await on.sandbox.inject({ method: "HttpNfcLeaseComplete", action: { drop: "reply" } });
    const source = await writeOva(scratch());
    expect((await on.deploy("lucky", source)).value).toBe((await on.sandbox.vm("lucky")).self.value);
    await expect(on.deploy("lucky", source)).rejects.toThrow("The server refused the import");
    expect((await on.sandbox.vms()).filter((name) => name === "lucky")).toHaveLength(1);
  });

  it("outlasts the lease's time-out", async () => {
    await on.sandbox.control("setLeaseTimeout", 2);
    const content = await large();
    const slow = (response) => {
      response.write(content.subarray(0, 200_000));
      setTimeout(() => response.end(content.subarray(200_000)), 3000);
    };
    await on.deploy("slow", served("slow", slow)).finally(() => on.sandbox.control("setLeaseTimeout", 300));
    expect(await on.sandbox.vms()).toContain("slow");
  });

  it("says so when the lease expires, and leaves no VM", async () => {
    await on.sandbox.control("setLeaseTimeout", 1);
    const renewals = await on.sandbox.inject({
      method: "HttpNfcLeaseProgress",
      times: 1000,
      action: { fault: "SystemError" },
    });
    const download = await paused();
    const outcome = on.deploy("expired", served("expired", download.route)).catch((error) => error);
    await renewals.reached();
    await vi.waitFor(async () => expect(await on.sandbox.vms()).not.toContain("expired"), { timeout: 20_000 });
    await renewals.release();
    await on.sandbox.control("setLeaseTimeout", 300);
    download.resume();
    expect((await outcome).message).toMatch(/ended the import of .*expired.*timed out/s);
    expect(await on.sandbox.vms()).not.toContain("expired");
  });

  it("keeps vApp properties through a clone, edits one, and removes them all", async () => {
    const source = await on.deploy("base", await writeOva(scratch()), {
      properties: new Map([
        ["secret", "s"],
        ["hostname", "h"],
      ]),
    });
    const spec = { location: {}, template: false, powerOn: false };
    const clone = await on.vc.task("CloneVM_Task", source, { folder: on.folder, name: "copy", spec });
    const reconfigure = (changes) => on.vc.task("ReconfigVM_Task", clone, { spec: changes });
    const edit = (key, value) =>
      reconfigure({ vAppConfig: { property: [{ operation: "edit", info: { key, value } }] } });
    await edit(0, "");
    await expect(edit(2, "x")).rejects.toThrow("not user configurable");
    expect(await on.sandbox.control("guestProperties", "copy")).toEqual({
      hostname: "",
      secret: "s",
      internal: "fixed",
    });
    await reconfigure({ vAppConfig: { property: [{ operation: "remove", removeKey: typed("int", 1) }] } });
    expect(await on.sandbox.control("guestProperties", "copy")).not.toHaveProperty("secret");
    await reconfigure({ vAppConfigRemoved: true });
    expect((await on.sandbox.vm("copy")).config.vAppConfig).toBeUndefined();
  });

  it("lends a drive to the ISO transport, and needs one", async () => {
    const driveless = await on.deploy("driveless", await writeOva(scratch(), { transport: "iso" }));
    await expect(on.vc.task("PowerOnVM_Task", driveless, {})).rejects.toThrow("needs a CD-ROM");
    const extraItems =
      item({ Address: 0, ElementName: "IDE", InstanceID: 50, ResourceType: 5 }) +
      item({ AddressOnParent: 0, ElementName: "CD", InstanceID: 51, Parent: 50, ResourceType: 15 });
    const ref = await on.deploy("seeded", await writeOva(scratch(), { transport: "iso", extraItems }));
    const image = async () => (await on.devices("seeded", "VirtualCdrom"))[0].backing.fileName;
    await on.vc.task("PowerOnVM_Task", ref, {});
    expect(await image()).toBe("[LocalDS_0] seeded/_ovfenv-seeded.iso");
    await on.vc.task("PowerOffVM_Task", ref, {});
    expect(await image()).toBeUndefined();
  });

  it("needs the network's real name where hosts have no standard switch", async () => {
    await on.sandbox.control("removeStandardSwitches");
    const source = await writeOva(scratch());
    await expect(on.deploy("nsx", source, { networks: new Map([["VM Network", on.network]]) })).rejects.toThrow(
      "any virtual network",
    );
    await on.deploy("nsx", source);
    expect((await on.devices("nsx", "VirtualVmxnet3"))[0].backing.port.portgroupKey).toBe(on.network.value);
  });

  describe("content libraries", () => {
    let library_id = "";
    beforeAll(async () => {
      const storage_backings = [{ type: "DATASTORE", datastore_id: on.datastore.value }];
      library_id = await library.createLibrary(on.vc, { name: "images", type: "LOCAL", storage_backings });
    });

    it("take an appliance, describe it and deploy it", async () => {
      const spec = {
        disks: [{ capacity: 1, file: "disks/a b.vmdk.gz", gzip: true, chunkSize: 90 }],
        properties: [{ class: "vami", key: "ip0", instance: "A" }],
      };
      const id = await uploadItem(
        on,
        { library_id, name: "app", type: "ovf" },
        served("item", await archiveOf(applianceFiles(spec))),
        access,
      );
      expect(await library.findItems(on.vc, { library_id, name: "app" })).toEqual([id]);
      const descriptor = await readItemDescriptor(on.vc, id);
      expect(descriptor.files).toMatchObject([{ href: "a b.vmdk", compression: undefined, chunkSize: undefined }]);
      const target = { resource_pool_id: on.pool.value };
      expect((await filterOvfItem(on.vc, id, target)).networks).toEqual(["Network 1"]);

      const [property] = describeAppliance(descriptor).properties;
      const deployment = {
        name: "from-item",
        annotation: "mark",
        target,
        deploymentOption: "large",
        networks: new Map([["Network 1", on.network.value]]),
        properties: [{ property, value: "10.0.0.5" }],
      };
      const ref = await deployOvfItem(on.vc, id, deployment);
      expect((await on.sandbox.object(ref.value)).config).toMatchObject({
        annotation: "mark",
        hardware: { numCPU: 6 },
      });
      expect(await on.sandbox.control("guestProperties", "from-item")).toEqual({ "vami.ip0.A": "10.0.0.5" });
      await expect(deployOvfItem(on.vc, id, { ...deployment, deploymentOption: "huge" })).rejects.toThrow(
        "deploymentOption",
      );
    });

    it("take an ISO by its type, whatever its URL", async () => {
      const id = await uploadItem(on, { library_id, name: "boot", type: "iso" }, served("latest", "image"), access);
      expect(await on.sandbox.files("LocalDS_0")).toContain(`contentlib-${library_id}/${id}/latest.iso`);
      await library.updateItem(on.vc, id, { name: "renamed" });
      expect(await library.getItem(on.vc, id)).toMatchObject({ name: "renamed" });
      await library.deleteItem(on.gate, id);
      expect(await library.getItem(on.vc, id)).toBeUndefined();
    });

    it.each([
      ["checksum", "ovf", () => damaged(), /appliance-disk1.vmdk.* does not match/],
      ["truncated", "ovf", async () => (await large()).subarray(0, 200_000), /appliance-disk1.vmdk.* is truncated/],
      ["stalled", "ovf", async () => stallAfter(await large(), 200_000), /appliance-disk1.vmdk.*stalled/],
      ["absent", "ovf", () => undefined, /item-absent.*HTTP 404/],
      ["stalled-image", "iso", async () => stallAfter(await large(), 200_000), /item-stalled-image.*stalled/],
      ["absent-image", "iso", () => undefined, /item-absent-image.*HTTP 404/],
    ])("keep no item after a failed upload: %s", async (name, type, route, message) => {
      const source = served(`item-${name}`, await route());
      const uploading = uploadItem(on, { library_id, name, type }, source, { ...access, stallMs: 1000 });
      await expect(uploading).rejects.toThrow(message);
      expect(await library.findItems(on.vc, { library_id, name })).toEqual([]);
    });

    it("keep the session of a slow upload alive", async () => {
      const download = await paused();
      const spec = { library_id, name: "slow", type: "ovf" };
      await on.sandbox.resetRequests();
      const uploading = uploadItem(on, spec, served("slow-item", download.route), { ...access, renewalMs: 50 });
      const renewals = async () =>
        (await on.sandbox.requests()).filter(({ method, status }) => /keep-alive/.test(method) && status === 200);
      await vi.waitFor(async () => expect((await renewals()).length).toBeGreaterThan(1), { timeout: 20_000 });
      download.resume();
      expect([await uploading]).toEqual(await library.findItems(on.vc, spec));
    });

    it("fill an item whose creation went unanswered, and leave a namesake alone", async () => {
      const upload = () => uploadItem(on, { library_id, name: "once", type: "iso" }, served("once", "x"), access);
      await on.sandbox.inject({ method: "library/item", bodyIncludes: "create_spec", action: { drop: "reply" } });
      const id = await upload();
      await expect(upload()).rejects.toThrow(`id = "${id}"`);
      expect(await on.sandbox.files("LocalDS_0")).toContain(`contentlib-${library_id}/${id}/once.iso`);
    });

    it("hold VM templates", async () => {
      const placement = { resource_pool: on.pool.value, folder: on.folder.value };
      const id = await createTemplateItem(on.vc, {
        name: "golden",
        library: library_id,
        source_vm: on.template.value,
        placement,
      });
      expect((await on.sandbox.object((await templateOfItem(on.vc, id)).value)).name).toBe("golden");
      const ref = await deployTemplateItem(on.vc, id, { name: "from-golden", placement });
      expect((await on.sandbox.object(ref.value)).name).toBe("from-golden");
    });

    it("are found, changed and deleted", async () => {
      const images = { id: library_id, type: "LOCAL" };
      await library.updateLibrary(on.vc, images, { description: "new" });
      expect(await library.findLibraries(on.vc, "images")).toEqual([library_id]);
      expect(await library.getLibrary(on.vc, library_id)).toMatchObject({ description: "new" });
      on.gate.made(library_id);
      await library.deleteLibrary(on.gate, images);
      expect(await library.getLibrary(on.vc, library_id)).toBeUndefined();
    });
  });
});

describe("importing on standalone ESXi", () => {
  const on = useServer({ esx: true });

  it("uploads to the host itself, which keeps an environment only while the VM runs", async () => {
    const ref = await on.deploy("edge", await writeOva(scratch()));
    expect(await on.sandbox.control("uploads", "edge")).toHaveLength(1);
    expect((await on.sandbox.vm("edge")).config.vAppConfig).toBeUndefined();

    const value = environmentXml([["hostname", "a&b"]], {
      kind: "VMware ESXi",
      version: "8.0",
      vendor: "VMware, Inc.",
    });
    await on.vc.task("ReconfigVM_Task", ref, { spec: { extraConfig: [{ key: "guestinfo.ovfEnv", value }] } });
    await on.vc.task("PowerOnVM_Task", ref, {});
    expect(await on.sandbox.control("guestProperties", "edge")).toEqual({ hostname: "a&b" });
    await on.vc.task("PowerOffVM_Task", ref, {});
    expect(await on.sandbox.control("guestProperties", "edge")).toEqual({});
  });
});
