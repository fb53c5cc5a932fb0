import { bool, int, string, stringList } from "../../../schema/attributes.ts";
import type { Attribute } from "../../../schema/fields.ts";
import type { PowerState } from "../../../vsphere/vm/live-vm.ts";

export const outputFields = {
  uuid: string({ doc: "BIOS UUID, which is also the id.", computed: true }),
  moid: string({ doc: "Managed object id, such as `vm-42`.", computed: true }),
  change_version: string({ doc: "Changes whenever the VM's configuration does.", computed: true }),
  vmx_path: string({ doc: "The VM's configuration file on its datastore.", computed: true }),
  vmware_tools_status: string({ doc: "Whether VMware Tools is running.", computed: true }),
  default_ip_address: string({
    doc: "The guest's address in the default gateway's subnet, or else its first.",
    computed: true,
  }),
  guest_ip_addresses: stringList({ doc: "All of the guest's addresses.", computed: true }),
  vapp_transport: stringList({ doc: "How vApp properties reach the guest.", computed: true }),
  reboot_required: bool({ doc: "True in a plan that restarts the VM.", computed: true }),
  planned_effects: stringList({
    doc: "In the plan of an update, each thing that it stops, moves, customizes or deletes, as `kind: what, and why`.",
    computed: true,
  }),
  planned_removals: int({
    doc: "How many of `planned_effects` delete a disk or remove a network interface, if any do. It is never unknown, so an apply cannot add to it.",
    computed: true,
  }),
  customization_pending: stringList({
    doc: "The edits of guest customization that state records and the guest was never given.",
    computed: true,
  }),
  disks_inherited: bool({
    doc: "True while the disks are the source's, and no block has declared one.",
    computed: true,
  }),
  imported: bool({ doc: "True from an import until the first update.", computed: true }),
};

/** What every part may read. */
export type CommonFields = typeof outputFields & { name: Attribute<string>; power_state: Attribute<PowerState | null> };
