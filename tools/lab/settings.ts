const REQUIRED = ["server", "user", "password", "datacenter", "cluster", "datastore", "network", "template"] as const;

type Name = (typeof REQUIRED)[number];

export type LabSettings = Record<Name, string> & {
  caCertificate: string | undefined;
  allowUnverifiedSsl: boolean;
  cli: string;
};

/** Nothing falls back to VSPHERE_* or to a default, so the suite never reaches a server by accident. */
export function labSettings(environment: NodeJS.ProcessEnv): LabSettings {
  const variable = (name: string): string => `HOLDFAST_LAB_${name.toUpperCase()}`;
  const value = (name: string): string | undefined => environment[variable(name)] || undefined;
  const missing = REQUIRED.filter((name) => !value(name)).map(variable);
  if (missing.length > 0) {
    throw new Error(`The lab suite makes VMs on a real server. To opt in, set ${missing.join(", ")}. See docs/lab.md.`);
  }
  return {
    ...(Object.fromEntries(REQUIRED.map((name) => [name, value(name)])) as Record<Name, string>),
    caCertificate: value("ca_certificate"),
    allowUnverifiedSsl: /^(1|true)$/i.test(value("allow_unverified_ssl") ?? ""),
    cli: value("cli") ?? "terraform",
  };
}
