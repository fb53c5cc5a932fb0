import type { Call, ResourceDefinition } from "../schema/definition.ts";
import { formatPath, type Path } from "../schema/diagnostics.ts";
import type { Attribute, Fields } from "../schema/fields.ts";
import { isWhollyKnown, type ObjectValue } from "../schema/value.ts";
import { workingValues } from "../schema/working.ts";
import { asIfApplied, futilePaths } from "./overrides.ts";
import { valueAt } from "./paths.ts";
import { planFields, presumedUnchanged, replacementPaths } from "./plan.ts";
import { assertPlanValid, keepsOmittedBlocks } from "./plan-check.ts";
import type { TypeSchema } from "./server.ts";
import { completed, type Findings, refreshed } from "./state.ts";
import { withEmpties } from "./unset.ts";
import { validateFields } from "./validate.ts";
import { concealed, hideSecrets, revealed, validateTwins } from "./write-only.ts";

export const ID: Attribute = { kind: "attribute", type: "string", mode: "inherited", doc: "Identifies the object." };

/** A resource definition as the engine runs it: with `id` among its fields, and without its static types. */
export interface Resource<Env> {
  doc: string;
  version: number;
  fields: Fields;
  definition: ResourceDefinition<Fields, Env>;
}

export function resourceOf<Env>(definition: ResourceDefinition<Fields, Env>): Resource<Env> {
  const { doc, version = 0, fields } = definition;
  return { doc, version, fields: { ...fields, id: ID }, definition };
}

export function identityOf<Env>({ doc, fields, identity = [] }: ResourceDefinition<Fields, Env>): TypeSchema {
  return { doc, version: 0, fields: Object.fromEntries(identity.map((name) => [name, fields[name] as Attribute])) };
}

export function validate<Env>({ fields, definition }: Resource<Env>, given: ObjectValue, { report }: Call): void {
  hideSecrets(fields, given, report);
  validateTwins(fields, given, report);
  const config = revealed(fields, given, given);
  validateFields(fields, config, report);
  if (typeof config.id === "string") report.error("Invalid id", "id is chosen by the server. Remove it.", ["id"]);
  if (!report.failed) definition.validate?.(config as never, report);
}

export function upgrade<Env>(resource: Resource<Env>, version: number, json: string): ObjectValue {
  if (version > resource.version) {
    throw new Error(
      `Its state has schema version ${version}, and this release reads up to ${resource.version}. Upgrade Holdfast.`,
    );
  }
  const stored: ObjectValue = JSON.parse(json);
  if (version < resource.version) resource.definition.upgrade?.(stored, version);
  const atRest = resource.definition.atRest?.(stored as never) as Findings;
  return withEmpties(resource.fields, completed(resource.fields, { ...stored, ...atRest }));
}

/** The stored values brought up to date, or null when the object is gone. */
export async function read<Env>(
  { fields, definition }: Resource<Env>,
  stored: ObjectValue,
  context: Env & Call,
): Promise<ObjectValue | null> {
  const findings = await definition.read(workingValues(fields, stored) as never, context);
  if (!findings) return null;
  const current = completed(fields, refreshed(fields, stored, findings as Findings));
  return withEmpties(fields, concealed(fields, current, stored));
}

export function findingsOf(located: unknown): Findings {
  return typeof located === "string" ? { id: located } : (located as Findings);
}

export async function importById<Env>(resource: Resource<Env>, id: string, context: Env & Call): Promise<ObjectValue> {
  const located = findingsOf(await resource.definition.import.find(id, context));
  const state = await read(resource, completed(resource.fields, located), context);
  if (!state) throw new Error(`Nothing has this id. An import id looks like ${resource.definition.import.syntax}`);
  return state;
}

export interface Planned {
  state: ObjectValue;
  requiresReplace: Path[];
  keepsOmittedBlocks: boolean;
}

interface Question {
  config: ObjectValue;
  prior: ObjectValue | null;
  predecessor: ObjectValue | null;
  presumed: boolean;
  isDoomed(value: unknown): boolean;
  offline: boolean;
  /** Names the object in messages. */
  subject: string;
}

export async function plan<Env>(
  { fields, definition }: Resource<Env>,
  { config, prior, predecessor, presumed, isDoomed, offline, subject }: Question,
  context: Env & Call,
): Promise<Planned> {
  const planned = planFields(fields, config, prior ?? undefined);
  const changed = prior ? replacementPaths(fields, planned, prior) : [];
  const replace = prior
    ? replacementPaths(fields, presumedUnchanged(planned, prior, isDoomed) as ObjectValue, prior)
    : [];
  const afresh = (): ObjectValue => planFields(fields, config);
  const futile = prior ? futilePaths(context.notes, planned, prior) : [];
  const baseline = prior && asIfApplied(prior, planned, futile);
  await definition.plan?.(
    { config, prior: baseline, predecessor, presumed, isDoomed, planned, replace, afresh, offline } as never,
    context,
  );
  if (futile.length > 0 && replace.length === 0) {
    const detail = `It did so with ${futile.map(formatPath).join(", ")} when that was last sent, so it is not sent again, and restarts nothing. Remove it from the configuration, or give it the server's value.`;
    context.report.warn(`The server overrides a setting of ${subject}`, detail, futile[0]);
  }
  if (
    replace.length === 0 &&
    changed.some((path) => !isWhollyKnown(valueAt(planned, path))) &&
    !context.report.failed
  ) {
    const detail = `${changed.map(formatPath).join(", ")} is not known yet, so the object is planned to stay. Should it prove different, apply stops before it touches the object, and the next plan shows the replacement.`;
    context.report.warn(`${subject} may have to be replaced`, detail, changed[0]);
  }
  const unchecked = keepsOmittedBlocks(fields, config, planned);
  if (unchecked && !context.report.failed) assertPlanValid(fields, config, planned, prior ?? undefined);
  return { state: withEmpties(fields, planned), requiresReplace: replace, keepsOmittedBlocks: unchecked };
}
