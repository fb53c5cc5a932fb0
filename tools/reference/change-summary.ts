/** A resource's arguments by what changing them costs, for a resource where the cost can be a restart. */
import type { Fields, Impact } from "../../src/schema/fields.ts";
import { CHANGES, type Change, changeOf, impactOf } from "./changes.ts";
import { isArgument } from "./fields.ts";
import { code, table } from "./markdown.ts";

interface Cost {
  /** The path of the block that holds it, with a dot at its end. */
  prefix: string;
  name: string;
  change: Change;
}

export function changeSummary(fields: Fields): string[] {
  const costs = costsOf(fields, "", "in-place");
  if (!costs.some(({ change }) => change === "restarts")) return [];
  const rows = Object.entries(CHANGES).flatMap(([change, meaning]) => {
    const these = costs.filter((it) => it.change === change);
    return these.length > 0 ? [[`**${change}**<br>${meaning}`, listed(these)]] : [];
  });
  return [
    "## What is live and what restarts",
    "A block's name stands for adding or removing one, and `block.*` also for everything in it. A `_wo` argument costs what the one without that suffix does.",
    table(["Change", "Arguments"], rows),
  ];
}

function costsOf(fields: Fields, prefix: string, outer: Impact): Cost[] {
  return Object.entries(fields)
    .filter(([name, field]) => isArgument(field) && !/_wo(_version)?$/.test(name))
    .flatMap(([name, field]) => {
      const own = { prefix, name, change: changeOf(field, outer) };
      if (field.kind === "attribute") return [own];
      const inner = costsOf(field.fields, `${prefix}${name}.`, impactOf(field, outer));
      return inner.every(({ change }) => change === own.change) ? [{ ...own, name: `${name}.*` }] : [own, ...inner];
    });
}

/** One line for the resource's own arguments, and one for each block's. */
function listed(costs: Cost[]): string {
  const prefixes = [...new Set(costs.map(({ prefix }) => prefix))].sort();
  const lines = prefixes.map((prefix) => {
    const names = costs.filter((it) => it.prefix === prefix).map(({ name }) => name);
    return (prefix && `In ${code(prefix.slice(0, -1))}: `) + names.sort().map(code).join(", ");
  });
  return lines.join("<br>");
}
