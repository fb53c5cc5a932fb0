import type { Call } from "../schema/definition.ts";
import type { ObjectValue } from "../schema/value.ts";
import { workingValues } from "../schema/working.ts";
import { describe } from "./failure.ts";
import { type Given, plannedConfig } from "./handover.ts";
import { asIfApplied, futilePaths, noteOverrides } from "./overrides.ts";
import { findingsOf, type Resource, read } from "./resource.ts";
import { shortfalls } from "./shortfalls.ts";
import { completed, type Findings, fulfilled, refreshed } from "./state.ts";
import { withoutEmpties } from "./unset.ts";
import { concealed, revealed, revealedPrior } from "./write-only.ts";

export interface Change {
  /** Only its write-only secrets count, since it ignores `ignore_changes`. */
  config: ObjectValue;
  given: Given | undefined;
  prior: ObjectValue | null;
  planned: ObjectValue;
  /** Names the object in messages. */
  subject: string;
}

/** What a write leaves behind. After a failure the state still records whatever exists. */
export interface Applied {
  state: ObjectValue | null;
  failure?: unknown;
}

/** Creates or updates the object, then reads it back. */
export async function write<Env>(resource: Resource<Env>, change: Change, context: Env & Call): Promise<Applied> {
  const { fields, definition } = resource;
  const stated = withoutEmpties(fields, change.planned, change.given);
  const wanted = workingValues(fields, revealed(fields, stated, change.config));
  const baseline =
    change.prior && asIfApplied(change.prior, change.planned, futilePaths(context.notes, change.planned, change.prior));
  const prior = baseline && workingValues(fields, revealedPrior(fields, baseline, change));
  let recorded: Findings | undefined;
  const checkpoint = (values: unknown): void => {
    recorded = { ...recorded, ...findingsOf(values) };
  };
  const withRecorded = (base: ObjectValue): ObjectValue =>
    concealed(fields, completed(fields, { ...base, ...recorded }), change.planned);
  let lastAct: (() => Promise<Findings>) | undefined;
  const lastly = (act: typeof lastAct): void => {
    lastAct = act;
  };
  let isWhole = true;
  const stopShort = (): void => {
    isWhole = false;
  };
  const config = plannedConfig(fields, stated, change.given, change.config);
  const writeContext = {
    ...context,
    config: workingValues(fields, revealed(fields, config, change.config)),
    checkpoint,
    stopShort,
    lastly,
  } as never;
  const finish = async (applied: Applied): Promise<Applied> => {
    const outputs = await lastAct?.().catch((error: unknown) => {
      context.report.warn(`Could not tidy up ${change.subject}`, describe(error));
    });
    return outputs && applied.state ? { ...applied, state: refreshed(fields, applied.state, outputs) } : applied;
  };

  try {
    context.signal.throwIfAborted();
    if (prior) await definition.update?.(wanted as never, prior as never, writeContext);
    else checkpoint(await definition.create(wanted as never, writeContext));
  } catch (failure) {
    if (!change.prior && !recorded) return { state: null, failure };
    const known = withRecorded(change.prior ?? wanted);
    const state = await read(resource, known, context).catch(() => known);
    // The write may have got as far as a secret that the prior state does not know to be one.
    return finish({ state: state ? concealed(fields, state, change.planned) : change.prior, failure });
  }
  return finish(
    await readBack(resource, { ...change, config, prior: baseline, isWhole }, withRecorded(wanted), context),
  );
}

async function readBack<Env>(
  resource: Resource<Env>,
  { config, prior, planned, subject, isWhole }: Change & { isWhole: boolean },
  written: ObjectValue,
  context: Env & Call,
): Promise<Applied> {
  const { fields } = resource;
  let actual: ObjectValue | null;
  try {
    actual = await read(resource, written, context);
  } catch (error) {
    // An error would taint an object that was made as asked.
    context.report.warn(`Could not read back ${subject}`, `${describe(error)}\n\nThe next plan reads it again.`);
    return { state: fulfilled(fields, planned, written) };
  }
  if (!actual) {
    return { state: written, failure: new Error("The server accepted the change, but the object cannot be found.") };
  }

  const state = fulfilled(fields, planned, actual);
  if (!isWhole) return { state };
  const missed = shortfalls(fields, { config, prior: prior ?? undefined, planned, actual });
  const costly = missed.flatMap(({ path, vital, restarts }) => (restarts && !vital ? [path] : []));
  noteOverrides(context.notes, costly, { prior, planned, actual });
  if (missed.length === 0) return { state };
  const detail = `The server accepted the change, but ${missed.map((miss) => miss.description).join("; ")}.`;
  if (prior && missed.some(({ vital }) => vital))
    return { state: refreshed(fields, state, actual), failure: new Error(detail) };
  context.report.warn(`${subject} differs from its plan`, `${detail} The next plan shows this.`, missed[0]?.path);
  return { state };
}
