import type { Fields, Values } from "../../../../schema/fields.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { About } from "../../../../vsphere/index.ts";
import { mergedSpec } from "../../edit/request.ts";
import { allocation } from "./allocation.ts";
import { boot } from "./boot.ts";
import { cpu } from "./cpu.ts";
import { extraConfig } from "./extra-config.ts";
import { general } from "./general.ts";
import { memory } from "./memory.ts";
import { tools } from "./tools.ts";

export const SETTINGS = [general, cpu, memory, allocation, boot, tools, extraConfig] as const;

/** For the call that makes a VM, with which the settings can ride along. */
export function settingsOfNewVm(
  wanted: object,
  config: vim.VirtualMachineConfigInfo | undefined,
  server: About,
): vim.VirtualMachineConfigSpec {
  const writing = { wanted: wanted as Values<Fields>, prior: null, config, server };
  return SETTINGS.map((it) => it.changes(writing)).reduce(mergedSpec);
}
