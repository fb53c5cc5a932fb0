// What a VM is made from, and the vApp properties that an appliance brings.
import {
  applianceGuests,
  applianceItem,
  datastores,
  lab,
  networks,
  ovaPaths,
  ovaUrls,
  parent,
  windows,
} from "../inventory.ts";

const fromParent = { clone: [{ template_uuid: parent }] };
const fromItem = { clone: [{ template_uuid: applianceItem }] };
export const fromFile = { ovf_deploy: [{ local_ovf_path: ovaPaths[0] }], wait_for_guest_net_timeout: 0 };
const guestOf = (images) => ({
  at: "config.guestId",
  steps: images,
  shows: (it) => applianceGuests[images.indexOf(it)],
});
const mapping = (key, ids) => ({ values: ids.map((id) => ({ [key]: id })), shows: (map) => map[key] });
const deployment = async ({ sent }) => JSON.parse(await sent("deploy")).deployment_spec;
const importParameter =
  (name) =>
  async ({ sent }) =>
    new RegExp(`<${name}>(.*?)<`).exec(await sent("CreateImportSpec"))?.[1];

export const property =
  (id) =>
  ({ config }) =>
    config.vAppConfig?.property?.find((it) => it.id === id)?.value;
const hostnames = { at: property("hostname"), ...mapping("hostname", ["red", "blue"]), with: fromFile };

export const sources = {
  clone: { at: "config.hardware.numCPU", values: [fromParent.clone], shows: () => 4 },
  "clone.template_uuid": {
    at: "config.guestId",
    values: [lab.template, windows],
    shows: (uuid) => (uuid === windows ? "windows2019srv_64Guest" : "ubuntu64Guest"),
  },
  "clone.linked_clone": { at: ({ disks }) => Boolean(disks[0].parent), with: fromParent },
  // Only an instant clone runs without ever having been started.
  "clone.instant_clone": { at: ({ power }) => power.length === 0, with: fromParent },
  "clone.snapshot_name": {
    at: "config.hardware.numCPU",
    values: ["early", "late"],
    shows: (name) => ({ early: 2, late: 3 })[name],
    with: fromParent,
    cleared: 4,
  },
  "clone.ovf_network_map": { at: "networks.0", ...mapping("Network 1", networks.slice(1)), with: fromItem },
  // The sandbox has no storage groups.
  "clone.ovf_storage_map": {
    at: async (vm) => (await deployment(vm)).storage_mappings[0]?.value.datastore_id,
    ...mapping("fast", datastores.toReversed()),
    with: fromItem,
  },

  ovf_deploy: { at: "config.guestId", values: [fromFile.ovf_deploy], shows: () => applianceGuests[0] },
  "ovf_deploy.local_ovf_path": guestOf(ovaPaths),
  "ovf_deploy.remote_ovf_url": guestOf(ovaUrls),
  "ovf_deploy.deployment_option": {
    at: "config.hardware.numCPU",
    steps: ["large", null, "large", "small"],
    shows: (option) => ({ small: 2, large: 6 })[option],
    with: fromFile,
    cleared: 2,
  },
  "ovf_deploy.ovf_network_map": { at: "networks.0", ...mapping("Front", networks.slice(1)), with: fromFile },
  "ovf_deploy.disk_provisioning": {
    at: "disks.0.format",
    values: ["eagerZeroedThick", "thin"],
    shows: (format) => (format === "thin" ? format : "eager"),
    with: fromFile,
  },
  "ovf_deploy.ip_allocation_policy": {
    at: importParameter("ipAllocationPolicy"),
    values: ["fixedPolicy", "dhcpPolicy"],
    with: fromFile,
  },
  "ovf_deploy.ip_protocol": { at: importParameter("ipProtocol"), values: ["IPv6", "IPv4"], with: fromFile },
  "network_interface.ovf_mapping": {
    at: async ({ sent }) =>
      new RegExp(`<name>(\\w+)</name><network[^>]*>${networks[2]}<`).exec(await sent("CreateImportSpec"))?.[1],
    values: ["Front", "Back"],
    with: { ...fromFile, network_interface: [{ network_id: networks[1] }, { network_id: networks[2] }] },
  },

  vapp: { ...hostnames, values: [[{ properties: { hostname: "red" } }]], shows: () => "red" },
  "vapp.properties": hostnames,
  "vapp.properties_wo": { ...hostnames, resentAfterImport: true },
  "vapp.enabled": { at: ({ config }) => Boolean(config.vAppConfig), steps: [true, false, null], with: fromFile },
};
