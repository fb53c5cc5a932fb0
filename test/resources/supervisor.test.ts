import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { Client } from "../../src/vsphere/index.ts";
import { lifecycle } from "../support/lifecycle.ts";
import { startSandbox } from "../support/sandbox.ts";
import { workspace } from "../support/terraform.ts";

const MANAGEMENT = "/api/vcenter/namespace-management";
const NAMESPACES = "/api/vcenter/namespaces/instances";
const ZONES = "/api/vcenter/consumption-domains/zones";

/** A sandbox with a second cluster, and a client that acts as another user. */
async function lab({ onTestFinished }) {
  const sandbox = await startSandbox();
  const { server, user, password, certificatePath } = sandbox;
  const vc = new Client({ server, user, password, caCertificate: certificatePath });
  onTestFinished(() => vc.close().then(() => sandbox.stop()));
  await sandbox.govc("cluster.create", "second");
  const second = (await sandbox.govc("find", "-i", "-type", "c", "-name", "second")).trim().split(":")[1];
  const get = (path) =>
    vc.rest.get(path).catch((error) => {
      if (!["not_found", "unsupported"].includes(error.type)) throw error;
    });
  const gone = (path) => vi.waitFor(async () => expect(await get(path)).toBeUndefined(), 10_000);
  const sent = async (action) =>
    JSON.parse((await sandbox.requests()).findLast((it) => it.method.endsWith(action)).body);
  return { sandbox, rest: vc.rest, second, get, gone, sent };
}

const example = (kind) => (type) => readFileSync(`examples/${kind}/vsphere_${type}.tf`, "utf8");
/** With the ids that the recording has, in place of what other examples declare. */
const nsxExample = example("resources")("supervisor")
  .replace("vsphere_content_library.images.id", '"66666666-7777-8888-9999-000000000000"')
  .replace("data.vsphere_distributed_virtual_switch.campus.id", '"50 01 02 03 04 05 06 07-08 09 0a 0b 0c 0d 0e 0f"')
  .replace("vsphere_virtual_machine_class.medium.id", '"best-effort-small"');
const incumbent = (name, file) => readFileSync(`test/incumbent/cases/${name}/${file}`, "utf8");
/** The last request that vmware/vsphere sent in a case, without its nulls. */
const recorded = (name) =>
  JSON.parse(incumbent(name, "1.requests.txt").trim().split("\t").at(-1), (_, value) => value ?? undefined);
/** The body of a configuration's last resource, with the ids that the recordings have. */
const bodyOf = (hcl) =>
  hcl
    .slice(hcl.indexOf("{", hcl.lastIndexOf('resource "')) + 1, hcl.lastIndexOf("}"))
    .replaceAll(/data.vsphere_network.net\[(\d)\].id/g, (_, index) => `"dvportgroup-${13 + 2 * index}"`)
    .replaceAll(/data.vsphere_storage_policy.\w+.id/g, '"aa6d5a82-1c88-45da-85d3-3d74b91a5bad"')
    .replace(/(data.)?vsphere_compute_cluster.\w+.id/, '"domain-c33"');

describe.concurrent("Supervisors, namespaces, zones and VM classes", () => {
  test("go through their life, and are enabled as vmware/vsphere enables them", async (context) => {
    const { sandbox, rest, second, get, gone, sent } = await lab(context);
    const first = bodyOf(nsxExample);
    const grown = `${first.replace("SMALL", "LARGE").replace("192.0.2.53", "192.0.2.55").replace("best-effort-small", "gpu")}
      pod_cidr {\naddress = "10.245.0.0"\nprefix = 20\n}\n`;
    const disable = async (cluster) => {
      await rest.post(`${MANAGEMENT}/clusters/${cluster}?action=disable`);
      await gone(`${MANAGEMENT}/clusters/${cluster}`);
    };
    const team = 'name = "team"\nsupervisor = vsphere_supervisor_v2.main.id\n';

    await lifecycle(sandbox, {
      "vsphere_virtual_machine_class.gpu": {
        create: 'name = "gpu"\ncpus = 2\nmemory = 4096\ncpu_reservation = 50',
        created: { cpu_count: 2, memory_mb: 4096, cpu_reservation: 50 },
        edit: 'name = "gpu"\ncpus = 4\nmemory = 8192\nmemory_reservation = 100\nvgpu_devices = ["a100"]',
        edited: { cpu_count: 4, memory_mb: 8192, devices: { vgpu_devices: [{ profile_name: "a100" }] } },
        cleared: 'name = "gpu"\ncpus = 4\nmemory = 8192',
        afterClearing: { devices: expect.toSatisfy((devices) => !devices.vgpu_devices) },
        observe: () => get(`${MANAGEMENT}/virtual-machine-classes/gpu`),
        importId: "gpu",
        remove: () => rest.delete(`${MANAGEMENT}/virtual-machine-classes/gpu`),
      },
      "vsphere_zone.a": {
        create: 'name = "a"\ndescription = "Hall"\ncluster_ids = ["domain-c33"]',
        created: { description: "Hall", clusters: ["domain-c33"] },
        edit: `name = "a"\ndescription = "Hall"\ncluster_ids = ["${second}"]`,
        edited: { clusters: [second] },
        cleared: 'name = "a"\ndescription = "Hall"',
        afterClearing: { clusters: [] },
        async observe() {
          const zone = await get(`${ZONES}/a`);
          return zone && { ...zone, clusters: await get(`${ZONES}/cluster/a/associations`) };
        },
        importId: "a",
        remove: () => rest.delete(`${ZONES}/a`),
      },
      "vsphere_supervisor.nsx": {
        create: first,
        created: { config_status: "RUNNING", size_hint: "SMALL", classes: ["best-effort-small"] },
        edit: grown,
        edited: {
          size_hint: "LARGE",
          master_DNS: ["192.0.2.55"],
          ncp_cluster_network_info: { pod_cidrs: [{ address: "10.244.0.0" }, { address: "10.245.0.0" }] },
          classes: ["gpu"],
        },
        cleared: grown.replace(/namespace \{[^}]*\}/, ""),
        afterClearing: { classes: undefined },
        async observe({ id }) {
          const info = await get(`${MANAGEMENT}/clusters/${id}`);
          return info && { ...info, classes: (await get(`${NAMESPACES}/billing`))?.vm_service_spec.vm_classes };
        },
        importId: "domain-c33",
        async remove({ id }) {
          const library = { default_kubernetes_service_content_library: expect.any(String) };
          expect(await sent("action=enable")).toEqual({ ...recorded("supervisor"), ...library });
          await disable(id);
        },
      },
      "vsphere_supervisor_v2.main": {
        create: bodyOf(incumbent("supervisor-v2", "1.tf")).replace("domain-c33", second),
        created: { name: "main", config_status: "RUNNING" },
        observe: ({ id }) => get(`${MANAGEMENT}/supervisors/${id}/summary`),
        importId: "main",
        importIgnores: ["control_plane", "workloads"],
        remove: () => disable(second),
      },
      "vsphere_namespace.team": {
        create: `${team}storage_policies = ["gold"]\nvm_service {\nvm_classes = ["small"]\n}`,
        created: { cluster: second, storage_specs: [{ policy: "gold" }], vm_service_spec: { vm_classes: ["small"] } },
        edit: `${team}storage_policies = ["silver"]\nvm_service {\ncontent_libraries = ["images"]\n}`,
        edited: {
          storage_specs: [{ policy: "silver" }],
          vm_service_spec: { vm_classes: [], content_libraries: ["images"] },
        },
        cleared: team,
        afterClearing: { storage_specs: [], vm_service_spec: { content_libraries: [] } },
        observe: () => get(`${NAMESPACES}/team`),
        importId: "team",
        remove: () => rest.delete(`${NAMESPACES}/team`).then(() => gone(`${NAMESPACES}/team`)),
      },
    });

    // vmware/vsphere forgets to send the storage block.
    const expected = recorded("supervisor-v2");
    const policy = expected.control_plane.storage_policy;
    expected.workloads.storage = { ephemeral_storage_policy: policy, image_storage_policy: policy };
    // It also writes in lower case a name that VMware's own SDK does not.
    expected.workloads.kube_API_server_options = expected.workloads.kube_api_server_options;
    delete expected.workloads.kube_api_server_options;
    expect(await sent("action=enable_on_compute_cluster")).toEqual(expected);
  });

  test("the examples apply, and nothing of others is changed or deleted", async (context) => {
    const { sandbox, rest, second, get } = await lab(context);
    const tf = await workspace(sandbox);
    const examples = [
      ...["zone", "virtual_machine_class", "supervisor_v2", "namespace"].map(example("resources")),
      ...["zone", "namespace"].map(example("data-sources")),
      nsxExample.replace("vsphere_compute_cluster.production.id", `"${second}"`),
    ].join("");
    await sandbox.inject({ method: "enable_on_zones", action: { drop: "reply" } });
    await tf.apply(examples);
    const { id } = tf.state("vsphere_supervisor_v2.platform");
    expect(tf.state("data.vsphere_namespace.payments")).toMatchObject({ supervisor: id, config_status: "RUNNING" });
    expect(tf.state("data.vsphere_zone.hall_a").cluster_ids).toEqual(["domain-c33"]);

    const { storage_specs } = await get(`${NAMESPACES}/payments`);
    const theirs = {
      storage_specs: [{ ...storage_specs[0], limit: 500 }],
      vm_service_spec: { vm_classes: ["reserved-medium", "theirs"] },
    };
    await rest.patch(`${NAMESPACES}/payments`, theirs);
    // An import can read little of a Supervisor, and must not rebuild it for that.
    await tf.run("state", "rm", "vsphere_supervisor_v2.platform");
    const edited = examples
      .replace("storage_policies = [", '$&"silver", ')
      .replace("vsphere_virtual_machine_class.medium.id", '"large"');
    const { warnings } = await tf.apply(`${edited}import {\nto = vsphere_supervisor_v2.platform\nid = "platform"\n}`);
    expect(warnings.join()).toContain("The imported Supervisor platform is not changed");
    expect(tf.state("vsphere_supervisor_v2.platform").id).toBe(id);
    expect(await get(`${NAMESPACES}/payments`)).toMatchObject({
      storage_specs: [{ limit: 500 }, { policy: "silver" }],
      vm_service_spec: { vm_classes: ["theirs", "large"] },
    });

    const refused = await tf.tryApply(
      edited
        .replace("10.244.0.0", "10.200.0.0")
        .replace("192.0.2.100", "192.0.2.90")
        .replace("ACTIVE_PASSIVE", "SINGLE_NODE"),
    );
    expect(refused.output).toContain("cannot take 10.244.0.0/20 out of a Supervisor's pod_cidr");
    expect(refused.output).toContain("cannot change a Supervisor's management_network");

    await rest.post(NAMESPACES, { namespace: "theirs", cluster: second });
    await sandbox.control("setNamespaceUsage", { name: "payments", stats: { storage_used: 10 } });
    const { errors } = await tf.tryApply(edited, "-destroy");
    expect(errors.join()).toContain('It still holds "theirs"');
    expect(errors.join()).toContain("The namespace payments still holds workloads or volumes");
    expect(await get(NAMESPACES)).toHaveLength(3);
  });
});
