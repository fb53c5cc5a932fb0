import { join } from "node:path";
import { expect, test } from "vitest";
import { applianceFiles, archiveOf, serveFiles, writeFiles, writeOva } from "../support/appliance.ts";
import { start } from "../support/processes.ts";
import { startSandbox } from "../support/sandbox.ts";
import { clis, workspace } from "../support/terraform.ts";

const PLACE = `
  resource_pool_id = local.sandbox.pool
  datastore_id     = local.sandbox.datastore`;
const vm = (name, body, place = PLACE) => `
resource "vsphere_virtual_machine" "${name}" {
  name = "${name}"
  ${place}
  ${body}
}`;
const nic = (n, more = "") => `network_interface {\n network_id = local.sandbox.networks[${n}]\n ${more}\n}\n`;
const disk = (n, size, more = "") => `disk {\n label = "disk${n}"\n unit_number = ${n}\n size = ${size}\n ${more}\n}\n`;
const ovf = (more = "", file = "appliance.ova") => `ovf_deploy {\n local_ovf_path = "${file}"\n ${more}\n}\n`;
const vapp = (properties, more = "") => `vapp {\n properties = ${JSON.stringify(properties)}\n ${more}\n}\n`;
const EAGER = "thin_provisioned = false\n eagerly_scrub = true";

const devicesOf = (machine, type) => machine.config.hardware.device.filter(({ _typeName }) => type.test(_typeName));
const cardsOf = (machine) => devicesOf(machine, /^Virtual(Vmxnet|E1000)/);
const networksOf = (machine) => cardsOf(machine).map(({ backing }) => backing.port?.portgroupKey ?? backing.deviceName);
const formatsOf = (machine) =>
  devicesOf(machine, /^VirtualDisk$/).map(({ backing }) =>
    backing.eagerlyScrub ? "eager" : backing.thinProvisioned ? "thin" : "lazy",
  );
const extraConfigOf = (machine) =>
  Object.fromEntries((machine.config.extraConfig ?? []).map(({ key, value }) => [key, value._value ?? value]));

async function setUp({ onTestFinished }, { cli, ...options } = {}) {
  const sandbox = await startSandbox(options);
  onTestFinished(() => sandbox.stop());
  const tf = await workspace(sandbox, { cli, prelude: !options.esx });
  await writeOva(tf.dir);
  return { sandbox, tf };
}

/** Puts an appliance into a library, and returns the item's id. */
async function libraryItem(sandbox, tf, spec = {}) {
  const name = spec.name ?? "appliance";
  const file = writeFiles(join(tf.dir, name), applianceFiles(spec));
  await sandbox.govc("library.create", `${name}-images`);
  await sandbox.govc("library.import", "-n", name, `${name}-images`, file);
  return JSON.parse(await sandbox.govc("library.info", "-json", `/${name}-images/${name}`))[0].id;
}

test.concurrent.for(clis)(
  "a card is added to a running VM from a library appliance, under %s",
  async (cli, context) => {
    const { sandbox, tf } = await setUp(context, { cli });
    const item = await libraryItem(sandbox, tf);
    const address = (host) => `network_interface {\n ipv4_address = "192.0.2.${host}"\n ipv4_netmask = 24\n}\n`;
    const clone = (more = "") => `clone {\n template_uuid = "${item}"\n ${more}\n}\n`;
    const customized = (...hosts) =>
      clone(
        `customize {\n linux_options {\n host_name = "a"\n domain = "example.test"\n}\n ${hosts.map(address).join("")} ipv4_gateway = "192.0.2.1"\n}`,
      );
    const two = vm("two", nic(0) + nic(1) + clone());
    const grown = (policy = "") =>
      vm("invented", nic(0, 'ovf_mapping = "Network 1"') + nic(1, 'ovf_mapping = "eth1"') + clone()) +
      vm("unmapped", nic(0) + nic(1) + clone()) +
      vm("addressed", `${policy}\n${nic(0)}${nic(1)}${customized(10, 11)}`) +
      two;

    await tf.apply(
      vm("invented", nic(0, 'ovf_mapping = "Network 1"') + clone()) +
        vm("unmapped", nic(0) + clone()) +
        vm("addressed", nic(0) + customized(10)) +
        two,
    );
    expect(networksOf(await sandbox.vm("two"))).toEqual(["dvportgroup-13", "dvportgroup-15"]);
    expect((await sandbox.vm("two")).config.annotation ?? "").not.toContain("holdfast");
    const names = ["invented", "unmapped", "addressed"];
    const before = await Promise.all(names.map((name) => sandbox.vm(name)));

    const { warnings } = await tf.apply(grown());
    expect(warnings.join()).toContain('The guest customization of VM "addressed" is not applied');
    for (const [index, name] of names.entries()) {
      const machine = await sandbox.vm(name);
      expect(machine.config.uuid).toBe(before[index].config.uuid);
      expect(networksOf(machine)).toEqual(["dvportgroup-13", "dvportgroup-15"]);
      expect(cardsOf(machine)[0].macAddress).toBe(cardsOf(before[index])[0].macAddress);
      expect(await sandbox.powerHistory(name)).toEqual(["powerOn"]);
    }
    await tf.expectSettled();

    const later = await tf.apply(grown('on_customize_change = "recustomize"'));
    expect(later.warnings.join()).toContain('VM "addressed" will restart');
    expect(await sandbox.powerHistory("addressed")).toEqual(["powerOn", "shutdown", "powerOn"]);
    expect(tf.state("vsphere_virtual_machine.addressed").guest_ip_addresses).toEqual(["192.0.2.10", "192.0.2.11"]);
    await tf.expectSettled();
  },
);

test.concurrent.for(clis)(
  "vApp properties are set, edited and removed on every path, under %s",
  async (cli, context) => {
    const { sandbox, tf } = await setUp(context, { cli });
    const item = await libraryItem(sandbox, tf);
    await sandbox.govc("import.ova", "-name", "golden", "appliance.ova", { cwd: tf.dir });
    const golden = `clone { template_uuid = "${(await sandbox.vm("golden")).config.uuid}" }\n`;
    const sources = { filed: ovf(), shelved: `clone { template_uuid = "${item}" }\n`, cloned: golden };
    const open = "allow_hidden_properties = true\n allow_new_properties = true";
    const all = (properties) =>
      Object.entries(sources)
        .map(([name, source]) =>
          vm(name, `${nic(0)}${source}${vapp(properties, open)}extra_config = { "guestinfo.role" = "web" }`),
        )
        .join("");
    const plain = (block) => vm("plain", `${nic(0)}${golden}${block}`);

    await tf.apply(
      all({ hostname: "a<&>", secret: "s3cret", internal: "open", "network-config": "x\ny\n" }) + plain(""),
    );
    for (const name of Object.keys(sources)) {
      const seen = await sandbox.control("guestProperties", name);
      expect(seen).toEqual({ hostname: "a<&>", secret: "s3cret", internal: "open", "network-config": "x\ny\n" });
      expect(extraConfigOf(await sandbox.vm(name))).toMatchObject({ "guestinfo.role": "web" });
    }
    await tf.expectSettled();

    await sandbox.resetRequests();
    const edited =
      all({ hostname: "b", secret: "s3cret", "network-config": "x\ny\n" }) + plain("vapp { enabled = false }");
    const { warnings } = await tf.apply(edited);
    for (const name of Object.keys(sources)) {
      expect(warnings.join()).toContain(`VM "${name}" will restart`);
      expect(await sandbox.control("guestProperties", name)).toMatchObject({
        hostname: "b",
        secret: "s3cret",
        internal: "fixed",
      });
    }
    expect((await sandbox.requests()).filter(({ body }) => body?.includes("s3cret"))).toEqual([]);
    expect((await sandbox.vm("plain")).config.vAppConfig ?? undefined).toBeUndefined();
    await tf.expectSettled();
  },
);

test.concurrent("an appliance deploys on hosts with no standard switch, whatever its map calls the network", async (context) => {
  const { sandbox, tf } = await setUp(context);
  await sandbox.control("removeStandardSwitches");
  const server = await serveFiles({ download: await archiveOf(applianceFiles()) });
  context.onTestFinished(() => server.close());
  const map = 'ovf_network_map = { "VM Network" = vsphere_distributed_port_group.ephemeral.id }';
  const lookup = `
data "vsphere_distributed_virtual_switch" "dvs" {
  name          = "DVS0"
  datacenter_id = local.sandbox.datacenter
}
resource "vsphere_distributed_port_group" "ephemeral" {
  name                            = "ephemeral"
  type                            = "ephemeral"
  distributed_virtual_switch_uuid = data.vsphere_distributed_virtual_switch.dvs.id
}
data "vsphere_host" "other" {
  name          = "DC0_H0"
  datacenter_id = local.sandbox.datacenter
}
data "vsphere_ovf_vm_template" "nsx" {
  name              = "nsx"
  resource_pool_id  = data.vsphere_host.other.resource_pool_id
  host_system_id    = data.vsphere_host.other.id
  local_ovf_path    = "appliance.ova"
  deployment_option = "large"
  ${map}
}`;
  const copied = `deployment_option = "large"\n ovf_network_map = data.vsphere_ovf_vm_template.nsx.ovf_network_map`;
  const { warnings } = await tf.apply(
    lookup +
      vm(
        "mapped",
        `ovf_deploy {\n remote_ovf_url = "${server.url("download")}?id=7"\n ${map}\n}\n${vapp({ secret: "hunter2" })}`,
      ) +
      vm("carded", `memory = 4096\n${nic(2)}${ovf(copied)}`),
  );

  expect(warnings.join()).toMatch(/no network named "VM Network".*"Network 1"/);
  const [mapped, carded] = [await sandbox.vm("mapped"), await sandbox.vm("carded")];
  expect(networksOf(mapped)).toEqual([tf.state("vsphere_distributed_port_group.ephemeral").key]);
  expect(mapped.config.hardware).toMatchObject({ numCPU: 2, memoryMB: 2048 });
  expect(networksOf(carded)).toEqual(["dvportgroup-17"]);
  expect(carded.config.hardware).toMatchObject({ numCPU: 6, memoryMB: 4096 });
  expect(tf.state("vsphere_virtual_machine.mapped")).toMatchObject({
    disk: [{ label: "disk0", size: 1 }],
    network_interface: [{}],
  });
  await tf.expectSettled();
});

test.concurrent("every source honours disk formats, datastore clusters and inherited hardware", async (context) => {
  const { sandbox, tf } = await setUp(context);
  const spec = {
    name: "wide",
    networks: ["Front", "Back"],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: OVF's own syntax for a size from a property.
    disks: [{ capacity: 1 }, { capacity: "${gb}", file: null }],
    properties: [{ key: "gb", type: "uint8", value: "2" }],
    config: { firmware: "efi" },
    transport: "iso",
  };
  await writeOva(tf.dir, spec);
  const item = await libraryItem(sandbox, tf, spec);
  await sandbox.govc("object.mv", "/DC0/datastore/LocalDS_1", "/DC0/datastore/DC0_POD0");
  await sandbox.govc("library.clone", "-vm", "template", "-ds", "LocalDS_0", "wide-images", "shelf");
  const shelf = JSON.parse(await sandbox.govc("library.info", "-json", "/wide-images/shelf"))[0].id;
  const inPod = PLACE.replace(/datastore_id.*/, "datastore_cluster_id = data.vsphere_datastore_cluster.pod.id");
  const pod =
    'data "vsphere_datastore_cluster" "pod" {\n name = "DC0_POD0"\n datacenter_id = local.sandbox.datacenter\n}';
  const wide = (more = "") => ovf(more, "wide.ova");
  const bare = (more = "") =>
    vm(
      "bare",
      wide('ovf_network_map = { Front = "dvportgroup-13", Back = "dvportgroup-15" }') + vapp({ gb: "5" }) + more,
    );
  const others =
    vm(
      "filed",
      nic(0, 'ovf_mapping = "Back"') +
        nic(1, 'ovf_mapping = "Front"') +
        disk(0, 3, EAGER) +
        disk(1, 2, "thin_provisioned = false") +
        wide('disk_provisioning = "thin"'),
      inPod,
    ) +
    vm("shelved", `${nic(0)}${disk(0, 2, EAGER)}${disk(1, 2)}clone { template_uuid = "${item}" }`, inPod) +
    vm("eager", `${nic(0)}${disk(0, 2, EAGER)}clone { template_uuid = "${shelf}" }`, inPod) +
    vm("lazy", `${nic(0)}${disk(0, 1, "thin_provisioned = false")}clone { template_uuid = "${shelf}" }`);
  await tf.apply(pod + bare() + others);

  for (const [name, formats] of Object.entries({
    filed: ["eager", "lazy"],
    shelved: ["eager", "thin"],
    eager: ["eager"],
  })) {
    const machine = await sandbox.vm(name);
    expect(formatsOf(machine), name).toEqual(formats);
    expect(machine.config.files.vmPathName, name).toContain("[LocalDS_1]");
  }
  expect(formatsOf(await sandbox.vm("lazy"))).toEqual(["lazy"]);
  expect(networksOf(await sandbox.vm("filed"))).toEqual(["dvportgroup-15", "dvportgroup-13"]);
  expect((await sandbox.vm("shelved")).config.firmware).toBe("efi");
  const inherited = await sandbox.vm("bare");
  expect(networksOf(inherited)).toEqual(["dvportgroup-13", "dvportgroup-15"]);
  expect(devicesOf(inherited, /^VirtualDisk$/).map(({ capacityInKB }) => capacityInKB / 2 ** 20)).toEqual([1, 5]);
  expect(devicesOf(inherited, /Cdrom/)).toHaveLength(1);
  await tf.expectSettled();

  // Declaring one more disk must not cost the appliance the disks that it came with.
  await tf.apply(pod + bare('disk {\n label = "data"\n unit_number = 6\n size = 1\n}') + others);
  expect(devicesOf(await sandbox.vm("bare"), /^VirtualDisk$/)).toHaveLength(3);
  await tf.expectSettled();
  await tf.destroy();
  expect((await sandbox.files("LocalDS_0")).filter((file) => /^bare\/.*vmdk/.test(file))).toEqual([]);
});

test.concurrent("on standalone ESXi the properties reach the guest at every start", async (context) => {
  const { sandbox, tf } = await setUp(context, { esx: true });
  const lookups = `
data "vsphere_datacenter" "dc" {}
data "vsphere_host" "host" { datacenter_id = data.vsphere_datacenter.dc.id }
data "vsphere_datastore" "ds" { name = "LocalDS_0" }
data "vsphere_network" "net" { name = "VM Network" }`;
  const place =
    "resource_pool_id = data.vsphere_host.host.resource_pool_id\n datastore_id = data.vsphere_datastore.ds.id";
  const edge = (properties, more = "") =>
    lookups +
    vm(
      "edge",
      `network_interface { network_id = data.vsphere_network.net.id }\n${ovf()}${vapp(properties)}${more}`,
      place,
    );

  await tf.apply(edge({ hostname: "a&b", secret: "s" }));
  expect(await sandbox.control("guestProperties", "edge")).toEqual({ hostname: "a&b", secret: "s", internal: "fixed" });
  await tf.expectSettled();
  await tf.apply(edge({ hostname: "c", secret: "s" }, "num_cpus = 1"));
  expect(await sandbox.control("guestProperties", "edge")).toEqual({ hostname: "c", secret: "s", internal: "fixed" });
  expect((await tf.plan(edge({ hostnmae: "c" }))).errors.join()).toContain('"hostnmae" does not exist');
});

test.concurrent("mistakes about an appliance are refused by the plan", async (context) => {
  const { tf } = await setUp(context);
  await writeOva(tf.dir, {
    name: "strict",
    networks: ["A", "B"],
    disks: [{ capacity: 4 }],
    properties: [
      { key: "port", type: "uint16", qualifiers: "MinValue(1) MaxValue(99)" },
      { key: "pass", password: true, qualifiers: "MinLen(8)" },
      { key: "ip", class: "vami", instance: "A" },
      { key: "ip", class: "vami", instance: "B" },
      { key: "internal", hidden: true },
    ],
  });
  const strict = (more = "") => ovf(more, "strict.ova");
  tf.file("broken.ovf", "<Envelope");
  const { errors } = await tf.plan(
    vm(
      "values",
      nic(0) + strict() + vapp({ port: "100", pass: "short", ip: "x", "vami.ip.A": "x", internal: "x", nope: "x" }),
    ) +
      vm("option", nic(0) + ovf('deployment_option = "huge"')) +
      vm("networks", strict('ovf_network_map = { X = "dvportgroup-13", Y = "dvportgroup-15" }')) +
      vm("shrunk", nic(0) + disk(0, 2) + strict()) +
      vm("broken", nic(0) + ovf("", "broken.ovf")) +
      vm("missing", `${nic(0)}clone { template_uuid = "00000000-0000-0000-0000-000000000000" }`),
  );
  const text = errors.join("\n");
  for (const expected of [
    /"port" must be .*1.*99/,
    /"pass" must be/,
    /"ip" is ambiguous.*"vami\.ip\.A", "vami\.ip\.B"/,
    /"internal" is not user-configurable/,
    /"nope" does not exist/,
    /deployment_option.*"huge".*"small", "large"/,
    /no network named "X".*"A", "B"/,
    /Cannot shrink disk "disk0" of VM "shrunk"/,
    /local_ovf_path: .*broken\.ovf/,
    /no template, VM or library item has the UUID/,
  ]) {
    expect(text).toMatch(expected);
  }
  expect(text).not.toContain("short");
});

test.concurrent("a damaged appliance names its file and leaves nothing behind", async (context) => {
  const { sandbox, tf } = await setUp(context);
  const files = applianceFiles({ disks: [{ capacity: 1, padding: 200_000 }] });
  const diskName = Object.keys(files).find((name) => name.endsWith(".vmdk"));
  const { [diskName]: _, ...withoutDisk } = files;
  const altered = Buffer.from(files[diskName]).fill(7, 100_000, 100_001);
  tf.file("cut.ova", (await archiveOf(files)).subarray(0, 100_000));
  tf.file("altered.ova", await archiveOf({ ...files, [diskName]: altered }));
  tf.file("lacking.ova", await archiveOf(withoutDisk));
  const before = await sandbox.vms();

  const { errors } = await tf.tryApply(
    ["cut", "altered", "lacking", "absent"].map((name) => vm(name, nic(0) + ovf("", `${name}.ova`))).join(""),
  );
  expect(errors).toHaveLength(4);
  for (const name of ["cut", "altered", "lacking", "absent"])
    expect(errors.find((error) => error.includes(`"${name}"`))).toContain(`${name}.ova`);
  expect(await sandbox.vms()).toEqual(before);
  expect(
    tf
      .stateFile()
      .resources.filter(({ mode }) => mode === "managed")
      .flatMap(({ instances }) => instances),
  ).toEqual([]);
});

test.concurrent("only the image replaces an appliance, and `holdfast ovf` prints a configuration that deploys", async (context) => {
  const { sandbox, tf } = await setUp(context);
  const printed = await start("node", [
    join(import.meta.dirname, "../../dist/holdfast.js"),
    "ovf",
    join(tf.dir, "appliance.ova"),
  ]).done;
  const hcl = printed.stdout.slice(printed.stdout.indexOf("terraform {"));
  const variables = {
    datacenter: "DC0",
    resource_pool: "DC0_C0/Resources",
    datastore: "LocalDS_0",
    network: "DC0_DVPG1",
  };
  tf.file("prelude.tf", "");
  tf.file("terraform.tfvars.json", JSON.stringify(variables));
  await tf.apply(hcl);
  expect(networksOf(await sandbox.vm("appliance"))).toEqual(["dvportgroup-15"]);
  await tf.expectSettled();

  const address = "vsphere_virtual_machine.appliance";
  const birthOnly = await tf.plan(hcl.replace("ovf_deploy {", 'ovf_deploy {\n ip_protocol = "IPv4"'));
  expect(birthOnly.changes[address].actions).toEqual(["update"]);
  expect(birthOnly.warnings.join()).toContain("ovf_deploy[0].ip_protocol does not change");
  const resized = await tf.plan(hcl.replace(/deployment_option *= "small"/, 'deployment_option = "large"'));
  expect(resized.changes[address].actions).toEqual(["delete", "create"]);
});
