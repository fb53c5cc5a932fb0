/** Reads properties of managed objects through the property collector. */
import { OutcomeUnknownError } from "../errors.ts";
import { Fault, faultOf, isFault } from "../fault.ts";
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
export function retrieve(session: Session, specSet: vim.PropertyFilterSpec[]): Promise<vim.ObjectContent[]> {
  async function allPages(token: string): Promise<vim.ObjectContent[]> {
    const page = async (method: string, args: object): Promise<vim.RetrieveResult | undefined> =>
      (await session.send({ method, target: session.content.propertyCollector, args, token })) as vim.RetrieveResult;
    let result = await page("RetrievePropertiesEx", { specSet, options: {} });
    const objects = result?.objects ?? [];
    while (result?.token) {
      result = await page("ContinueRetrievePropertiesEx", { token: result.token });
      objects.push(...(result?.objects ?? []));
    }
    // An expired login gets HTTP 200, with the fault in place of each property.
    const expired = objects
      .flatMap(({ missingSet }) => missingSet ?? [])
      .find(({ fault }) => isA(fault.fault, "NotAuthenticated"));
    if (expired) throw new Fault(expired.fault, "RetrievePropertiesEx");
    return objects;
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

/** The objects of a type at any depth under a container. A view also finds those below folders that the user cannot see. */
export function list(
  session: Session,
  container: MoRef,
  type: string,
  asked: readonly string[],
  options?: ReadOptions,
): Promise<Values[]> {
  const pathSet = knownPaths(session, type, asked);
  async function throughView(): Promise<Values[]> {
    const view = await session.call("CreateContainerView", session.viewManager, {
      container,
      type: [type],
      recursive: true,
    });
    try {
      const selectSet: vim.TraversalSpec[] = [{ _type: "TraversalSpec", type: "ContainerView", path: "view" }];
      const contents = await retrieve(session, [
        { propSet: [{ type, pathSet }], objectSet: [{ obj: view, skip: true, selectSet }] },
      ]);
      return contents.flatMap((content) => {
        const values = valuesOf([content], pathSet, options);
        return values ? [{ ...values, ref: content.obj }] : [];
      });
    } finally {
      // Nobody needs to wait for this, and a view that stays behind ends with the login.
      session.call("DestroyView", view).catch(() => undefined);
    }
  }
  // A new login loses the view, and an object can be deleted while the view is being read.
  const when = (error: unknown): boolean =>
    isFault(error, "ManagedObjectNotFound") && faultOf(error, "ManagedObjectNotFound")?.obj?.value !== container.value;
  return retry(throughView, { attempts: 3, when });
}
