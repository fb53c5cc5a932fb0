/** `holdfast doctor --role`. */
import { isBeyondRoles, type Need, neededPrivileges, type Uses } from "./needs.ts";

/** A `vsphere_role`, with each group of privileges below what calls for it. Those that are always needed come first. */
export function roleFor(uses: Uses): string {
  const needs = [...neededPrivileges(uses)];
  const section = (always: boolean, title: string): string[] => {
    const lines = groupsOf(needs.filter(([, need]) => need.always === always));
    return lines.length > 0 ? [[`# ${title}`, ...lines].map((line) => `    ${line}\n`).join("")] : [];
  };
  const sections = [...section(true, "ALWAYS NEEDED"), ...section(false, "NEEDED ONLY AT TIMES")];
  const beyond = [...uses.keys()].filter(isBeyondRoles);
  return [
    ...beyond.map((type) => `# No role gives ${type}: its user must be a Single Sign-On administrator.`),
    'resource "vsphere_role" "terraform" {',
    '  name = "terraform"',
    "",
    sections.length > 0 ? `  role_privileges = [\n${sections.join("\n")}  ]` : "  role_privileges = []",
    "}",
  ].join("\n");
}

function groupsOf(needs: [string, Need][]): string[] {
  const groups = new Map<string, string[]>();
  for (const [id, { reasons }] of needs) {
    const key = reasons.join("\n");
    groups.set(key, [...(groups.get(key) ?? reasons.map((reason) => `# ${reason}`)), `"${id}",`]);
  }
  return [...groups.values()].flat();
}
