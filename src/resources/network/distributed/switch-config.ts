import type * as vim from "../../../vsphere/generated/vim.ts";

export type SwitchConfig = vim.VMwareDVSConfigInfo;
