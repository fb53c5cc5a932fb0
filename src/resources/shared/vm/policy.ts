import { bool, oneOf, stringList } from "../../../schema/attributes.ts";
import { quoteAll } from "../../../schema/diagnostics.ts";
import type { Draft, Values } from "../../../schema/fields.ts";
import { isKnown } from "../../../schema/value.ts";

export const EFFECT_KINDS = [
  "restart",
  "power_off",
  "delete_disk",
  "remove_network_interface",
  "migrate",
  "customize",
] as const;

export type EffectKind = (typeof EFFECT_KINDS)[number];

/** What may happen to a VM. These arguments exist on the VM and, as defaults, on the provider. */
export const policyFields = {
  on_source_change: oneOf(["replace_if_known", "replace", "keep"], {
    doc: "When the source image changes. `replace_if_known` (the default) replaces the VM, but plans an update while the new source is unknown; `replace` also replaces it then; `keep` never replaces it.",
    setting: true,
  }),
  on_customize_change: oneOf(["refuse", "warn", "recustomize", "replace"], {
    doc: "When guest customization is edited. `refuse` (the default) makes an edit of names, addresses, gateways or DNS an error, and records any other; `warn` records every edit and leaves the guest alone; `recustomize` restarts the VM and customizes it again; `replace` builds a new VM.",
    setting: true,
  }),
  allow_restart: bool({
    doc: "With `false`, a plan that would restart the VM is an error. Defaults to `true`.",
    setting: true,
  }),
  forbid_effects: stringList({
    doc: `Kinds of \`planned_effects\` that make a plan an error: ${EFFECT_KINDS.map((kind) => `\`${kind}\``).join(", ")}. A VM's list takes the place of the provider's.`,
    setting: true,
    check: (kinds) => {
      const unknown = kinds.find((kind) => !EFFECT_KINDS.includes(kind as EffectKind));
      return unknown === undefined ? undefined : `may hold ${quoteAll(EFFECT_KINDS)}, not ${JSON.stringify(unknown)}`;
    },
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
  on_customize_change: "refuse",
  forbid_effects: [],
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
