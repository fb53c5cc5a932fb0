import { profileManager } from "../../../src/vsphere/policies.ts";
import type { Tables } from "../table.ts";
import { makesDirectories } from "./content.ts";

const pods = (bench) =>
  bench.pair("datastore_cluster", (name) => ({ name, datacenter_id: bench.datacenter, sdrs_enabled: true }));
const drsOf = (bench, ids) => async () => (await bench.objects(ids)).map((pod) => pod.podStorageDrsEntry);

/** Two datastore clusters with one member each. */
async function filledPods(bench) {
  const ids = await pods(bench);
  const members = await bench.pair("nas_datastore", (name, index) => ({
    name,
    host_system_ids: bench.hosts,
    remote_hosts: ["nas.example.test"],
    remote_path: `/${name}`,
    datastore_cluster_id: ids[index],
  }));
  return { ids, members };
}

async function datastoreHints(bench) {
  return {
    folder: await bench.folders("datastore"),
    datastore_cluster_id: await pods(bench),
    ...(await bench.labels("Datastore")),
  };
}

export const storage: Tables = {
  datastore_cluster: async (bench) => ({
    look: bench.object,
    hints: {
      datacenter_id: [bench.datacenter, ...(await bench.datacenters()).slice(1)],
      folder: await bench.folders("datastore"),
      ...(await bench.labels("StoragePod")),
    },
  }),
  async datastore_cluster_vm_anti_affinity_rule(bench) {
    const { ids, members } = await filledPods(bench);
    const vms = [
      ...(await bench.vms({ datastore_id: members[0] })),
      ...(await bench.vms({ datastore_id: members[0] })),
    ].map(({ id }) => id);
    return {
      look: drsOf(bench, ids),
      hints: { datastore_cluster_id: ids, virtual_machine_ids: [vms.slice(0, 2), vms.slice(2)] },
    };
  },
  async storage_drs_vm_override(bench) {
    const { ids, members } = await filledPods(bench);
    return {
      look: drsOf(bench, ids),
      base: { sdrs_enabled: "false" },
      hints: {
        datastore_cluster_id: ids,
        virtual_machine_id: (await bench.vms({ datastore_id: members[0] })).map(({ id }) => id),
        "sdrs_enabled sdrs_intra_vm_affinity": ["true", "false"],
      },
    };
  },
  nas_datastore: async (bench) => ({
    look: bench.object,
    hints: {
      ...(await datastoreHints(bench)),
      host_system_ids: [[bench.hosts[0]], [bench.hosts[1]]],
      security_type: { with: { type: "NFS41" } },
    },
  }),
  async vmfs_datastore(bench) {
    for (const disk of ["naa.1", "naa.2"]) await bench.sandbox.control("addSharedDisk", disk);
    return {
      look: bench.object,
      hints: {
        ...(await datastoreHints(bench)),
        // On a shared disk, another host would only take over the management of the same volume.
        host_system_id: { values: bench.hosts.slice(0, 2), with: { disks: ["mpx.vmhba0:C0:T0:L0"] } },
        disks: [["naa.1"], ["naa.1", "naa.2"]],
      },
    };
  },
  async vm_storage_policy(bench) {
    const { other } = bench;
    const categories = [];
    for (const category_id of await bench.categories()) {
      for (const name of ["gold", "silver"]) await bench.make("tag", { name, category_id });
      categories.push((await other.rest.get(`/rest/com/vmware/cis/tagging/category/id:${category_id}`)).name);
    }
    return {
      look: async ({ id }) =>
        other.pbm.call("PbmRetrieveContent", await profileManager(other), { profileIds: [{ uniqueId: id }] }),
      hints: { "*.tag_category": categories, "*.tags": [["gold"], ["silver"]] },
    };
  },
  async virtual_disk(bench) {
    const { other } = bench;
    const away = await bench.secondDatacenter();
    const { ids } = await filledPods(bench);
    return {
      async look({ datastore, datastore_id }) {
        const { browser } = await other.read("Datastore", datastore_id, ["browser"]);
        const details = { diskType: true, capacityKb: true, hardwareVersion: false, thin: true };
        const searchSpec = { matchPattern: ["*.vmdk"], query: [{ _type: "VmDiskFileQuery", details }] };
        return other.task("SearchDatastore_Task", browser, { datastorePath: `[${datastore}]`, searchSpec });
      },
      base: { datacenter: "DC0", datastore: "LocalDS_0", type: "thin" },
      hints: {
        vmdk_path: ["one.vmdk", "two.vmdk"],
        datastore: { values: ["LocalDS_0", "LocalDS_1"], needed: true },
        datastore_cluster_id: { values: ids, needed: true },
        type: ["thin"],
        adapter_type: { request: /<adapterType>\w+/ },
        datacenter: {
          values: ["DC0", away.datacenter],
          along: (name) => ({ datastore: name === "DC0" ? "LocalDS_0" : away.datastore }),
          needed: true,
        },
        create_directories: makesDirectories("vmdk_path", "disk.vmdk"),
      },
    };
  },
  async virtual_disk_attachment(bench) {
    const vms = await bench.vms({ sata_controller_count: 1, nvme_controller_count: 1 });
    for (const datastore of ["LocalDS_0", "LocalDS_1"])
      for (const vmdk_path of ["first.vmdk", "second.vmdk"])
        await bench.make("virtual_disk", { datacenter: "DC0", datastore, vmdk_path, size: 1 });
    const disksOf = (vm) => vm.config.hardware.device.filter(({ _typeName }) => _typeName === "VirtualDisk");
    return {
      look: async () => (await bench.objects(vms.map(({ moid }) => moid))).map(disksOf),
      hints: {
        virtual_machine_uuid: vms.map(({ id }) => id),
        datastore_id: bench.datastores,
        path: ["first.vmdk", "second.vmdk"],
        slot: ["0:2", "0:3"],
      },
    };
  },
};
