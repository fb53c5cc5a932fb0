// Everything on a sandbox that a configuration can change.
import { profileManager } from "../../src/vsphere/policies.ts";
import { childNamed, parseXml } from "../../src/xml/tree.ts";
import { seedIn } from "./draft.ts";

const KINDS =
  `Folder Datacenter ComputeResource ClusterComputeResource HostSystem ResourcePool VirtualApp VirtualMachine
  VirtualMachineSnapshot Datastore StoragePod Network DistributedVirtualPortgroup DistributedVirtualSwitch
  VmwareDistributedVirtualSwitch Alarm HostVirtualNicManager CustomFieldsManager AuthorizationManager LicenseManager
  CustomizationSpecManager`.split(/\s+/);

const MANAGEMENT = "/api/vcenter/namespace-management";

export const ofType = ({ objects }, type) => Object.values(objects).filter(({ self }) => self.type === type);

const byName = async (names, read) =>
  Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)])));

/** `other` is a client of the sandbox, for what it keeps outside its managed objects. */
export async function survey({ sandbox, other }) {
  const found = await sandbox.control("survey", KINDS);
  const { content } = await other.about();
  const profiles = await profileManager(other);
  const profileIds = await other.pbm.call("PbmQueryProfile", profiles, {
    resourceType: { resourceType: "STORAGE" },
    profileCategory: "REQUIREMENT",
  });
  const specs = ofType(found, "CustomizationSpecManager")[0].info.map(({ name }) => name);
  const datastores = ofType(found, "Datastore").map(({ name }) => name);
  const { items: zones } = await other.rest.get("/api/vcenter/consumption-domains/zones");
  const namespaces = await other.rest.get("/api/vcenter/namespaces/instances");
  const clusters = ofType(found, "ClusterComputeResource").map(({ self }) => self.value);
  return {
    ...found,
    besides: {
      permissions: await other.call("RetrieveAllPermissions", content.authorizationManager, {}),
      storagePolicies: await other.pbm.call("PbmRetrieveContent", profiles, { profileIds }),
      specifications: await byName(specs.filter(seedIn), (name) => sandbox.control("customizationSpec", name)),
      files: await byName(datastores, (name) => sandbox.files(name)),
      vsan: await byName(clusters, (moid) => sandbox.control("vsanConfig", moid)),
      clusterSettings: await byName(clusters, (moid) => sandbox.control("clusterSettings", moid)),
      machineClasses: await other.rest.get(`${MANAGEMENT}/virtual-machine-classes`),
      depots: Object.values(await other.rest.get("/api/esx/settings/depots/offline")),
      zones,
      namespaces: await byName(
        namespaces.map(({ namespace }) => namespace),
        (name) => other.rest.get(`/api/vcenter/namespaces/instances/v2/${name}`),
      ),
    },
  };
}

function asData({ attributes, children, text }) {
  const type = Object.entries(attributes).find(([name]) => name.endsWith(":type"))?.[1];
  if (children.length === 0 && !type) return text;
  const data = { _typeName: type };
  for (const child of children) data[child.name] = [...(data[child.name] ?? []), asData(child)];
  return data;
}

/** The specification that each VM was sent, by its name, whether with the clone or afterwards. */
export function customizationsIn(requests, { objects }) {
  const sent = requests
    .filter(({ method }) => method === "CustomizeVM_Task" || method === "CloneVM_Task")
    .map(({ body }) => childNamed(parseXml(body), "Body").children[0])
    .map((call) =>
      call.name === "CloneVM_Task"
        ? [childNamed(call, "name").text, childNamed(childNamed(call, "spec"), "customization")]
        : [objects[childNamed(call, "_this").text]?.name, childNamed(call, "spec")],
    );
  return Object.fromEntries(sent.filter(([name, spec]) => name && spec).map(([name, spec]) => [name, asData(spec)]));
}
