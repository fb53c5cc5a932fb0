/** Settings that a newer vCenter accepts, and then replaces with a fixed value. */
import type { Field, Fields } from "../../../schema/fields.ts";
import { entriesOf } from "../../../schema/records.ts";
import { isKnown } from "../../../schema/value.ts";
import { type Client, compareReleases } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";

interface Retirement {
  since: string;
  always: number | boolean;
}

type Named = Record<string, unknown>;

export function retired<F extends Field>(retirement: Retirement, field: F): F {
  return { ...field, doc: `${field.doc} It has no effect from vCenter ${retirement.since}.`, retirement };
}

/** The retired arguments that have another value than the one that this server gives them. */
async function inVain(fields: Fields, values: Named, vc: Client): Promise<[string, Retirement][]> {
  const unusual = entriesOf(fields).flatMap(([name, field]): [string, Retirement][] => {
    const [{ retirement }, value] = [field as { retirement?: Retirement }, values[name] ?? null];
    return retirement && value !== null && isKnown(value) && value !== retirement.always ? [[name, retirement]] : [];
  });
  if (unusual.length === 0) return [];
  const { release } = await vc.about();
  return unusual.filter(([, { since }]) => compareReleases(release, since) >= 0);
}

export async function warnOfRetired(fields: Fields, config: Named, { vc, offline, report }: Context): Promise<void> {
  for (const [name, { since, always }] of offline ? [] : await inVain(fields, config, vc)) {
    report.warn(`${name} has no effect`, `From vCenter ${since} it counts as ${always}. Remove it.`, [name]);
  }
}

/** Keeps their stored values, so that a configuration that outlives an upgrade still settles. */
export async function withoutRetired<T extends Named>(
  fields: Fields,
  observed: T,
  stored: Named,
  vc: Client,
): Promise<T> {
  const overridden = (await inVain(fields, stored, vc)).filter(
    ([name, { always }]) => (observed[name] ?? always) === always,
  );
  return { ...observed, ...Object.fromEntries(overridden.map(([name]) => [name, undefined])) };
}
