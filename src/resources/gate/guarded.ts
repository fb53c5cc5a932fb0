/** Hands each write of a resource a gate that knows the write's plan. */

import { replacementPaths } from "../../engine/plan.ts";
import { read, resourceOf } from "../../engine/resource.ts";
import { changedArguments } from "../../schema/compare.ts";
import type { Call, ResourceDefinition } from "../../schema/definition.ts";
import { formatPath, Report } from "../../schema/diagnostics.ts";
import type { Fields, Values } from "../../schema/fields.ts";
import type { ObjectValue } from "../../schema/value.ts";
import type { Change, Context, Effects, Env } from "../define.ts";
import { ChangedSincePlanError, type Effect, Gate } from "./gate.ts";

type Definition = ResourceDefinition<Fields, Env> & Effects<Fields>;

export function guarded(definition: Definition): Definition {
  const { create, update, effects = deletionOnly } = definition;
  const withGate = <C extends Context>(change: Change<Fields>, context: C): C => {
    const gate = new Gate(context.vc, async () => {
      const traits = change.planned ? [] : (definition.traits ?? []);
      if (change.prior) await assertUnchanged(definition, change.prior as ObjectValue, traits, context);
      return effects(change, { ...context, gate });
    });
    return { ...context, gate };
  };
  return {
    ...definition,
    create: (planned, context) => create(planned, withGate({ prior: null, planned }, context)),
    update: update && ((planned, prior, context) => update(planned, prior, withGate({ prior, planned }, context))),
    async delete(prior, context): Promise<unknown> {
      const { lack } = (context.notes.successor ?? {}) as { lack?: string };
      if (lack) throw new Error(`Its successor cannot be made, so it is kept. ${lack} Correct that, or make it first.`);
      return definition.delete(prior, withGate({ prior, planned: null }, context));
    },
  };
}

export function deletionOnly({ prior, planned }: Change<Fields>): Effect[] {
  return planned ? [] : [{ harm: "delete", target: prior?.id }];
}

/** An object whose ids, traits, or arguments that cannot change have changed is another object. */
async function assertUnchanged(
  definition: Definition,
  prior: ObjectValue,
  traits: readonly string[],
  context: Env & Call,
): Promise<void> {
  const aside = { ...context, report: new Report(), notes: structuredClone(context.notes) };
  const now = await read(resourceOf(definition), prior, aside);
  if (!now) return;
  const ids = ["id", ...(definition.identity ?? [])].filter((name) => prior[name] && now[name] !== prior[name]);
  const edited = changedArguments(definition.fields, now as Values<Fields>, prior as Values<Fields>).filter((name) =>
    traits.includes(name),
  );
  const changed = [...ids, ...edited, ...replacementPaths(definition.fields, now, prior).map(formatPath)];
  if (changed.length > 0)
    throw new ChangedSincePlanError(`It is not the object that the plan found: its ${changed.join(", ")} changed`);
}
