import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";

export type Format = "thin" | "lazy" | "eager";

export interface FormatFlags {
  thin_provisioned: boolean | null;
  eagerly_scrub: boolean | null;
}

/** What the two flags ask for. A flag that is left out is taken from `base`. */
export function requestedFormat({ thin_provisioned: thin, eagerly_scrub: eager }: FormatFlags, base: Format): Format {
  if (eager) return "eager";
  if (thin ?? base === "thin") return "thin";
  return eager === null && base === "eager" ? "eager" : "lazy";
}

export function flagsOf(format: Format): { thin_provisioned: boolean; eagerly_scrub: boolean } {
  return { thin_provisioned: format === "thin", eagerly_scrub: format === "eager" };
}

export function backingFlagsOf(format: Format): { thinProvisioned: boolean; eagerlyScrub: boolean } {
  return { thinProvisioned: format === "thin", eagerlyScrub: format === "eager" };
}

type Backing = vim.VirtualDeviceFileBackingInfo & { parent?: Backing | undefined };

/** With a snapshot or a linked clone the top backing is a delta, whose name and flags mislead. */
export function baseBacking(backing: Backing): Backing {
  return backing.parent ? baseBacking(backing.parent) : backing;
}

/** Sparse backings grow as they are written; raw and persistent-memory ones are whole from the start. */
export function formatOf(backing: Backing): Format {
  const base = baseBacking(backing);
  if (!isA(base, "VirtualDiskFlatVer2BackingInfo")) return /Sparse/.test(base._type ?? "") ? "thin" : "lazy";
  if (base.eagerlyScrub) return "eager";
  return base.thinProvisioned ? "thin" : "lazy";
}
