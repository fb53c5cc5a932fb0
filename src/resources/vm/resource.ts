import { resource } from "../define.ts";
import { privileges } from "../shared/privileges.ts";
import { createVm } from "./create.ts";
import { destroyVm } from "./destroy.ts";
import { validateCdroms } from "./devices/cdrom.ts";
import { validateScsiControllers } from "./devices/scsi-plan.ts";
import { validateSerialPorts } from "./devices/serial.ts";
import { validateDisks } from "./disks/validate.ts";
import { allowedEffects } from "./effects/allowed.ts";
import { NO_CHANGE } from "./effects/entries.ts";
import { trimGeneratedVm } from "./estate.ts";
import { vmFields } from "./fields.ts";
import { validateCloudInit } from "./guest/cloud-init.ts";
import { validateCustomization } from "./guest/customization-plan.ts";
import { importVm } from "./import.ts";
import { validatePower } from "./lifecycle/plan.ts";
import { refuseDestroy } from "./lifecycle/protection.ts";
import { validateNics } from "./nics/plan.ts";
import { readVm } from "./observe.ts";
import { planVm } from "./plan.ts";
import { validateSendable } from "./sendable.ts";
import { validateSource } from "./sources/plan.ts";
import { updateVm } from "./update.ts";
import { upgradeVm } from "./upgrade.ts";
import { validateVapp } from "./vapp/plan.ts";

export const virtualMachine = resource({
  type: "vsphere_virtual_machine",
  doc: "A virtual machine, made blank, as a clone or from an appliance. Only a new source image or `replace_trigger` replaces it, and a restart is always in the plan.",
  version: 3,
  fields: vmFields,
  privileges: [
    ...privileges("VirtualMachine.Inventory", "Create Delete"),
    ...privileges("VirtualMachine.Interact", "PowerOn PowerOff"),
    ...privileges("VirtualMachine.Config", "AdvancedConfig AddRemoveDevice EditDevice Settings CPUCount Memory Rename"),
    "Resource.AssignVMToPool",
    "Datastore.AllocateSpace",
  ],
  validate(config, report): void {
    for (const validate of [
      validateDisks,
      validateScsiControllers,
      validateNics,
      validateCdroms,
      validateCustomization,
      validateSource,
      validateVapp,
      validatePower,
      validateCloudInit,
      validateSerialPorts,
      validateSendable,
    ])
      validate(config, report);
  },
  upgrade: upgradeVm,
  atRest: (stored) => ({ ...NO_CHANGE, customization_pending: stored.customization_pending ?? [] }),
  plan: planVm,
  effects: allowedEffects,
  planDestroy: refuseDestroy,
  read: readVm,
  create: createVm,
  update: updateVm,
  delete: destroyVm,
  import: { syntax: "/dc1/vm/web/app-1", find: importVm },
  identity: ["moid", "uuid"],
  trimGenerated: trimGeneratedVm,
});
