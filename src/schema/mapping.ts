import { type Baseline, changedArguments } from "./compare.ts";
import type { Attribute, Fields, Mapping, Observed, Values } from "./fields.ts";
import { emptyOf, type ObjectValue } from "./value.ts";

type Member<T, K> = T extends unknown ? (K extends keyof T ? NonNullable<T[K]> : never) : never;
/** The type at a dotted path, or `never` when there is no such path. */
type At<T, P extends string> = P extends `${infer Head}.${infer Rest}` ? At<Member<T, Head>, Rest> : Member<T, P>;
type PathIn<T, P extends string> = [At<T, P>] extends [never] ? never : P;

export interface FieldMapper<Info, Spec> {
  /** A field with one name in the object that is read and in the request. */
  <P extends string>(path: P & PathIn<Info, P> & PathIn<Spec, P>): Mapping<At<Info, P>>;
  <R extends string, W extends string>(read: R & PathIn<Info, R>, write: W & PathIn<Spec, W>): Mapping<At<Info, R>>;
}

/** Makes mappings between attributes and the fields of an API type, with paths that the compiler checks. */
export function fieldsOf<Info, Spec = Info>(): FieldMapper<Info, Spec> {
  return ((readPath: string, writePath: string = readPath): Mapping<unknown> => {
    const steps = readPath.split(".");
    return {
      path: writePath,
      read: (source: unknown): unknown => steps.reduce((value, step) => (value as Tree | undefined)?.[step], source),
      write: (target: Tree, value: unknown): void => setPath(target, writePath.split("."), value),
    };
  }) as FieldMapper<Info, Spec>;
}

type Tree = Record<string, unknown>;

function setPath(target: Tree, [step = "", ...rest]: string[], value: unknown): void {
  if (rest.length === 0) {
    target[step] = value;
    return;
  }
  target[step] ??= {};
  setPath(target[step] as Tree, rest, value);
}

/** Adapts a mapping whose API field has another unit or form than the attribute. */
export function converted<Api, T>(
  mapping: Mapping<Api>,
  fromServer: (value: Api) => T,
  toServer: (value: T) => NoInfer<Api>,
): Mapping<T> {
  return {
    ...mapping,
    read: (source: never): T | undefined => {
      const value = mapping.read(source);
      return value === undefined || value === null ? undefined : fromServer(value);
    },
    write: (target: never, value: T): void => mapping.write(target, toServer(value)),
  };
}

/** Reads every mapped attribute. One that the server leaves out holds its default, or else is empty. */
export function fromApi<F extends Fields>(fields: F, source: object): Observed<F> {
  const observed: Record<string, unknown> = {};
  for (const name in fields) {
    const field = fields[name];
    if (field?.kind !== "attribute" || !field.api) continue;
    observed[name] = field.api.read(source as never) ?? field.default ?? emptyOf(field.type);
  }
  return observed as Observed<F>;
}

/**
 * Builds a request from the mapped attributes. With no baseline it holds every one that is set. With baselines
 * it holds only those that differ from all of them, and an argument that was removed is sent as empty.
 * The request's type comes from where the result goes: `const spec: Spec = toApi(fields, it, prior)`.
 */
export function toApi<Spec extends object, F extends Fields>(
  fields: F,
  wanted: NoInfer<Values<F>>,
  ...baselines: NoInfer<Baseline<F>>[]
): Spec;
/** With `Spec` written out TypeScript infers nothing else, so the values are not checked against the fields. */
export function toApi<Spec extends object = never>(
  fields: Fields,
  wanted: [Spec] extends [never] ? never : object,
  ...baselines: (object | null | undefined)[]
): NoInfer<Spec>;
export function toApi(fields: Fields, wanted: object, ...baselines: (object | null | undefined)[]): object {
  const spec = {};
  const clears = baselines.some(Boolean);
  for (const name of changedArguments(fields, wanted as Values<Fields>, ...(baselines as Baseline<Fields>[]))) {
    const { api, type } = fields[name] as Attribute;
    const value = (wanted as ObjectValue)[name] ?? null;
    if (value !== null || clears) api?.write(spec as never, value ?? emptyOf(type));
  }
  return spec;
}
