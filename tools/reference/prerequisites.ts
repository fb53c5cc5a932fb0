/** What the reference says that a server and a user must have. */
import type { Attribute, Requirement } from "../../src/schema/fields.ts";
import type { Privileged } from "../../src/schema/privileged.ts";
import { dataType, fieldsAlong, managedType, methodEntry } from "../../src/vsphere/wire/table.ts";
import { compareReleases, releaseName } from "../../src/vsphere/wire/versions.ts";
import { code } from "./markdown.ts";

export function requirementText(requirement: Requirement): string {
  if (requirement.startsWith("vCenter")) return requirement;
  return `vSphere ${/^\d/.test(requirement) ? requirement : firstReleaseWith(requirement)} or later`;
}

function firstReleaseWith(requirement: Requirement): string | undefined {
  const [name = "", path] = requirement.split(/\.(.*)/);
  const entry = dataType(name) ?? managedType(name) ?? methodEntry(`vim.${name}`);
  if (!entry) throw new Error(`${requirement} is not in the API table.`);
  const releases = [entry, ...(path ? fieldsAlong(entry, path) : [])].map(({ since }) => releaseName(since));
  return releases.sort(compareReleases).at(-1);
}

export function privilegesText(stated: Privileged & Pick<Attribute, "privilegesByValue">): string | undefined {
  const { privileges = [], privilegesIf = {}, readPrivileges = [], privilegesByValue = {} } = stated;
  const clauses = [
    ...(privileges.length > 0 ? [grouped(privileges)] : []),
    ...(readPrivileges.length > 0 ? [`${grouped(readPrivileges)}, even to read`] : []),
    ...Object.entries(privilegesIf).map(([condition, ids]) => `${grouped(ids)} if ${condition}`),
    ...Object.entries(privilegesByValue).map(([value, ids]) => `${grouped(ids)} for ${code(value)}`),
  ];
  return clauses.length > 0 ? `Privileges: ${clauses.join("; ")}.` : undefined;
}

/** Names each group once: `Folder.{Create, Delete}`. */
function grouped(ids: readonly string[]): string {
  const groupOf = (id: string): string => id.slice(0, id.lastIndexOf(".") + 1);
  const groups = [...new Set(ids.map(groupOf))].map((group) => {
    const names = ids.filter((id) => groupOf(id) === group).map((id) => id.slice(group.length));
    return code(group + (names.length > 1 ? `{${names.join(", ")}}` : names.join()));
  });
  return groups.join(", ");
}
