/** Reads properties of managed objects through the property collector. */
import { OutcomeUnknownError } from "../errors.ts";
import { Fault, faultOf } from "../fault.ts";
import type * as vim from "../generated/vim.ts";
import { retry } from "../net/retry.ts";
import type { Session } from "../session/session.ts";
import { isA } from "../types.ts";
import { type MoRef, refKey } from "../values.ts";
import { fieldsAlong, isSubtype, managedType } from "../wire/table.ts";
import { gatherer, onePer } from "./gather.ts";

export type Values = Record<string, unknown>;

export interface ReadOptions {
  /** Leaves out the paths that the user may not read, instead of throwing. A list limits that to its paths. */
  tolerateForbidden?: boolean | readonly string[] | undefined;
}

/** One path that the server does not know would fail the whole call. */
export function knownPaths(session: Session, type: string, paths: readonly string[]): string[] {
  const { has } = session.endpoint.dialect;
  return [...new Set(paths)].filter((path) => fieldsAlong(managedType(type), path).every(({ since }) => has(since)));
}

/** Everything that the filters select, from all pages. */
export async function retrieve(session: Session, specSet: vim.PropertyFilterSpec[]): Promise<vim.ObjectContent[]> {
  return (await retrievePages(session, specSet, Number.POSITIVE_INFINITY)).objects;
}

interface Pages {
  objects: vim.ObjectContent[];
  isWhole: boolean;
}

export function retrievePages(session: Session, specSet: vim.PropertyFilterSpec[], most: number): Promise<Pages> {
  async function allPages(token: string): Promise<Pages> {
    const page = async (method: string, args: object): Promise<vim.RetrieveResult | undefined> =>
      (await session.send({ method, target: session.content.propertyCollector, args, token })) as vim.RetrieveResult;
    let result = await page("RetrievePropertiesEx", { specSet, options: {} });
    const objects = result?.objects ?? [];
    for (let count = 1; result?.token && count < most; count++) {
      result = await page("ContinueRetrievePropertiesEx", { token: result.token });
      objects.push(...(result?.objects ?? []));
    }
    if (result?.token) page("CancelRetrievePropertiesEx", { token: result.token }).catch(() => undefined);
    // An expired login gets HTTP 200, with the fault in place of each property.
    const expired = objects
      .flatMap(({ missingSet }) => missingSet ?? [])
      .find(({ fault }) => isA(fault.fault, "NotAuthenticated"));
    if (expired) throw new Fault(expired.fault, "RetrievePropertiesEx");
    return { objects, isWhole: !result?.token };
  }
  // A page token works once, so a lost page means starting over.
  const policy = { attempts: 3, when: (error: unknown) => error instanceof OutcomeUnknownError };
  return retry(() => session.login.use(allPages), policy);
}

function covers(parent: string, path: string): boolean {
  return path === parent || path.startsWith(`${parent}.`);
}

/** The asked paths of one object, or undefined if it vanished during the read. */
export function valuesOf(
  contents: vim.ObjectContent[],
  paths: readonly string[],
  options: ReadOptions = {},
): Values | undefined {
  const { tolerateForbidden = false } = options;
  for (const { obj, missingSet = [] } of contents) {
    for (const { path, fault } of missingSet) {
      if (isA(fault.fault, "ManagedObjectNotFound") && fault.fault.obj?.value === obj.value) return undefined;
      const affected = paths.filter((asked) => covers(path, asked) || covers(asked, path));
      const tolerated = (asked: string): boolean =>
        isA(fault.fault, "SecurityError") &&
        (typeof tolerateForbidden === "boolean" ? tolerateForbidden : tolerateForbidden.includes(asked));
      if (!affected.every(tolerated)) throw new Fault(fault, `Reading ${path} of ${obj.type} ${obj.value}`);
    }
  }
  const properties = contents.flatMap(({ propSet }) => propSet ?? []);
  const values: Values = {};
  for (const path of paths) {
    // When one batch asks for both `config` and `config.uuid`, a server may send only the first.
    const source = properties.find(({ name }) => name === path) ?? properties.find(({ name }) => covers(name, path));
    const steps = source ? path.slice(source.name.length).split(".").slice(1) : [];
    const value = steps.reduce<unknown>((owner, step) => (owner as Values | undefined)?.[step], source?.val);
    if (value !== undefined) values[path] = value;
  }
  return values;
}

interface Wanted {
  ref: MoRef;
  paths: string[];
}

function filtersFor(batch: Wanted[]): vim.PropertyFilterSpec[] {
  const groups = new Map<string, { type: string; pathSet: string[]; refs: Map<string, MoRef> }>();
  for (const { ref, paths } of batch) {
    const key = `${ref.type} ${paths}`;
    const group = groups.get(key) ?? { type: ref.type, pathSet: paths, refs: new Map() };
    groups.set(key, group);
    group.refs.set(refKey(ref), ref);
  }
  return [...groups.values()].map(({ type, pathSet, refs }) => ({
    propSet: [{ type, pathSet }],
    objectSet: [...refs.values()].map((obj) => ({ obj })),
    reportMissingObjectsInResults: true,
  }));
}

/** A server may answer for a base type, such as Network, under the object's real type. */
export function answersFor(obj: MoRef, ref: MoRef): boolean {
  return obj.value === ref.value && isSubtype(obj.type, ref.type);
}

const gatheredRead = onePer((session: Session) =>
  gatherer(async (batch: Wanted[]) => {
    const contents = await retrieve(session, filtersFor(batch));
    // Two callers may ask for one object, and each may change what it gets.
    const taken = new Set<string>();
    return ({ ref }: Wanted) => {
      const own = contents.filter(({ obj }) => answersFor(obj, ref));
      if (taken.has(ref.value)) return structuredClone(own);
      taken.add(ref.value);
      return own;
    };
  }),
);

/** Undefined means that the server said, of this very object, that it does not exist. */
export async function read(
  session: Session,
  ref: MoRef,
  asked: readonly string[],
  options?: ReadOptions,
): Promise<Values | undefined> {
  const paths = knownPaths(session, ref.type, asked);
  try {
    let contents = await gatheredRead(session)({ ref, paths });
    if (contents.length === 0) {
      // Silence is not proof. Asked alone and strictly, the server must say why.
      const propSet = [{ type: ref.type, pathSet: paths }];
      contents = await retrieve(session, [
        { propSet, objectSet: [{ obj: ref }], reportMissingObjectsInResults: false },
      ]);
    }
    return valuesOf(contents, paths, options);
  } catch (error) {
    const missing = faultOf(error, "ManagedObjectNotFound");
    if (missing && (missing.obj?.value ?? "") === ref.value) return undefined;
    throw error;
  }
}
