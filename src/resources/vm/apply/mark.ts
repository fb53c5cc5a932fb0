import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, isFault } from "../../../vsphere/index.ts";
import { grantedOn } from "../../../vsphere/privileges.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import { extraConfigValue } from "../../../vsphere/vm/configuration.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Server } from "../../define.ts";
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
  await repeatOnVm(vc, vm, () => gate.task("ReconfigVM_Task", vm, { spec })).catch((error: unknown) => {
    if (!isFault(error, "NoPermission")) throw error;
  });
}

export async function clearMark(server: Server, vm: MoRef): Promise<ObservedVm> {
  try {
    await setMark(server, vm, "");
  } catch (error) {
    if (!isFault(error, "ManagedObjectNotFound")) throw error;
  }
  const found = await server.vc.read("VirtualMachine", vm.value, ["config.changeVersion"]);
  return { change_version: found?.["config.changeVersion"] };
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
