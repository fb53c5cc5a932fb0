import type { Format } from "../../../../vsphere/vm/disks.ts";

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

/** Whether the edit asks for the disk's format anew, as opposed to leaving it as storage or history made it. */
export function asksForFormat(
  wanted: FormatFlags & { enforce_format: boolean | null },
  prior: FormatFlags | undefined,
  actual: Format,
): boolean {
  return !prior || wanted.enforce_format === true || requestedFormat(wanted, actual) !== requestedFormat(prior, actual);
}
