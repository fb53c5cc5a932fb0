/** Checks, at plan time, what an object needs by name or id, so that nothing is destroyed for a successor that cannot be made. */

import { isDeepStrictEqual } from "node:util";
import type { Plan } from "../../schema/definition.ts";
import { ArgumentError } from "../../schema/diagnostics.ts";
import type { Fields, Values } from "../../schema/fields.ts";
import { isEmpty, isKnown, isWhollyKnown, type ObjectValue, type Value } from "../../schema/value.ts";
import { messageOf } from "../../vsphere/errors.ts";
import { type Client, HttpError, lacksPrivilege, type ManagedTypeName, moRef } from "../../vsphere/index.ts";
import { NotFoundError } from "../../vsphere/inventory.ts";
import { SsoError } from "../../vsphere/sso/exchange.ts";
import type { Context } from "../define.ts";
import type { FolderKind } from "./folders.ts";
import { findLastingFolder, isPlanned, type NamedKind, nameIn, reportLack } from "./planned.ts";

/** Throws if what one value names is missing. It is skipped if it reads an argument of `it` that is not known yet. */
export type Need<It = unknown, Part = string> = (value: Part, vc: Client, it: It) => Promise<unknown>;

/** A need is asked about each element of a list or block, and each key of a map. */
type PartOf<T> = T extends readonly (infer Element)[] ? Element : string;
export type Needs<It> = { [Name in keyof It]?: Need<It, PartOf<NonNullable<It[Name]>>> };

class NotKnownYet extends Error {}

class Taken extends Error {
  readonly id: string;

  constructor(id: string) {
    super(`It already exists, as ${id}.`);
    this.id = id;
  }
}

/** Only what the plan adds is checked, so an unchanged object costs no request. `what` is "folder", for instance. */
export async function checkNeeds<F extends Fields>(
  what: string,
  plan: Plan<F>,
  context: Context,
  needs: NoInfer<Needs<Values<F>>>,
): Promise<void> {
  // An object that is replaced is planned again, as a new one.
  if (plan.offline || plan.replace.length > 0) return;
  const [planned, prior] = [plan.planned, plan.prior] as [ObjectValue, ObjectValue | null];
  const name = planned.name ?? planned.path ?? planned.hostname;
  const subject = typeof name === "string" ? `the ${what} "${name}"` : `the ${what}`;
  for (const [argument, need] of Object.entries(needs) as [string, Need<ObjectValue, Value>][]) {
    const before = partsOf(prior?.[argument]);
    const added = partsOf(planned[argument]).filter((part) => !before.some((old) => isDeepStrictEqual(old, part)));
    const outcomes = await Promise.allSettled(
      added.map(async (part) =>
        need(typeof part === "object" ? knownOnly(part as ObjectValue) : part, context.vc, knownOnly(planned)),
      ),
    );
    const failure = outcomes.find((it) => it.status === "rejected" && counts(it.reason, plan));
    if (failure?.status !== "rejected") continue;
    const problem = `${failure.reason instanceof ArgumentError ? "" : `${argument}: `}${messageOf(failure.reason)}`;
    const replacing = plan.predecessor !== null;
    if (failure.reason instanceof Taken && !replacing) {
      const detail = `${problem} Unless this run removes that one first, the apply fails. Change ${argument}, or import it.`;
      context.report.warn(`Something is in the way of ${subject}`, detail, [argument]);
    } else reportLack({ subject, path: [argument], problem, replacing }, context);
    // The needs that follow build on this one.
    return;
  }
}

function partsOf(value: Value | undefined): Value[] {
  if (value === undefined || !isKnown(value) || isEmpty(value)) return [];
  if (Array.isArray(value)) return value.filter((element) => isKnown(element) && !isEmpty(element));
  return typeof value === "object" ? Object.keys(value as object) : [value];
}

function knownOnly(values: ObjectValue): ObjectValue {
  return new Proxy(values, {
    get(_, name: string): Value | undefined {
      if (!isWhollyKnown(values[name] ?? null)) throw new NotKnownYet();
      return values[name];
    },
  });
}

function counts<F extends Fields>(error: unknown, { prior, predecessor, isDoomed }: Plan<F>): boolean {
  if (error instanceof Taken) {
    const { id, moid } = (prior ?? predecessor ?? {}) as ObjectValue;
    return !isDoomed(error.id) && ![id, moid].some((own) => String(own).toLowerCase() === error.id.toLowerCase());
  }
  return !isBeyondTelling(error);
}

/** A role that may only plan cannot see everything. */
function isBeyondTelling(error: unknown): boolean {
  if (error instanceof NotKnownYet || lacksPrivilege(error)) return true;
  if (error instanceof HttpError) return error.isForbidden;
  if (error instanceof SsoError) return error.kind.includes("NoPermission");
  return error instanceof Error && isBeyondTelling(error.cause);
}

/** The id of a managed object. */
export function anObject(type: ManagedTypeName): (id: string, vc: Client) => Promise<void> {
  return async (id, vc) => {
    if (await vc.read(type as "ManagedEntity", id, ["name"], { tolerateForbidden: true })) return;
    const hint = type === "Datacenter" ? " Give its moid, not its name." : "";
    throw new Error(`No ${type} has the id ${JSON.stringify(id)}.${hint}`);
  };
}

/** Something that `find` finds, or that this run makes. `holder` is the argument with the id of what holds it. */
export function aNamed<It>(
  kind: NamedKind,
  find: (name: string, vc: Client, it: It) => Promise<unknown>,
  holder?: NoInfer<keyof It>,
): Need<It> {
  return async (name, vc, it) => {
    if (isPlanned(kind, holder ? nameIn(String(it[holder]), name) : name, { vc }) || (await find(name, vc, it))) return;
    throw new Error(`There is no ${kind} named ${JSON.stringify(name)}.`);
  };
}

export function aFolder(kind: FolderKind): Need<{ datacenter_id: string }> {
  return async (path, vc, it) => findLastingFolder(vc, moRef("Datacenter", it.datacenter_id), kind, path);
}

/** `find` gives the id of whatever has the name already. A name cannot be taken in a folder that is still to be made. */
export function free<It>(find: (name: string, vc: Client, it: It) => Promise<string | undefined>): Need<It> {
  return async (name, vc, it) => {
    const id = await find(name, vc, it).catch((error: unknown) => {
      if (!(error instanceof NotFoundError)) throw error;
    });
    if (id) throw new Taken(id);
  };
}
