import { createHash } from "node:crypto";
import { ArgumentError } from "../../schema/diagnostics.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../vsphere/index.ts";
import type { Machine } from "./machine.ts";
import { extraConfigValue } from "./settings/extra-config.ts";

/** State cannot record a hard kill, so work that must not be left half done is marked on the VM itself. */
export const MARK_KEY = "holdfast.unfinished";

/** On a VM that we shut down and have yet to start again. */
export const RESTART_MARK = "restart";

/** On a VM that is off, from before a new customization is staged until state has recorded it. */
export const CUSTOMIZATION_MARK = "customization";

export function birthMark(folder: MoRef, name: string, source: string): string {
  return createHash("sha256")
    .update(JSON.stringify([folder.value, name, source]))
    .digest("hex");
}

const birthsUnderWay = new WeakMap<Client, Set<string>>();

/**
 * Two resources with one name would share a mark, and the second would adopt the VM of the first. Returns the way to
 * give the name up, once the VM has no mark.
 */
export function claimName(vc: Client, folder: MoRef, name: string): () => void {
  const claims = birthsUnderWay.get(vc) ?? new Set();
  const key = JSON.stringify([folder.value, name]);
  if (claims.has(key)) {
    const problem = `another resource of this run is making a VM named ${JSON.stringify(name)} in that folder.`;
    throw new ArgumentError("name", `${problem} Give each its own name.`);
  }
  birthsUnderWay.set(vc, claims.add(key));
  return () => claims.delete(key);
}

/** An empty value clears the mark. */
export function markOption(value: string | undefined): vim.OptionValue[] {
  return value === undefined ? [] : [{ key: MARK_KEY, value }];
}

const IN_ANNOTATION = /\s*holdfast\.unfinished=(\w+)\s*$/;

/** A library's deploy calls take no advanced settings, so there the mark starts out in the annotation. */
export function markedAnnotation(annotation: string | undefined, mark: string | undefined): string | undefined {
  return mark === undefined ? annotation : `${annotation ?? ""}\n${MARK_KEY}=${mark}`.trim();
}

/** Has a reconfiguration also move a mark from the annotation to its proper place. */
export function withMarkMoved(
  spec: vim.VirtualMachineConfigSpec,
  { config: { annotation = "" } }: Machine,
): vim.VirtualMachineConfigSpec {
  const mark = IN_ANNOTATION.exec(annotation)?.[1];
  if (!mark) return spec;
  const extraConfig = [...(spec.extraConfig ?? []), ...markOption(mark)];
  return { ...spec, annotation: spec.annotation ?? annotation.replace(IN_ANNOTATION, ""), extraConfig };
}

export function markOf({ config }: Machine): string | undefined {
  return extraConfigValue(config, MARK_KEY) ?? IN_ANNOTATION.exec(config.annotation ?? "")?.[1];
}
