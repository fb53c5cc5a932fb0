/** What the reference says that a server and a user must have. */
import type { Requirement } from "../../src/schema/fields.ts";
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

/** Names each group once: `Folder.{Create, Delete}`. */
export function privilegesText(ids: readonly string[] | undefined): string | undefined {
  if (!ids?.length) return undefined;
  const groupOf = (id: string): string => id.slice(0, id.lastIndexOf(".") + 1);
  const groups = [...new Set(ids.map(groupOf))].map((group) => {
    const names = ids.filter((id) => groupOf(id) === group).map((id) => id.slice(group.length));
    return code(group + (names.length > 1 ? `{${names.join(", ")}}` : names.join()));
  });
  return `Privileges: ${groups.join(", ")}.`;
}
