import type * as vim from "../../../vsphere/generated/vim.ts";
import { isFault } from "../../../vsphere/index.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { APPEND_TO_SERIAL_FILE, heedingQuestions } from "../../../vsphere/vm/questions.ts";
import type { Context } from "../../define.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmValues } from "../fields.ts";
import { MARK_KEY, markOf, markUnlessRefused, RESTART_MARK } from "./mark.ts";
import { shutDown } from "./power.ts";
import { noteStartIsOwed } from "./progress.ts";

/** Advanced settings that no configuration asked for. A user without the privilege for them goes without. */
const UNASKED_KEYS = [MARK_KEY, APPEND_TO_SERIAL_FILE.key];

export async function reconfigure(
  { ref }: LiveVm,
  spec: vim.VirtualMachineConfigSpec,
  { vc, gate, signal }: Context,
): Promise<void> {
  const send = (spec: vim.VirtualMachineConfigSpec): Promise<unknown> =>
    heedingQuestions(vc, ref, gate.task("ReconfigVM_Task", ref, { spec }, { signal }));
  await send(spec).catch((error: unknown) => {
    const extraConfig = spec.extraConfig?.filter(({ key }) => !UNASKED_KEYS.includes(key));
    if (!isFault(error, "NoPermission") || extraConfig?.length === spec.extraConfig?.length) throw error;
    return send({ ...spec, extraConfig });
  });
}

export async function shutDownToRestart(vm: LiveVm, wanted: VmValues, context: Context): Promise<void> {
  const isRefused = await markUnlessRefused(context, vm.ref, RESTART_MARK);
  noteStartIsOwed(notesOf(context));
  await shutDown(context, vm, wanted, context.signal);
  // A host that refuses the mark on a running VM has also kept an earlier one.
  if (isRefused && markOf(vm)) await markUnlessRefused(context, vm.ref, "");
}
