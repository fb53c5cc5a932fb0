import { createHash } from "node:crypto";
import type * as vim from "../../vsphere/generated/vim.ts";
import type { MoRef } from "../../vsphere/index.ts";
import type { Machine } from "./machine.ts";
import { extraConfigValue } from "./settings/extra-config.ts";

/** State cannot record a hard kill, so work that must not be left half done is marked on the VM itself. */
export const MARK_KEY = "holdfast.unfinished";

/** On a VM that we shut down and have yet to start again. */
export const RESTART_MARK = "restart";

export function birthMark(folder: MoRef, name: string, source: string): string {
  return createHash("sha256")
    .update(JSON.stringify([folder.value, name, source]))
    .digest("hex");
}

/** An empty value clears the mark. */
export function markOption(value: string): vim.OptionValue[] {
  return [{ key: MARK_KEY, value }];
}

export function markOf({ config }: Machine): string | undefined {
  return extraConfigValue(config, MARK_KEY);
}
