import type * as vim from "../../../vsphere/generated/vim.ts";
import { DeviceEdits } from "../../../vsphere/vm/device-edits.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";

/** A call other than a reconfiguration. */
export interface SeparateCall {
  does: string;
  send(context: Context): Promise<unknown>;
}

/** What one step of an apply still has to ask of the server. */
export class VmRequest {
  readonly vm: LiveVm;
  readonly devices: DeviceEdits;
  spec: vim.VirtualMachineConfigSpec = {};
  /** These follow the reconfiguration. */
  readonly calls: SeparateCall[] = [];

  constructor(vm: LiveVm) {
    this.vm = vm;
    this.devices = new DeviceEdits(vm.devices);
  }

  set(spec: vim.VirtualMachineConfigSpec): void {
    this.spec = mergedSpec(this.spec, spec);
  }
}

/** Several parts write into one list, or one group of settings such as `flags`. */
export function mergedSpec<Spec extends object>(spec: Spec, more: Spec): Spec {
  const entries = Object.entries(more).map(([name, value]) => {
    const earlier = spec[name as keyof typeof spec];
    if (typeof earlier !== "object") return [name, value];
    return [name, Array.isArray(earlier) ? [...earlier, ...value] : { ...earlier, ...value }];
  });
  return { ...spec, ...Object.fromEntries(entries) };
}
