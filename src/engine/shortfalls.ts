import { isLeftToServer, isOutput, sameField } from "../schema/compare.ts";
import { formatPath, type Path } from "../schema/diagnostics.ts";
import type { Attribute, Field, Fields } from "../schema/fields.ts";
import { isWhollyKnown, type ObjectValue, UNKNOWN, type Value } from "../schema/value.ts";
import { valueAt } from "./paths.ts";
import { counterpartOf } from "./state.ts";

export interface Shortfall {
  path: Path;
  description: string;
  /** Data, identity or security is at stake. */
  vital: boolean;
  /** Trying again may cost a restart. */
  restarts: boolean;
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
      const stakes = { vital: isVital(field), restarts: mayRestart(field) };
      return differences(field, path, wanted, found, prior?.[name] ?? null).map((it) => ({ ...it, ...stakes }));
    }
    const missing = (description: string): Shortfall[] => [{ path, description, vital: true, restarts: false }];
    const [elements, existing] = [wanted, found] as [ObjectValue[], ObjectValue[]];
    if (elements.length !== existing.length)
      return missing(`${elements.length} ${formatPath(path)} blocks were planned, and ${existing.length} exist`);
    return elements.flatMap((element, index) => {
      const counterpart = counterpartOf(field, element, index, existing);
      if (!counterpart) return missing(`a planned ${formatPath(path)} block does not exist`);
      if (field.nesting === "set") return [];
      const [configured, stored] = [config, prior].map((values) => (values?.[name] as ObjectValue[] | null)?.[index]);
      const outcome = { config: configured, prior: stored, planned: element, actual: counterpart };
      return shortfalls(field.fields, outcome, [...path, index]).map((inner) => ({
        ...inner,
        vital: inner.vital || field.vital === true,
        restarts: inner.restarts || mayRestart(field),
      }));
    });
  });
}

function isVital({ vital, sensitive, mode }: Attribute): boolean {
  return vital === true || sensitive === true || mode === "required";
}

function mayRestart({ change }: Field): boolean {
  return change === "restart" || change === "may restart";
}

function differences(
  { type, sensitive }: Attribute,
  path: Path,
  wanted: Value,
  found: Value,
  stored: Value,
): Pick<Shortfall, "path" | "description">[] {
  const at = (place: Path, values = ""): Pick<Shortfall, "path" | "description"> => ({
    path: place,
    description: `${formatPath(place)} is not as planned${values}`,
  });
  if (sensitive) return [at(path)];
  if (type[0] !== "map") return [at(path, `: planned ${JSON.stringify(wanted)}, found ${JSON.stringify(found)}`)];
  // A map's values may be secrets without being marked as sensitive.
  return Object.keys({ ...(wanted as ObjectValue), ...(found as ObjectValue) }).flatMap((key) => {
    const entryOf = (map: Value): unknown => valueAt(map, [key]) || null;
    return [entryOf(found), entryOf(stored)].includes(entryOf(wanted)) ? [] : at([...path, { key }]);
  });
}
