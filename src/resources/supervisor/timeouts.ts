import { string } from "../../schema/attributes.ts";
import { type Attribute, typeOf } from "../../schema/fields.ts";

const MINUTES_IN: Record<string, number> = { h: 60, m: 1, s: 1 / 60 };

/** Reads a duration such as "90m" or "1h30m". */
export function minutesOf(duration: string): number | undefined {
  const parts = [...duration.matchAll(/(\d+(?:\.\d+)?)([hms])/gy)];
  if (parts.length === 0 || parts.map(([text]) => text).join("") !== duration) return undefined;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (MINUTES_IN[unit] ?? 0), 0);
}

const elements = { create: string({ doc: "How long to wait until it runs." }) };

/** Terraform's customary `timeouts` block, which is one object and not a list. */
export const timeouts: Attribute<{ create?: string } | null> = {
  kind: "attribute",
  mode: "setting",
  type: typeOf(elements),
  elements,
  doc: 'Its `create` says how long to wait until the Supervisor runs, such as `"90m"`. The default is three hours.',
  check: ({ create }) =>
    !create || minutesOf(create)
      ? undefined
      : `must set create to a duration such as "1h30m", not ${JSON.stringify(create)}`,
};
