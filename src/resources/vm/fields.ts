import { bool, int, string, stringList } from "../../schema/attributes.ts";
import type { State } from "../../schema/definition.ts";
import type { Draft, Observed, Values } from "../../schema/fields.ts";
import { withWriteOnly } from "../../schema/write-only.ts";
import { labelFields } from "../inventory/labels.ts";
import { cdromBlock } from "./devices/cdrom.ts";
import { controllerFields, scsiControllerBlock } from "./devices/controllers.ts";
import { pciFields } from "./devices/pci.ts";
import { peripheralFields } from "./devices/peripherals.ts";
import { tpmBlock } from "./devices/tpm.ts";
import { videoBlock } from "./devices/video.ts";
import { diskBlock } from "./disks/fields.ts";
import { cloudInitBlock } from "./guest/cloud-init.ts";
import { waitFields } from "./guest/wait.ts";
import { powerFields, protectionFields } from "./lifecycle/fields.ts";
import { nicBlock } from "./nics/fields.ts";
import { placementFields } from "./placement/fields.ts";
import { policyFields } from "./policy.ts";
import { settingFields } from "./settings/index.ts";
import { ovfDeployBlock } from "./sources/appliance-fields.ts";
import { cloneBlock } from "./sources/clone-fields.ts";
import { vappBlock } from "./vapp/fields.ts";

/** Arguments that steer the provider and are no part of the VM. */
export const steeringFields = {
  ...policyFields,
  ...waitFields,
  ...protectionFields,
  replace_trigger: string({
    doc: "Any change of this value replaces the VM. While it is unknown, `on_source_change` decides.",
    change: "replace",
  }),
  shutdown_wait_timeout: int({ doc: "Minutes to wait for the guest to shut down.", default: 3, min: 1, max: 10 }),
  force_power_off: bool({
    doc: "Cuts the power of a guest that cannot shut down, or does not in time.",
    default: true,
  }),
  poweron_timeout: int({ doc: "Seconds to keep trying to start a VM that is not ready to.", default: 300, min: 300 }),
  migrate_wait_timeout: int({
    doc: "Minutes after which a migration that still runs is warned about. It is never abandoned.",
    default: 30,
    min: 10,
  }),
};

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

export const vmFields = {
  ...withWriteOnly(settingFields, "extra_config"),
  ...placementFields,
  ...controllerFields,
  ...pciFields,
  ...peripheralFields,
  ...powerFields,
  ...labelFields,
  ...steeringFields,
  ...outputFields,
  clone: cloneBlock,
  ovf_deploy: ovfDeployBlock,
  vapp: vappBlock,
  cloud_init: cloudInitBlock,
  scsi_controller: scsiControllerBlock,
  disk: diskBlock,
  network_interface: nicBlock,
  cdrom: cdromBlock,
  video_card: videoBlock,
  vtpm: tpmBlock,
};

export type VmFields = typeof vmFields;
export type Vm = Values<VmFields>;
export type VmState = State<VmFields>;
export type VmDraft = Draft<VmFields>;
export type ObservedVm = Observed<VmFields>;
