import { resource } from "../define.ts";
import { privileges } from "../shared/privileges.ts";
import { allowedEffects } from "./apply/allowed.ts";
import { createVm } from "./apply/create.ts";
import { destroyVm } from "./apply/destroy.ts";
import { updateVm } from "./apply/update.ts";
import { NO_CHANGE } from "./edit/effects.ts";
import { parts, vmFields } from "./fields.ts";
import { validateCustomization } from "./guest/customization-plan.ts";
import { planVm } from "./plan/plan.ts";
import { validatePower } from "./plan/power.ts";
import { refuseDestroy } from "./plan/protection.ts";
import { validateSendable } from "./plan/sendable.ts";
import { importVm } from "./read/import.ts";
import { readVm } from "./read/read.ts";
import { upgradeVm } from "./read/upgrade.ts";
import { validateSource } from "./sources/plan.ts";

export const virtualMachine = resource({
  type: "vsphere_virtual_machine",
  doc: "A virtual machine, made blank, as a clone or from an appliance. By default only a new source image or `replace_trigger` replaces it, and a restart is always in the plan.",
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
    for (const part of parts) part.validate?.(config, report);
    for (const validate of [validateCustomization, validateSource, validatePower, validateSendable])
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
  trimGenerated(config): void {
    config.power_state = null;
    for (const part of parts) part.trimGenerated?.(config);
  },
});
