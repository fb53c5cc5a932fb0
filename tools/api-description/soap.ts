/** The lines of sandbox/description/soap.txt, whose format soap.go describes. It owes nothing to the client's table. */
import type { Api, Declaration, Member } from "../api-table/wheel.ts";

const NAMESPACES = { vim: "vim25", pbm: "pbm", vsan: "vsan" };

export function soapLines(api: Api): string[] {
  const all = [...api.types.values()];
  const lines = new Map<string, string>();
  const dataType = (dotted: string): Declaration | undefined => {
    const type = api.types.get(dotted);
    return type?.kind === "data" && dotted !== "vmodl.DynamicData" && !isFault(type) ? type : undefined;
  };
  const isFault = (type: Declaration | undefined): boolean =>
    type !== undefined && (/^vmodl\.(Method|Runtime)Fault$/.test(type.base) || isFault(api.types.get(type.base)));

  function word(member: Member): string {
    const type = dataType(member.type);
    if (type) includeFamily(type);
    const count = `${member.array ? "*" : ""}${member.optional ? "?" : ""}`;
    return `${member.name}${count}:${type?.name ?? ""}`;
  }
  function include(type: Declaration): void {
    if (lines.has(type.name)) return;
    lines.set(type.name, "");
    const base = dataType(type.base);
    if (base) include(base);
    const words = type.members.map(word);
    lines.set(type.name, [type.name, base?.name ?? "-", ...words].join(" "));
  }
  const families = new Set<Declaration>();
  function includeFamily(type: Declaration): void {
    if (families.has(type)) return;
    families.add(type);
    include(type);
    all.filter(({ base }) => base === type.dotted).forEach(includeFamily);
  }

  for (const { service, methods } of all) {
    for (const method of methods) {
      const name = `${NAMESPACES[service]}/${method.name}`;
      lines.set(name, [name, "-", "_this:", ...method.parameters.map(word)].join(" "));
    }
  }
  // A policy's values travel in untyped slots.
  for (const type of all) if (type.dotted.startsWith("pbm.capability.") && dataType(type.dotted)) include(type);
  return [...lines.values()].sort();
}
