// Every other test relies on the sandbox to hold its requests against VMware's description. These plant wrong ones.
import { afterAll, beforeAll, expect, test } from "vitest";
import { Client, moRef } from "../../../src/vsphere/index.ts";
import { type Sandbox, startSandbox } from "../../support/sandbox.ts";

let sandbox: Sandbox;
let vc: Client;

function connect({ server, user, password, certificatePath }) {
  return new Client({ server, user, password, caCertificate: certificatePath });
}

beforeAll(async () => {
  sandbox = await startSandbox();
  vc = connect(sandbox);
});
afterAll(() => vc.close().then(sandbox.stop));

async function expectMisfit(request, problem) {
  await expect(request).rejects.toThrow(problem);
  expect(await sandbox.takeMisfits()).toEqual([expect.stringContaining(problem)]);
}

test.each([
  [
    "vim",
    "ReconfigVM_Task",
    "VirtualMachine",
    { spec: { deviceChange: [{ operation: "add" }] } },
    "deviceChange.device",
  ],
  ["pbm", "PbmRetrieveContent", "PbmProfileProfileManager", {}, "profileIds"],
  ["vsan", "VsanClusterGetConfig", "VsanVcClusterConfigSystem", {}, "cluster"],
  [
    "vsan",
    "VsanClusterReconfig",
    "VsanVcClusterConfigSystem",
    { cluster: moRef("ClusterComputeResource", "c"), vsanReconfigSpec: { modify: true, dataEfficiencyConfig: {} } },
    "vsanReconfigSpec.dataEfficiencyConfig.dedupEnabled",
  ],
])("a %s request for %s that lacks a field is refused", (service, method, type, args, missing) =>
  expectMisfit((vc[service] ?? vc).call(method, moRef(type, "it"), args), `${missing} is required`),
);

const CATEGORIES = "/rest/com/vmware/cis/tagging/category";
const CLASSES = "/api/vcenter/namespace-management/virtual-machine-classes";
const SOFTWARE = "/api/esx/settings/clusters/c/software";
const DEPLOY = "/rest/com/vmware/vcenter/ovf/library-item/id:i?~action=deploy";
const category = { name: "a", description: "", cardinality: "SINGLE", associable_types: [] };
const deployment = (network_mappings) => ({
  target: { resource_pool_id: "p" },
  deployment_spec: { accept_all_EULA: true, network_mappings },
});

test.each([
  ["get", `${CATEGORIES}/a`, undefined, "no such route"],
  ["put", `${CATEGORIES}/id:a`, {}, "no such route"],
  ["post", `${CATEGORIES}/id:a?~action=rename`, {}, "no such route"],
  ["post", `${SOFTWARE}/drafts/1?action=commit`, {}, "no such route"],
  ["get", "/rest/com/vmware/content/library/item/file", undefined, "query.library_item_id is required"],
  ["get", `${SOFTWARE}/drafts?owner=me`, undefined, "query.owner is unknown"],
  ["post", CATEGORIES, { spec: category }, "body.spec is unknown"],
  ["post", CATEGORIES, { create_spec: { ...category, name: null } }, "body.create_spec.name is required"],
  ["post", CATEGORIES, { create_spec: { ...category, cardinality: "ONE" } }, "must be one of SINGLE MULTIPLE"],
  ["post", CLASSES, { id: "a", cpu_count: "2", memory_MB: 1 }, "body.cpu_count must be number"],
  ["post", CLASSES, { id: "a", cpu_count: 2, memory_mb: 1 }, "body.memory_mb is unknown"],
  ["post", DEPLOY, deployment({ a: "b" }), "body.deployment_spec.network_mappings must be"],
  ["post", DEPLOY, deployment([{ name: "a", value: "b" }]), "network_mappings.name is unknown"],
])("%s %s is refused (%#)", (verb, path, body, problem) => expectMisfit(vc.rest[verb](path, body), problem));

test("govmomi's spelling of a field counts as well as the SDK's", async () => {
  const enable = "/api/vcenter/namespace-management/supervisors/c?action=enable_on_compute_cluster";
  for (const spelling of ["floating_IP_address", "floating_ip_address"]) {
    const control_plane = { network: { backing: { backing: "NETWORK" }, [spelling]: 1 } };
    await expectMisfit(vc.rest.post(enable, { name: "a", control_plane }), "floating_IP_address must be string");
  }
});

test("a refusal that the client swallows still fails the test", async () => {
  const other = await startSandbox();
  const client = connect(other);
  await client.rest.get(`${CATEGORIES}/a`).catch(() => undefined);
  await client.close();
  await expect(other.stop()).rejects.toThrow(`GET ${CATEGORIES}/a: there is no such route`);
});
