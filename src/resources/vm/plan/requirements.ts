/** Refuses, on the argument, what this server is too old for or needs vCenter for. */

import type { Path } from "../../../schema/diagnostics.ts";
import { formatPath, type Report } from "../../../schema/diagnostics.ts";
import type { Field, Fields, Requirement } from "../../../schema/fields.ts";
import { entriesOf } from "../../../schema/records.ts";
import type { ObjectValue } from "../../../schema/value.ts";
import { isEmpty } from "../../../schema/value.ts";
import type { About } from "../../../vsphere/index.ts";
import { compareReleases } from "../../../vsphere/index.ts";

export function checkRequirements(
  fields: Fields,
  wanted: ObjectValue,
  prior: ObjectValue | undefined,
  server: About,
  report: Report,
  at: Path = [],
): void {
  for (const [name, field] of entriesOf(fields)) {
    const path = [...at, name];
    const lacking = requirementsOf(field, name, wanted, prior, at)
      .map((it) => unmet(it, server))
      .find(Boolean);
    if (lacking) {
      const product = server.isVCenter ? "vCenter" : "standalone ESXi";
      const detail = `This server is ${product} ${server.release}. Remove or change ${formatPath(path)}.`;
      report.error(`${formatPath(path)} needs ${lacking}`, detail, path);
    } else if (field.kind === "block") {
      const [elements, stored] = [wanted[name] ?? [], prior?.[name] ?? []] as [ObjectValue[], ObjectValue[]];
      const partners = prior && field.pair?.(elements as never, stored as never, prior);
      for (const [index, element] of elements.entries())
        checkRequirements(field.fields, element, stored[partners ? (partners[index] ?? -1) : index], server, report, [
          ...path,
          index,
        ]);
    }
  }
}

function requirementsOf(
  field: Field,
  name: string,
  siblings: ObjectValue,
  prior: ObjectValue | undefined,
  at: Path,
): Requirement[] {
  const value = siblings[name] ?? null;
  if (field.kind === "block") return field.requires && !isEmpty(value) ? [field.requires] : [];
  const inUse = (!isEmpty(value) && value !== field.default) || Boolean(siblings[`${name}_wo_version`]);
  const byValue = value !== null && field.requiresFor?.(value as never, { siblings, stored: prior?.[name] });
  // A setting that maps to one field of the request needs that field.
  const mapped =
    at.length === 0 && !field.requiresFor && field.api?.path && `VirtualMachineConfigSpec.${field.api.path}`;
  return [inUse && (field.requires ?? mapped), byValue].filter((it) => typeof it === "string");
}

function unmet(requirement: Requirement, server: About): string | false {
  if (requirement.startsWith("vCenter")) return !server.isVCenter && requirement;
  if (/^\d/.test(requirement))
    return compareReleases(server.release, requirement) < 0 && `vSphere ${requirement} or later`;
  const [type = "", field] = requirement.split(/\.(.*)/);
  return !server.supports(type, field) && `vSphere ${server.releaseOf(type, field)} or later`;
}
