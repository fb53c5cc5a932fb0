/** Identity, lists and generated configuration: what `terraform query` needs to adopt existing objects. */
import { sameField } from "../schema/compare.ts";
import type { Call, ListDefinition, Listed } from "../schema/definition.ts";
import { type Fields, mapFields } from "../schema/fields.ts";
import { isEmpty, type ObjectValue, type Value } from "../schema/value.ts";
import { describe } from "./failure.ts";
import { importById, type Resource } from "./resource.ts";
import type { ListRequest, ListResult } from "./server.ts";

/** How many objects are read at once. Concurrent reads share requests. */
const BATCH = 100;

export async function importByIdentity<Env>(
  resource: Resource<Env>,
  identity: ObjectValue,
  context: Env & Call,
): Promise<ObjectValue> {
  const names = resource.definition.identity ?? [];
  const given = names.filter((name) => identity[name]);
  if (!given[0]) throw new Error(`The identity is empty. Set ${names.join(" or ")} in it.`);
  const state = await importById(resource, String(identity[given[0]]), context);
  const wrong = given.find((name) => String(identity[name]).toLowerCase() !== String(state[name]).toLowerCase());
  if (!wrong) return state;
  throw new Error(
    `What ${given[0]} names has the ${wrong} ${JSON.stringify(state[wrong])}, not ${JSON.stringify(identity[wrong])}. Correct the identity.`,
  );
}

export async function list<Env>(
  definition: ListDefinition<Fields, Env>,
  resource: Resource<Env>,
  { config, limit, withState }: ListRequest,
  context: Env & Call,
): Promise<ListResult[]> {
  const { report } = context;
  const found = await definition.find(config as never, context);
  if (found.length > limit) {
    report.warn(`Only ${limit} of ${found.length} are listed`, `Set limit = ${found.length} in the list block.`);
  }
  const resultOf = async ({ name, identity }: Listed): Promise<ListResult[]> => {
    try {
      const state = withState ? await importByIdentity(resource, identity, { ...context, notes: {} }) : null;
      return [{ name, identity, state }];
    } catch (error) {
      context.signal.throwIfAborted();
      report.warn(`${name} is left out`, describe(error));
      return [];
    }
  };
  const wanted = found.slice(0, limit);
  const results: ListResult[] = [];
  for (let start = 0; start < wanted.length; start += BATCH) {
    results.push(...(await Promise.all(wanted.slice(start, start + BATCH).map(resultOf))).flat());
  }
  return results;
}

/** The shortest configuration that plans no change to an imported state. */
export function generatedConfig<Env>({ fields, definition }: Resource<Env>, state: ObjectValue): ObjectValue {
  const config = { ...argumentsOf(fields, state), id: null };
  definition.trimGenerated?.(config as never);
  return config;
}

function argumentsOf(fields: Fields, state: ObjectValue): ObjectValue {
  return mapFields(fields, (field, name) => {
    const value = state[name] ?? null;
    if (field.kind === "block") return ((value ?? []) as ObjectValue[]).map((it) => argumentsOf(field.fields, it));
    if (field.mode === "required") return value;
    if (field.mode === "default") return sameField(field, value, field.default as Value) ? null : value;
    return field.mode === "computed" || isEmpty(value) ? null : value;
  });
}
