import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Client, moRef } from "../../src/vsphere/index.ts";
import { lifecycle } from "../support/lifecycle.ts";
import { type Sandbox, startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

let sandbox: Sandbox;
/** Another administrator. */
let other: Client;

beforeAll(async () => {
  sandbox = await startSandbox();
  const { server, user, password, certificatePath } = sandbox;
  other = new Client({ server, user, password, caCertificate: certificatePath });
});
afterAll(async () => {
  await other.close();
  await sandbox.stop();
});

const example = (name) => readFileSync(new URL(`../../examples/${name}.tf`, import.meta.url), "utf8");
const login = (name) => `hostname = "${name}.example.test"\nusername = "root"\npassword = "secret"\n`;

async function observe({ id }) {
  const host = await sandbox.object(id);
  if (!host) return undefined;
  const { running, policy } = host.config.service.service.find(({ key }) => key === "ntpd");
  return {
    owner: (await sandbox.object(host.parent.value)).name,
    state: host.runtime.connectionState,
    maintenance: host.runtime.inMaintenanceMode,
    lockdown: host.config.lockdownMode,
    ntp: { running, policy, servers: host.config.dateTimeInfo.ntpConfig.server },
  };
}

async function remove({ id }) {
  const { parent } = await sandbox.object(id);
  await other.task("DisconnectHost_Task", moRef("HostSystem", id));
  await other.task(
    "Destroy_Task",
    parent.type === "ComputeResource" ? moRef(parent.type, parent.value) : moRef("HostSystem", id),
  );
}

async function idOf(path) {
  return (await other.call("FindByInventoryPath", (await other.about()).content.searchIndex, { inventoryPath: path }))
    .value;
}

test("hosts through their life", async () => {
  await sandbox.govc("cluster.create", "second");
  const [datacenter, first, second] = await Promise.all(["DC0", "DC0/host/DC0_C0", "DC0/host/second"].map(idOf));
  const licenseKey = "AAAAA-BBBBB-CCCCC-DDDDD-EEEEE";
  const { licenseManager } = (await other.about()).content;
  await other.call("AddLicense", licenseManager, { licenseKey });
  const { licenseAssignmentManager: assigner } = await other.read("LicenseManager", licenseManager.value, [
    "licenseAssignmentManager",
  ]);
  const ntp = (body) => `services {\nntpd {\n${body}\n}\n}`;
  const common = { remove, importId: ({ id }) => id, importIgnores: ["username", "password", "license", "services"] };

  await lifecycle(sandbox, {
    "vsphere_host.member": {
      ...common,
      create: `${login("a")}cluster = "${first}"\nlockdown = "normal"\n${ntp('enabled = true\npolicy = "on"\nntp_servers = ["t1"]')}`,
      created: { owner: "DC0_C0", lockdown: "lockdownNormal", ntp: { running: true, policy: "on", servers: ["t1"] } },
      edit: `${login("a")}cluster = "${second}"\nlockdown = "strict"\nlicense = "${licenseKey}"\n${ntp('enabled = false\nntp_servers = ["t1", "t2"]')}`,
      edited: {
        owner: "second",
        maintenance: false,
        lockdown: "lockdownStrict",
        license: licenseKey,
        ntp: { running: false, policy: "on", servers: ["t1", "t2"] },
      },
      cleared: `${login("a")}cluster = "${second}"`,
      afterClearing: { lockdown: "lockdownDisabled", license: licenseKey, ntp: { servers: ["t1", "t2"] } },
      async observe(state) {
        const [assignment] = await other.call("QueryAssignedLicenses", assigner, { entityId: state.id });
        const host = await observe(state);
        return host && { ...host, license: assignment.assignedLicense.licenseKey };
      },
      importBody: `${login("a")}cluster = "${second}"`,
    },
    "vsphere_host.alone": {
      ...common,
      create: `${login("b")}datacenter = "${datacenter}"\nconnected = false\nmaintenance = true`,
      created: { owner: "b.example.test", state: "disconnected", maintenance: false },
      edit: `${login("b")}datacenter = "${datacenter}"\nmaintenance = true`,
      edited: { state: "connected", maintenance: true },
      cleared: `${login("b")}datacenter = "${datacenter}"`,
      afterClearing: { maintenance: false },
      observe,
      importBody: `${login("b")}datacenter = "${datacenter}"`,
    },
  });
});

test("a wrong thumbprint is refused, and a host without `cluster` stays where others put it", async () => {
  const tf = await workspace(sandbox);
  const hcl = (thumbprint) => `resource "vsphere_host" "c" {
    ${login("c")}thumbprint = "${thumbprint}"
    datacenter = data.vsphere_datacenter.dc.id
  }`;
  await sandbox.control("setHostThumbprint", { name: "c.example.test", thumbprint: "AA:BB" });
  expect((await tf.tryApply(hcl("AA:00"))).errors).toEqual([expect.stringContaining("has the thumbprint AA:BB")]);
  await tf.apply(hcl("aa:bb"));
  const host = moRef("HostSystem", tf.state("vsphere_host.c").id);
  await other.task("MoveInto_Task", moRef("ClusterComputeResource", await idOf("DC0/host/DC0_C0")), { host: [host] });
  await tf.expectSettled();
});

test("a host with VMs is not removed", async () => {
  const tf = await workspace(sandbox);
  const id = await idOf("DC0/host/DC0_H0/DC0_H0");
  await tf.apply(`import {\nto = vsphere_host.h\nid = "${id}"\n}\nresource "vsphere_host" "h" {\n${login("h")}}`);
  expect((await tf.tryApply(undefined, "-destroy")).errors).toEqual([
    expect.stringContaining('still has "DC0_H0_VM0"'),
  ]);
  expect(await observe({ id })).toMatchObject({ state: "connected" });
});

test("the examples, with the sandbox's own certificate standing in for a host's", async () => {
  await sandbox.addHostDevices();
  for (const name of ["grid_t4-2q", "grid_a10-4q"]) await sandbox.control("addVgpuProfile", name);
  const tf = await workspace(sandbox);
  const { hostname, port } = new URL(sandbox.server.includes("://") ? sandbox.server : `https://${sandbox.server}`);
  tf.file("terraform.tfvars", `esx_address = "${hostname}"\nesx_port = "${port}"\n`);
  const lookups = ["pci_device", "vgpu_profile", "thumbprint"].map((name) =>
    example(`data-sources/vsphere_host_${name}`),
  );
  await tf.apply(`${example("resources/vsphere_host")}${lookups.join("")}
    data "vsphere_host" "edge" {
      name = "DC0_C0_H0"
      datacenter_id = data.vsphere_datacenter.dc.id
    }
    data "vsphere_host_pci_device" "intel" {
      host_id = data.vsphere_host.edge.id
      vendor_id = "8086"
    }`);
  expect(await observe(tf.state("vsphere_host.esx4"))).toMatchObject({ ntp: { servers: ["ntp.example.test"] } });
  expect(tf.state("data.vsphere_host_pci_device.gpu")).toMatchObject({ id: "0000:af:00.0", class_id: "302" });
  expect(tf.state("data.vsphere_host_pci_device.intel").id).toMatch(/^0000:/);
  expect(tf.state("data.vsphere_host_vgpu_profile.t4").vgpu_profiles).toMatchObject([
    { vgpu: "grid_t4-2q", migrate_supported: true },
  ]);
  const { fingerprint } = new X509Certificate(readFileSync(sandbox.certificatePath));
  expect(tf.state("data.vsphere_host_thumbprint.esx").id).toBe(fingerprint);

  const strict = await workspace(sandbox, { prelude: false, env: { SSL_CERT_FILE: undefined } });
  const { output } = await strict.plan(
    `data "vsphere_host_thumbprint" "t" {\naddress = "${hostname}"\nport = ${port}\n}`,
  );
  expect(output).toContain(`${fingerprint} is not trusted`);
});
