/** Renders the tables of arguments and outputs. */
import { isOutput } from "../../src/schema/compare.ts";
import type { Topic } from "../../src/schema/definition.ts";
import type { Attribute, Block, Field, Fields, Impact } from "../../src/schema/fields.ts";
import type { Type } from "../../src/schema/value.ts";
import { changeOf, impactOf } from "./changes.ts";
import { code, table } from "./markdown.ts";
import { privilegesText, requirementText } from "./prerequisites.ts";

type Entry = [name: string, field: Field];

/** A block that holds only outputs is an output too. */
export function isArgument(field: Field): boolean {
  return field.kind === "block" ? Object.values(field.fields).some(isArgument) : !isOutput(field);
}

/** What changing each argument of a block does. Undefined on a page whose subject is never changed. */
type Costs = { outer: Impact } | undefined;

export function fieldSections(fields: Fields, isChangeable: boolean, topics?: readonly Topic[]): string[] {
  const costs: Costs = isChangeable ? { outer: "in-place" } : undefined;
  const outputs = outputRows(fields, "");
  return [
    ...(topics ? topicSections(fields, topics, costs) : argumentSections("## Arguments", fields, "", costs)),
    ...(outputs.length > 0 ? ["## Attributes", table(["Name", "Type", "Description"], outputs)] : []),
  ];
}

function topicSections(fields: Fields, topics: readonly Topic[], costs: Costs): string[] {
  const groups = new Map<string, Fields>(topics.map(({ title }) => [title, {}]));
  for (const [name, field] of Object.entries(fields)) {
    const title = topics.find((topic) => name in topic.fields)?.title ?? "Others";
    groups.set(title, { ...groups.get(title), [name]: field });
  }
  return [...groups].flatMap(([title, own]) => argumentSections(`## Arguments: ${title}`, own, "", costs));
}

function argumentSections(heading: string, fields: Fields, prefix: string, costs: Costs): string[] {
  const entries = Object.entries(fields).filter(([, field]) => isArgument(field));
  if (entries.length === 0) return [];
  const nested = entries.flatMap(([name, field]) => {
    if (field.kind !== "block") return [];
    const inner = costs && { ...costs, outer: impactOf(field, costs.outer) };
    return argumentSections(`### ${code(prefix + name)}`, field.fields, `${prefix}${name}.`, inner);
  });
  return [heading, argumentTable(entries, prefix, costs), ...nested];
}

function argumentTable(entries: Entry[], prefix: string, costs: Costs): string {
  const rows = entries.map(([name, field]) => {
    const change = costs ? [changeOf(field, costs.outer)] : [];
    const title = field.kind === "block" ? `[${code(name)}](#${(prefix + name).replaceAll(".", "")})` : code(name);
    return [title, typeText(field), defaultText(field), ...change, description(field)];
  });
  const change = costs ? ["[Change](../reference.md#what-a-change-does)"] : [];
  return table(["Name", "Type", "Default", ...change, "Description"], rows);
}

function outputRows(fields: Fields, prefix: string, isWithinOutput = false): string[][] {
  return Object.entries(fields).flatMap(([name, field]) => {
    const listed = isWithinOutput || !isArgument(field);
    const inner = (field.kind === "block" ? field.fields : field.elements) ?? {};
    const row = [code(prefix + name), typeText(field), field.doc + (isSensitive(field) ? " Sensitive." : "")];
    return [...(listed ? [row] : []), ...outputRows(inner, `${prefix}${name}[*].`, listed)];
  });
}

function isSensitive(field: Field): boolean {
  return field.kind === "attribute" && field.sensitive === true;
}

function typeText(field: Field): string {
  if (field.kind === "block") return blockText(field);
  return field.type[0] === "object" ? "block" : valueTypeText(field.type);
}

function blockText({ max, nesting }: Block): string {
  if (max === 1) return "block";
  return `${nesting} of ${max === undefined ? "" : `up to ${max} `}blocks`;
}

function valueTypeText(type: Type): string {
  if (typeof type === "string") return type;
  return type[0] === "object" ? "object" : `${type[0]}(${valueTypeText(type[1])})`;
}

function defaultText(field: Field): string {
  if (field.kind === "attribute" && field.mode === "required" && field.twinned)
    return "**required**, or its `_wo` form";
  if (field.kind === "block" ? field.min : field.mode === "required") return "**required**";
  if (field.kind === "block" ? field.inherited : field.mode === "inherited") return "from vSphere";
  return field.kind === "attribute" && field.default !== undefined ? code(JSON.stringify(field.default)) : "";
}

function description(field: Field): string {
  const names = (siblings: readonly string[]): string => siblings.map(code).join(", ");
  const sentences = [
    field.doc,
    field.kind === "attribute" && allowedText(field),
    field.needs?.length && `Needs ${names(field.needs)}.`,
    field.requires && `Needs ${requirementText(field.requires)}.`,
    privilegesText(field),
    field.conflicts?.length && `Conflicts with ${names(field.conflicts)}.`,
    field.kind === "attribute" && field.writeOnly ? "[Write-only](../secrets.md)." : isSensitive(field) && "Sensitive.",
    field.deprecated && `**Deprecated.** ${field.deprecated}`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function allowedText({ choices, type, check, doc }: Attribute): string | undefined {
  if (choices) return `One of ${choices.map((choice) => code(JSON.stringify(choice))).join(", ")}.`;
  if (type !== "number" || /from \d+ to \d+/.test(doc)) return undefined;
  // A number's bounds live in its check, which names the one that is crossed.
  const bound = (extreme: number): string | undefined => /at (?:least|most) (-?\d+)/.exec(check?.(extreme) ?? "")?.[1];
  const [min, max] = [bound(Number.MIN_SAFE_INTEGER), bound(Number.MAX_SAFE_INTEGER)];
  if (min && max) return `From ${min} to ${max}.`;
  return (min && `At least ${min}.`) ?? (max && `At most ${max}.`);
}
