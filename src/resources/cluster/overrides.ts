import { bool, oneOf } from "../../schema/attributes.ts";
import { fieldsOf, toApi } from "../../schema/mapping.ts";
import type {
  ClusterDasVmConfigInfo,
  ClusterDpmHostConfigInfo,
  ClusterDrsVmConfigInfo,
} from "../../vsphere/generated/vim.ts";
import { DPM_LEVELS, DRS_LEVELS } from "./drs.ts";
import { completeVmSettings, overrideVmFields } from "./ha-vm-settings.ts";
import { OF_HOST, OF_VM, overrideResource } from "./override-family.ts";

const drs = fieldsOf<ClusterDrsVmConfigInfo>();
const drsFields = {
  drs_enabled: bool({ doc: "Whether DRS places and migrates the VM.", default: false, api: drs("enabled") }),
  drs_automation_level: oneOf(DRS_LEVELS, {
    doc: "How much DRS does to the VM without asking.",
    default: "manual",
    api: drs("behavior"),
  }),
};

export const drsOverride = overrideResource({
  type: "vsphere_drs_vm_override",
  doc: "DRS settings of one VM that differ from its cluster's.",
  subject: OF_VM,
  fields: drsFields,
  list: ({ drsVmConfig }) => drsVmConfig,
  settings: (it) => toApi<ClusterDrsVmConfigInfo>(drsFields, it),
  spec: (change) => ({ drsVmConfigSpec: [change] }),
});

export const haOverride = overrideResource({
  type: "vsphere_ha_vm_override",
  doc: "HA settings of one VM that differ from its cluster's.",
  subject: OF_VM,
  fields: overrideVmFields,
  list: ({ dasVmConfig }) => dasVmConfig,
  settings: (it) => ({
    dasSettings: completeVmSettings(toApi<ClusterDasVmConfigInfo>(overrideVmFields, it).dasSettings),
  }),
  spec: (change) => ({ dasVmConfigSpec: [change] }),
});

const dpm = fieldsOf<ClusterDpmHostConfigInfo>();
const dpmFields = {
  dpm_enabled: bool({ doc: "Whether DPM may put the host on standby.", default: false, api: dpm("enabled") }),
  dpm_automation_level: oneOf(DPM_LEVELS, {
    doc: "Whether DPM only recommends that, or does it.",
    default: "manual",
    api: dpm("behavior"),
  }),
};

export const dpmOverride = overrideResource({
  type: "vsphere_dpm_host_override",
  doc: "Power management settings of one host that differ from its cluster's.",
  subject: OF_HOST,
  fields: dpmFields,
  list: ({ dpmHostConfig }) => dpmHostConfig,
  settings: (it) => toApi<ClusterDpmHostConfigInfo>(dpmFields, it),
  spec: (change) => ({ dpmHostConfigSpec: [change] }),
});
