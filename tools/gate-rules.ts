/** The compiler keeps harmful methods off the client. These rules close the ways around that. */
const RULES = [
  { pattern: /\bunguarded\b/, allowed: ["vsphere/client.ts", "resources/gate/gate.ts"] },
  { pattern: /\bnew Gate\(/, allowed: ["resources/gate/guarded.ts", "resources/define.ts"] },
  { pattern: /\bvc\.rest\.post\b[^;]*action=(disable|delete|evict|detach|remove|\$\{)/, allowed: [] },
  { pattern: /\bmethod: "DELETE"/, allowed: ["vsphere/rest.ts"] },
  { pattern: /\.call\(\s*"principalManagementService"/, allowed: ["resources/access/sso/directory.ts"] },
];

/** `file` is relative to src/. */
export function gateViolations(file: string, source: string): string[] {
  return RULES.flatMap(({ pattern, allowed }) => {
    const found = (allowed as string[]).includes(file) ? undefined : pattern.exec(source)?.[0];
    return found ? [`src/${file}: "${found}" goes around the gate. Make the call through context.gate.`] : [];
  });
}
