import { resolve } from "node:path";

const REQUIRED = ["server", "user", "password", "datacenter", "cluster", "datastore", "network", "template"] as const;

type Name = (typeof REQUIRED)[number];

/** What some of the questions need. */
export type OptionalSetting = "restricted_template" | "customizable" | "encryption_policy";

export type LabSettings = Record<Name, string> & {
  caCertificate: string | undefined;
  allowUnverifiedSsl: boolean;
  cli: string;
  report: string;
  optional: Record<OptionalSetting, string | undefined>;
};

export function variableOf(name: string): string {
  return `HOLDFAST_LAB_${name.toUpperCase()}`;
}

/** Nothing falls back to VSPHERE_* or to a default, so the suite never reaches a server by accident. */
export function labSettings(environment: NodeJS.ProcessEnv): LabSettings {
  const value = (name: string): string | undefined => environment[variableOf(name)] || undefined;
  const isOn = (name: string): boolean => /^(1|true)$/i.test(value(name) ?? "");
  const missing = REQUIRED.filter((name) => !value(name)).map(variableOf);
  if (missing.length > 0) {
    throw new Error(`The lab suite makes VMs on a real server. To opt in, set ${missing.join(", ")}. See docs/lab.md.`);
  }
  return {
    ...(Object.fromEntries(REQUIRED.map((name) => [name, value(name)])) as Record<Name, string>),
    caCertificate: value("ca_certificate"),
    allowUnverifiedSsl: isOn("allow_unverified_ssl"),
    cli: value("cli") ?? "terraform",
    report: resolve(value("report") ?? "holdfast-lab-report.json"),
    optional: {
      restricted_template: value("restricted_template"),
      customizable: isOn("customizable") ? "true" : undefined,
      encryption_policy: value("encryption_policy"),
    },
  };
}
