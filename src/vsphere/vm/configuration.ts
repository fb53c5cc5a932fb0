import type * as vim from "../generated/vim.ts";

export function hardwareVersionId(version: number): string {
  return `vmx-${String(version).padStart(2, "0")}`;
}

export function hardwareVersionOf(config: vim.VirtualMachineConfigInfo): number {
  return Number(config.version.replace("vmx-", ""));
}

/** The VM's configuration file ignores the case of keys. */
export function extraConfigValue(config: vim.VirtualMachineConfigInfo, key: string): string | undefined {
  const wanted = key.toLowerCase();
  const value = config.extraConfig?.find((option) => option.key.toLowerCase() === wanted)?.value;
  return value === undefined || value === "" ? undefined : String(value);
}
