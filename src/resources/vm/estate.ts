/** The VMs that exist already: as a list for `terraform query`, and as a data source. */
import { objects, outputsOf, string } from "../../schema/attributes.ts";
import { type Context, dataSource, list } from "../define.ts";
import { type ObservedVm, outputFields } from "./fields.ts";
import { type Filter, type FoundVm, filterFields, searchVms } from "./search.ts";

async function readableVms(filter: Filter, { vc, report }: Context): Promise<FoundVm[]> {
  const { vms, unreadable } = await searchVms(vc, filter);
  for (const path of unreadable) {
    report.warn(`${path} is left out`, "It reports no configuration. Check its host and datastore.");
  }
  return vms;
}

export const virtualMachineList = list({
  type: "vsphere_virtual_machine",
  doc: "Finds the VMs that pass every filter, apart from templates and vSphere's own agents.",
  fields: filterFields,
  find: async (filter, context) =>
    (await readableVms(filter, context)).map(({ path, moid, uuid }) => ({ name: path, identity: { moid, uuid } })),
});

export const virtualMachinesLookup = dataSource({
  type: "vsphere_virtual_machines",
  doc: virtualMachineList.doc,
  fields: {
    ...filterFields,
    virtual_machines: objects("list", {
      doc: "The VMs, in the order of their paths.",
      fields: {
        name: string({ doc: "Its name.", computed: true }),
        path: string({ doc: "Its inventory path.", computed: true }),
        ...outputsOf(outputFields, ["uuid", "moid"]),
        power_state: string({ doc: "`on`, `off` or `suspended`.", computed: true }),
        ip_address: string({ doc: "The guest's main address, or empty while it reports none.", computed: true }),
      },
    }),
  },
  read: async (filter, context) => ({ id: filter.folder || "/", virtual_machines: await readableVms(filter, context) }),
});

/** Written out, these would pin what vSphere chooses and changes by itself: every plan would undo DRS, for one. */
export function trimGeneratedVm(vm: ObservedVm): void {
  vm.host_system_id = null;
  vm.power_state = null;
  // These describe controllers that differ, or the lack of any, and cannot be asked for.
  if (/^(mixed|unknown)$/.test(vm.scsi_type ?? "")) vm.scsi_type = null;
  if (vm.scsi_bus_sharing === "mixed") Object.assign(vm, { scsi_bus_sharing: null });
  if (vm.cpu_share_level !== "custom") vm.cpu_share_count = null;
  if (vm.memory_share_level !== "custom") vm.memory_share_count = null;
  for (const disk of vm.disk ?? []) {
    disk.path = null;
    if (disk.slot) disk.unit_number = null;
    if (disk.datastore_id === vm.datastore_id) disk.datastore_id = null;
    if (disk.io_share_level !== "custom") disk.io_share_count = null;
  }
  for (const nic of vm.network_interface ?? []) {
    if (!nic.use_static_mac) nic.mac_address = null;
    if (nic.bandwidth_share_level !== "custom") nic.bandwidth_share_count = null;
  }
}
