import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, Fault, isFault } from "../../../vsphere/index.ts";
import { retry } from "../../../vsphere/net/retry.ts";
import { grantedOn } from "../../../vsphere/privileges.ts";
import { isUnready, repeatOnVm } from "../../../vsphere/vm/busy.ts";
import { extraConfigValue } from "../../../vsphere/vm/configuration.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context, Server } from "../../define.ts";
import { notesOf } from "../edit/notes.ts";
import type { Place } from "../edit/place.ts";
import type { ObservedVm } from "../fields.ts";

/** State cannot record a hard kill, so work that must not be left half done is marked on the VM itself. */
export const MARK_KEY = "holdfast.unfinished";

/** On a VM that we shut down and have yet to start again. */
export const RESTART_MARK = "restart";

/** On a VM that is off, from before a new customization is staged until state has recorded it. */
export const CUSTOMIZATION_MARK = "customization";

/** On a VM that is being made: a digest of what it is, and who makes it. */
export function isBirthMark(mark: string | undefined): mark is string {
  return Boolean(mark) && mark !== RESTART_MARK && mark !== CUSTOMIZATION_MARK;
}

/** A user without the privilege for advanced settings goes without the mark. */
export async function setMark({ vc, gate }: Server, vm: MoRef, value: string): Promise<void> {
  const spec = { extraConfig: markOption(value) };
  const write = (): Promise<unknown> => repeatOnVm(vc, vm, () => gate.task("ReconfigVM_Task", vm, { spec }));
  await retry(write, { attempts: 5, when: isUnready }).catch((error: unknown) => {
    if (!isFault(error, "NoPermission")) throw error;
  });
}

/** The mark guards only against a kill, so work goes on without one that is refused. Returns whether it was. */
export function markUnlessRefused(server: Server, vm: MoRef, value: string): Promise<boolean> {
  return setMark(server, vm, value).then(
    () => false,
    (error: unknown) => error instanceof Fault || Promise.reject(error),
  );
}

export async function clearMark(context: Context, vm: MoRef): Promise<ObservedVm> {
  try {
    await setMark(context, vm, "");
  } catch (error) {
    if (isFault(error, "InvalidPowerState")) noteStuckMark(await rereadLiveVm(context.vc, vm), context);
    else if (!isFault(error, "ManagedObjectNotFound")) throw error;
  }
  const found = await context.vc.read("VirtualMachine", vm.value, ["config.changeVersion"]);
  return { change_version: found?.["config.changeVersion"] };
}

/** Otherwise every plan would take the VM for unfinished. */
function noteStuckMark(vm: LiveVm, context: Context): void {
  notesOf(context).stuckMark = markOf(vm);
  if (!markOf(vm)) return;
  const detail = `Its host refuses to remove the advanced setting ${MARK_KEY} while it runs. The next restart by Holdfast does.`;
  context.report.warn(`VM ${JSON.stringify(vm.config.name)} keeps the mark of unfinished work`, detail);
}

/** An empty value clears the mark. */
export function markOption(value: string | undefined): vim.OptionValue[] {
  return value === undefined ? [] : [{ key: MARK_KEY, value }];
}

const IN_ANNOTATION = /\s*holdfast\.unfinished=(\w+)\s*$/;

/**
 * A library's deploy calls take no advanced settings, so there the mark starts out in the annotation. A user who could
 * not take it out again goes without it.
 */
export async function markedAnnotation(
  annotation: string | undefined,
  mark: string | undefined,
  { found }: { found: Place },
  folder: MoRef,
  vc: Client,
): Promise<string | undefined> {
  const parents = [folder, found.pool?.ref ?? folder];
  const ask = (): Promise<string[]> => grantedOn(vc, ["VirtualMachine.Config.Annotation"], parents);
  const granted = mark === undefined ? [] : await vc.layout(`notes in ${parents.map(({ value }) => value)}`, ask);
  return granted.length > 0 ? `${annotation ?? ""}\n${MARK_KEY}=${mark}`.trim() : annotation;
}

/** Has a reconfiguration also move a mark from the annotation to its proper place. */
export function withMarkMoved(
  spec: vim.VirtualMachineConfigSpec,
  { config: { annotation = "" } }: LiveVm,
): vim.VirtualMachineConfigSpec {
  const mark = IN_ANNOTATION.exec(annotation)?.[1];
  if (!mark) return spec;
  const extraConfig = [...(spec.extraConfig ?? []), ...markOption(mark)];
  return { ...spec, annotation: spec.annotation ?? annotation.replace(IN_ANNOTATION, ""), extraConfig };
}

export function markOf({ config }: Pick<LiveVm, "config">): string | undefined {
  return extraConfigValue(config, MARK_KEY) ?? IN_ANNOTATION.exec(config.annotation ?? "")?.[1];
}

/** A template's advanced settings cannot be edited, and its clones would inherit the mark. */
export function unmarking(server: Server): (vm: LiveVm) => Promise<void> {
  return async (vm) => {
    if (markOf(vm)) await setMark(server, vm.ref, "");
  };
}
