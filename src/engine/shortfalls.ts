import { isLeftToServer, isOutput, sameField } from "../schema/compare.ts";
import { formatPath, type Path } from "../schema/diagnostics.ts";
import type { Fields } from "../schema/fields.ts";
import { isWhollyKnown, type ObjectValue, UNKNOWN } from "../schema/value.ts";
import { counterpartOf } from "./state.ts";

export interface Shortfall {
  path: Path;
  description: string;
}

interface Outcome {
  config: ObjectValue | undefined;
  prior: ObjectValue | undefined;
  planned: ObjectValue;
  actual: ObjectValue;
}

/**
 * The planned changes that the server does not show after the write. What the plan did not change is drift,
 * which the next plan reports.
 */
export function shortfalls(fields: Fields, { config, prior, planned, actual }: Outcome, at: Path = []): Shortfall[] {
  return Object.entries(fields).flatMap(([name, field]): Shortfall[] => {
    const [wanted, found] = [planned[name] ?? null, actual[name] ?? null] as const;
    const path = [...at, name];
    if (wanted === UNKNOWN || isOutput(field) || isLeftToServer(field, config?.[name] ?? null)) return [];
    if (prior && sameField(field, wanted, prior[name] ?? null)) return [];
    if (field.kind === "attribute") {
      if (!isWhollyKnown(wanted) || sameField(field, wanted, found)) return [];
      // A map may hold secrets without being marked as sensitive.
      const shown = !field.sensitive && field.type[0] !== "map";
      const values = shown ? `: planned ${JSON.stringify(wanted)}, found ${JSON.stringify(found)}` : "";
      return [{ path, description: `${formatPath(path)} is not as planned${values}` }];
    }
    const [elements, existing] = [wanted, found] as [ObjectValue[], ObjectValue[]];
    if (elements.length !== existing.length) {
      const description = `${elements.length} ${formatPath(path)} blocks were planned, and ${existing.length} exist`;
      return [{ path, description }];
    }
    return elements.flatMap((element, index) => {
      const counterpart = counterpartOf(field, element, index, existing);
      if (!counterpart) return [{ path, description: `a planned ${formatPath(path)} block does not exist` }];
      if (field.nesting === "set") return [];
      const [configured, stored] = [config, prior].map((values) => (values?.[name] as ObjectValue[] | null)?.[index]);
      const outcome = { config: configured, prior: stored, planned: element, actual: counterpart };
      return shortfalls(field.fields, outcome, [...path, index]);
    });
  });
}
