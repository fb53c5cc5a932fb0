/** Moves the secrets of write-only twins into the values that a resource's code sees, and out of all others. */
import { formatPath, type Path, type Report } from "../schema/diagnostics.ts";
import type { Attribute, Fields } from "../schema/fields.ts";
import { isEmpty, type ObjectValue, UNKNOWN, type Value, withoutNulls } from "../schema/value.ts";

/** Stands in prior values for a secret that was written once and is no longer known. No request can hold it. */
const FORGOTTEN = "\0";

type Others = (ObjectValue | undefined)[];
type Edit = (plain: Attribute, name: string, own: ObjectValue, others: Others, at: Path) => Value;

const secretHolders = new WeakMap<Fields, string[]>();

/** The names of the fields that are write-only or twinned, or hold such a field. Most types have none. */
function involved(fields: Fields): string[] {
  let names = secretHolders.get(fields);
  if (!names) {
    names = Object.entries(fields)
      .filter(([, it]) => (it.kind === "block" ? involved(it.fields).length > 0 : it.twinned || it.writeOnly))
      .map(([name]) => name);
    secretHolders.set(fields, names);
  }
  return names;
}

/** A copy in which `edit` gives every twinned attribute its value. `others` are walked alongside, by position. */
function editTwinned(fields: Fields, own: ObjectValue, others: Others, edit: Edit, at: Path = []): ObjectValue {
  const edited = { ...own };
  for (const name of involved(fields)) {
    const [field, value] = [fields[name], own[name]];
    if (field?.kind === "attribute" && field.twinned) edited[name] = edit(field, name, own, others, at);
    if (field?.kind !== "block" || !Array.isArray(value)) continue;
    edited[name] = value.map((element, index) => {
      if (element === UNKNOWN) return element;
      const beside = others.map((other) => (other?.[name] as ObjectValue[] | null | undefined)?.[index]);
      return editTwinned(field.fields, element as ObjectValue, beside, edit, [...at, name, index]);
    });
  }
  return edited;
}

const entriesOf = (map: Value | undefined): ObjectValue => withoutNulls(map ?? {}) as ObjectValue;
const versionIn = (values: ObjectValue | undefined, name: string): Value => values?.[`${name}_wo_version`] ?? null;
const keysIn = (values: ObjectValue | undefined, name: string): string[] =>
  (values?.[`${name}_wo_keys`] ?? []) as string[];

/** Adds what the twins of one object, without its blocks, mean for its plan. */
export function planTwins(fields: Fields, config: ObjectValue, planned: ObjectValue, prior?: ObjectValue): ObjectValue {
  for (const name of involved(fields)) {
    const field = fields[name];
    if (field?.kind !== "attribute") continue;
    if (field.writeOnly) planned[name] = null;
    else if (field.type !== "string") planned[`${name}_wo_keys`] = plannedKeys(name, config, prior);
    else if (versionIn(config, name) !== null && config[name] === null) planned[name] = null;
  }
  return planned;
}

function plannedKeys(name: string, config: ObjectValue, prior: ObjectValue | undefined): Value {
  const secrets = config[`${name}_wo`] ?? null;
  if (secrets === UNKNOWN) return UNKNOWN;
  // ignore_changes puts the stored null in place of the secrets, which must not read as removing them.
  if (secrets === null && versionIn(config, name) === versionIn(prior, name)) return prior?.[`${name}_wo_keys`] ?? null;
  return isEmpty(secrets) ? null : Object.keys(entriesOf(secrets)).sort();
}

/** `values`, with the configuration's secrets in the attributes that they stand in for. */
export function revealed(fields: Fields, values: ObjectValue, config: ObjectValue): ObjectValue {
  return editTwinned(fields, values, [config], ({ type }, name, own, [configured]) => {
    const [plain, secret] = [own[name] ?? null, configured?.[`${name}_wo`] ?? null] as const;
    if (secret === null) return plain;
    if (type === "string" || secret === UNKNOWN) return secret;
    return plain === UNKNOWN ? plain : { ...entriesOf(plain), ...entriesOf(secret) };
  });
}

/** The prior values to go with `revealed`: they agree with it on a secret unless that is new, rotated or removed. */
export function revealedPrior(
  fields: Fields,
  prior: ObjectValue,
  { config, planned }: { config: ObjectValue; planned: ObjectValue },
): ObjectValue {
  return editTwinned(fields, prior, [config, planned], ({ type }, name, own, [configured, after]) => {
    const [plain, secret] = [own[name] ?? null, configured?.[`${name}_wo`] ?? null] as const;
    const rotated = versionIn(own, name) !== versionIn(after, name);
    if (type === "string") return rotated ? plain : (secret ?? plain);
    const [had, has, secrets] = [keysIn(own, name), keysIn(after, name), entriesOf(secret)];
    if (had.length + has.length === 0) return plain;
    const before = [...had, ...has].map((key) => {
      const kept = !rotated && had.includes(key) && has.includes(key);
      return [key, kept ? (secrets[key] ?? null) : FORGOTTEN];
    });
    return withoutNulls({ ...Object.fromEntries(before), ...entriesOf(plain) });
  });
}

/** `values`, without whatever `reference` says is write-only. */
export function concealed(fields: Fields, values: ObjectValue, reference: ObjectValue): ObjectValue {
  return editTwinned(fields, values, [reference], ({ type }, name, own, [said]) => {
    const plain = own[name] ?? null;
    if (plain === null || versionIn(said, name) === null) return plain;
    if (type === "string") return null;
    const secret = keysIn(said, name);
    return Object.fromEntries(Object.entries(plain).filter(([key]) => !secret.includes(key)));
  });
}

/** Refuses a value that is given both in the open and as a secret. */
export function validateTwins(fields: Fields, config: ObjectValue, report: Report): void {
  editTwinned(fields, config, [], ({ type }, name, own, _, at) => {
    const [plain, secret] = [own[name] ?? null, own[`${name}_wo`] ?? null] as const;
    if (isEmpty(plain) || secret === null || plain === UNKNOWN || (secret === UNKNOWN && type !== "string"))
      return null;
    const path = [...at, name];
    const twice =
      type === "string"
        ? [path]
        : Object.keys(entriesOf(secret))
            .filter((key) => Object.hasOwn(entriesOf(plain), key))
            .map((key) => [...path, { key }]);
    for (const both of twice) {
      report.error("Conflicting arguments", `${formatPath(both)} is also set in ${name}_wo. Remove one of them.`, path);
    }
    return null;
  });
}

/** The write-only arguments that a configuration sets. */
export function writeOnlyValues(fields: Fields, config: ObjectValue, at: Path = []): { path: Path; value: Value }[] {
  return involved(fields).flatMap((name) => {
    const [field, value] = [fields[name], config[name] ?? null] as const;
    if (field?.kind !== "block") return field?.writeOnly && value !== null ? [{ path: [...at, name], value }] : [];
    return (Array.isArray(value) ? value : []).flatMap((element, index) =>
      element === UNKNOWN ? [] : writeOnlyValues(field.fields, element as ObjectValue, [...at, name, index]),
    );
  });
}

/** Keeps the configuration's secrets out of the call's diagnostics, in which a server may echo them. */
export function hideSecrets(fields: Fields, config: ObjectValue | null, report: Report): void {
  for (const { value } of config ? writeOnlyValues(fields, config) : []) {
    const texts = typeof value === "object" ? Object.values(value ?? {}) : [value];
    for (const text of texts) if (typeof text === "string") report.hide(text);
  }
}
