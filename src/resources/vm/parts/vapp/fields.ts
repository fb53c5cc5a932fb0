import { block, bool, stringMap } from "../../../../schema/attributes.ts";
import type { Values } from "../../../../schema/fields.ts";
import { withWriteOnly } from "../../../../schema/write-only.ts";
import type { Planning } from "../../edit/planning.ts";
import type { View } from "../../part.ts";
import { ovfDeployBlock } from "../../sources/appliance-fields.ts";

const vappFields = {
  properties: stringMap({
    doc: "Values by bare or qualified id. Only these are managed; one that is removed returns to its default. A change restarts the VM.",
    change: "restart",
  }),
  allow_hidden_properties: bool({ doc: "Allows values for properties that are not user-configurable.", setting: true }),
  allow_new_properties: bool({ doc: "Creates the properties that the VM lacks.", setting: true }),
  enabled: bool({
    doc: "With `false`, removes the VM's vApp configuration for good, so that cloud-init reads plain `guestinfo` keys. That restarts the VM.",
    change: "restart",
    setting: true,
  }),
};

export const vappBlock = block({
  doc: "vApp properties, which the guest reads from its OVF environment. On standalone ESXi they travel in `guestinfo.ovfEnv`.",
  change: "may restart",
  privilegesIf: {
    "a value is set on an existing VM": ["VApp.InstanceConfig"],
    "properties are added or removed": ["VApp.ApplicationConfig"],
  },
  max: 1,
  fields: withWriteOnly(vappFields, "properties"),
});

export const vappReads = { ovf_deploy: ovfDeployBlock };
export type VappView = View<{ vapp: typeof vappBlock }, typeof vappReads>;
export type VappValues = Values<VappView>;
export type VappPlanning = Planning<VappView>;
