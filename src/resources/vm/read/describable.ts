import { completed } from "../../../engine/state.ts";
import { validateFields } from "../../../engine/validate.ts";
import { Report } from "../../../schema/diagnostics.ts";
import type { ObjectValue } from "../../../schema/value.ts";
import type { ObservedVm, VmDraft, VmPart } from "../fields.ts";
import { vmFields } from "../fields.ts";

/**
 * Leaves out of an import each device that no valid block describes, such as a disk whose file is lost. Its block would
 * fail every plan. Like any undeclared device, it stays on the VM.
 */
export function describable(part: VmPart, adopted: ObservedVm, vmName: string, report: Report): ObservedVm {
  function problemOf(name: string, blocks: ObjectValue[]): string | undefined {
    const [trial, config] = [new Report(), completed(vmFields, { [name]: blocks })];
    validateFields(part.fields, config, trial);
    part.validate?.(config as VmDraft, trial);
    return trial.diagnostics.find(({ severity, path }) => severity === "error" && path?.[0] === name)?.detail;
  }
  function validAmong(name: string, blocks: ObjectValue[]): ObjectValue[] {
    if (!problemOf(name, blocks)) return blocks;
    const valid: ObjectValue[] = [];
    for (const block of blocks) {
      const problem = problemOf(name, [...valid, block]);
      const device = `the ${name} at ${String(block.device_address)} of VM ${JSON.stringify(vmName)}`;
      if (problem) report.warn(`Not importing ${device}`, `It stays on the VM, unmanaged. As a block: ${problem}`);
      else valid.push(block);
    }
    return valid;
  }
  return Object.fromEntries(
    Object.entries(adopted).map(([name, value]) => [
      name,
      Array.isArray(value) && typeof value[0] === "object" ? validAmong(name, value as ObjectValue[]) : value,
    ]),
  );
}
