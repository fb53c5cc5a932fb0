import type { Path } from "../../../schema/diagnostics.ts";
import { formatPath, type Report } from "../../../schema/diagnostics.ts";
import { messageOf } from "../../../vsphere/errors.ts";
import { escapeXml } from "../../../xml/text.ts";
import type { VmDraft } from "../fields.ts";

/** Text that a request cannot carry would fail only after the VM was shut down, or its predecessor destroyed. */
export function validateSendable(
  { cloud_init: _encoded, replace_trigger: _unsent, ...sent }: VmDraft,
  report: Report,
): void {
  const check = (value: unknown, path: Path): void => {
    if (typeof value === "string") {
      try {
        escapeXml(value, formatPath(path));
      } catch (error) {
        report.error(`Invalid ${formatPath(path)}`, messageOf(error), path.slice(0, 1));
      }
    } else if (Array.isArray(value)) for (const [index, element] of value.entries()) check(element, [...path, index]);
    else if (typeof value === "object" && value !== null)
      for (const [name, element] of Object.entries(value)) if (element !== null) check(element, [...path, name]);
  };
  check(sent, []);
}
