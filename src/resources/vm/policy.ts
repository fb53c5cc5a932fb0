import { bool, oneOf } from "../../schema/attributes.ts";
import type { Draft, Values } from "../../schema/fields.ts";
import { isKnown } from "../../schema/value.ts";

/** What may happen to a VM. These arguments exist on the VM and, as defaults, on the provider. */
export const policyFields = {
  on_source_change: oneOf(["replace_if_known", "replace", "keep"], {
    doc: "When the source image changes. `replace_if_known` (the default) replaces the VM, but plans an update while the new source is unknown; `replace` also replaces it then; `keep` never replaces it.",
    setting: true,
  }),
  on_customize_change: oneOf(["warn", "recustomize", "replace"], {
    doc: "When guest customization is edited. `warn` (the default) records the edit and leaves the guest alone; `recustomize` restarts the VM and customizes it again; `replace` builds a new VM.",
    setting: true,
  }),
  allow_restart: bool({
    doc: "With `false`, a plan that would restart the VM is an error. Defaults to `true`.",
    setting: true,
  }),
  on_guest_timeout: oneOf(["error", "warn"], {
    doc: "When a wait for the guest runs out. `error` (the default) fails, which taints a new VM; `warn` keeps it.",
    setting: true,
  }),
};

export type ConfiguredPolicy = Values<typeof policyFields>;
export type Policy = { [K in keyof ConfiguredPolicy]: NonNullable<ConfiguredPolicy[K]> };

const DEFAULTS: Policy = {
  on_source_change: "replace_if_known",
  on_customize_change: "warn",
  allow_restart: true,
  on_guest_timeout: "error",
};

export function policyOf(vm: Draft<typeof policyFields>, provider: ConfiguredPolicy): Policy {
  const names = Object.keys(DEFAULTS) as (keyof Policy)[];
  const entries = names.map((name) => [
    name,
    (isKnown(vm[name]) ? vm[name] : null) ?? provider[name] ?? DEFAULTS[name],
  ]);
  return Object.fromEntries(entries);
}
