/** What the reference says that a change of an argument does. */
import { isSparable } from "../../src/resources/shared/sparable.ts";
import type { Field, Impact } from "../../src/schema/fields.ts";

export const CHANGES = {
  live: "The object is changed in place.",
  restarts: "A running VM is restarted, and the plan says so.",
  "may restart": "Live or a restart, depending on the values and the VM. The plan says which.",
  replaces: "The object is destroyed and made again.",
  "may replace": "Some changes replace the object; the description says which.",
  recorded: "It matters only at creation. State takes the new value, and the object stays as it is.",
  refused: "vSphere cannot change it, so the plan is an error.",
  "may refuse": "The plan refuses some changes. The others are live, or restart a VM. The description says which.",
  "add only": "Adding is live. Removing or editing is refused.",
  "by policy":
    "The VM's `on_customize_change` decides. By default an edit of a name or an address is refused, and any other is recorded in `customization_pending`.",
  "by version": "No plan can see a write-only value. It is sent when its `_wo_version` changes.",
};
export type Change = keyof typeof CHANGES;

const WORDS: Partial<Record<Impact, Change>> = {
  "in-place": "live",
  restart: "restarts",
  replace: "replaces",
  "new image": "replaces",
};

/** `outer` is that of the block that holds the field. */
export function impactOf(field: Field, outer: Impact): Impact {
  return outer === "replace" ? outer : (field.change ?? (outer.startsWith("may") ? "in-place" : outer));
}

export function changeOf(field: Field, outer: Impact): Change {
  if (field.kind === "attribute" && field.writeOnly) return "by version";
  if (isSparable(field)) return "may replace";
  const impact = impactOf(field, outer);
  return WORDS[impact] ?? (impact as Change);
}
