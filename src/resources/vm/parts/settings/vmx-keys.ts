/**
 * Arguments that a VM's VMX file holds under a key which `extra_config` can name too. The server takes such a key for
 * the argument, or drops it. Planning the argument from the key gives what was asked for either way.
 */
import type { Attribute, Draft, Fields } from "../../../../schema/fields.ts";
import { fromApi } from "../../../../schema/mapping.ts";
import { entriesOf } from "../../../../schema/records.ts";
import { isKnown, type ObjectValue, UNKNOWN, type Value } from "../../../../schema/value.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { Planning } from "../../edit/planning.ts";

type Keyed = Attribute & { vmxKey?: string };

export function inVmxAs<A extends Attribute>(vmxKey: string, attribute: A): A {
  return { ...attribute, vmxKey, doc: `${attribute.doc} \`${vmxKey}\` in \`extra_config\` sets it too.` };
}

function isKeyOf({ vmxKey }: Keyed, key: string): boolean {
  return vmxKey?.toLowerCase() === key.toLowerCase();
}

/** Undefined for a text that is no value of the argument. */
function parsed({ choices }: Attribute, text: string): Value | undefined {
  if (choices) return choices.find((choice) => choice === text.toLowerCase());
  return /^(true|false|1|0)$/i.test(text) ? /^(true|1)$/i.test(text) : undefined;
}

function askedOf(attribute: Keyed, entries: Value): { key: string; value: Value | undefined } | undefined {
  if (entries === UNKNOWN) return { key: String(attribute.vmxKey), value: UNKNOWN };
  const [key, text] = Object.entries(entries ?? {}).find(([key, text]) => text && isKeyOf(attribute, key)) ?? [];
  return key ? { key, value: typeof text === "string" ? parsed(attribute, text) : UNKNOWN } : undefined;
}

/** From here on, the plan treats an argument that its key sets as configured. */
export function planFromVmxKeys(fields: Fields, planning: Planning<Fields>): void {
  for (const [name, attribute] of entriesOf(fields as Record<string, Keyed>)) {
    const config = planning.config as ObjectValue;
    const { key, value } = (attribute.vmxKey && askedOf(attribute, config.extra_config ?? null)) || {};
    if (!key || value === undefined) continue;
    const configured = config[name] ?? null;
    if (configured === null) {
      planning.config = { ...config, [name]: value } as Draft<Fields>;
      Object.assign(planning.planned, { [name]: value });
    } else if (isKnown(configured) && isKnown(value) && configured !== value) {
      const detail = `${name} is ${JSON.stringify(configured)}, and ${key} in extra_config sets the same thing to ${JSON.stringify(value)}. Remove one of them.`;
      // A VM that has lived with the contradiction must not be stopped from planning.
      const prior = planning.prior as ObjectValue | null;
      const stands = prior?.[name] === configured && askedOf(attribute, prior.extra_config ?? null)?.value === value;
      const path = ["extra_config", { key }];
      planning.report[stands ? "warn" : "error"](`Conflicting settings of ${planning.name}`, detail, path);
    }
  }
}

/** The text of a key whose argument is switched on, or differs from its default. Deleting the key would undo that. */
export function textOfArgument(fields: Fields, key: string, wanted: ObjectValue): string | undefined {
  const [name, attribute] = entriesOf(fields as Record<string, Keyed>).find(([, it]) => isKeyOf(it, key)) ?? [];
  const value = name && wanted[name];
  if (!value || value === attribute?.default) return undefined;
  return value === true ? "TRUE" : String(value);
}

/** Whether an argument shows that this key has this value. */
export function isInEffect(fields: Fields, config: vim.VirtualMachineConfigInfo, key: string, text: string): boolean {
  return entriesOf(fields as Record<string, Keyed>).some(
    ([, attribute]) => isKeyOf(attribute, key) && fromApi({ attribute }, config).attribute === parsed(attribute, text),
  );
}
