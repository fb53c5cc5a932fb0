import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { VmEdit, VmValues, WriteContext } from "../fields.ts";
import { parts } from "../fields.ts";

/** Records that the VM has what the parts' `write`, or `after`, gave it. A later failure then repeats none of that. */
export async function checkpointParts(
  hook: "write" | "after",
  written: VmEdit,
  vm: LiveVm,
  context: WriteContext,
): Promise<VmEdit> {
  const writers = parts.filter((part) => part[hook]);
  const ids = hook === "write" ? writers.map((part) => part.identify?.(written, vm)) : [];
  const edit: VmEdit = { ...written, wanted: Object.assign({}, written.wanted, ...ids) };
  const recording = { ...context, isFinished: hook === "after" };
  const records = await Promise.all(writers.map((part) => part.record?.(edit, vm, recording)));
  const values = writers
    .flatMap(({ fields }) => Object.keys(fields))
    .map((name) => [name, edit.wanted[name as keyof VmValues]]);
  context.checkpoint(Object.assign(Object.fromEntries(values), ...records, { id: vm.config.uuid }));
  return edit;
}
