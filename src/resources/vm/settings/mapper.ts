import { type FieldMapper, fieldsOf } from "../../../schema/mapping.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";

export const vm: FieldMapper<vim.VirtualMachineConfigInfo, vim.VirtualMachineConfigSpec> = fieldsOf();
