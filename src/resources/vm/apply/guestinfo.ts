/** At power-off a host may erase each `guestinfo` key that was written while the VM ran, and its earlier value too. */

import type * as vim from "../../../vsphere/generated/vim.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { VmValues } from "../fields.ts";
import { parts } from "../fields.ts";

/** Has a reconfiguration also give a VM that is off the keys that it has lost. Written then, they last. */
export function withGuestinfoRestored(
  spec: vim.VirtualMachineConfigSpec,
  wanted: VmValues,
  { config, power }: LiveVm,
): vim.VirtualMachineConfigSpec {
  if (power !== "off" || config.template) return spec;
  const written = spec.extraConfig ?? [];
  const erased = parts
    .flatMap((part) => part.missingGuestinfo?.(wanted, config) ?? [])
    .filter(({ key }) => !written.some((it) => it.key.toLowerCase() === key.toLowerCase()));
  return erased.length > 0 ? { ...spec, extraConfig: [...written, ...erased] } : spec;
}
