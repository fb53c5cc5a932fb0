// Sets, changes and clears one argument, and judges the plans and the server.
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import type { Impact } from "../../src/schema/fields.ts";

/** What a plan may do about an edit. */
const ACTIONS: Partial<Record<Impact, string[]>> = {
  "in-place": ["update"],
  recorded: ["update"],
  replace: ["replace"],
  "may replace": ["update", "replace"],
  refused: ["refuse"],
  "may refuse": ["update", "refuse"],
  "add only": ["update", "refuse"],
};

/** Every value in a view of the server, by its path. An empty text is the same as none. */
export function leavesOf(view, path = "", leaves = new Map()) {
  if (typeof view === "object" && view !== null)
    for (const [key, inner] of Object.entries(view)) leavesOf(inner, `${path}/${key}`, leaves);
  else if ((view ?? "") !== "") leaves.set(path, view);
  return leaves;
}

/**
 * The first and the last stage have the same value, one by creation and one by an edit. Only what the server shows
 * alike in both can be the argument's doing. That leaves out ids and counters, and a value that only one of them sends.
 */
function steadyPaths(stages) {
  const [first, last] = [stages[0].leaves, stages.at(-1).leaves];
  const paths = new Set(stages.flatMap(({ leaves }) => [...leaves.keys()]));
  return [...paths].filter((path) => first.get(path) === last.get(path));
}

async function walkStages(it, { path, field }, samples, see) {
  const { field: plain } = samples.plain(path);
  const impact = samples.impact(path);
  const [first, ...others] = samples.values(path);
  const stays = samples.hint(path).stays || (plain.kind === "block" ? plain.inherited : plain.mode === "inherited");
  const stages = [];
  const record = async (value) => stages.push({ value, leaves: leavesOf(await see(it.state())) });

  await it.reach(samples.config(path, first));
  await record(first);
  if (plain !== field) {
    const swapped = JSON.stringify(samples.config(path, first)).replace(first, others[0]);
    expect((await it.plan(JSON.parse(swapped))).action, "a new secret under the old version").toBe("no-op");
  }
  for (const value of [...others, ...(samples.canClear(path) && !stays ? [null] : []), first]) {
    const config = samples.config(path, value);
    const { action, errors } = await it.plan(config);
    const isRefused = errors.length > 0;
    expect(ACTIONS[impact], `the plan for ${JSON.stringify(value)} ${errors}`).toContain(isRefused ? "refuse" : action);
    if (!isRefused) await it.settle(config);
    // What an edit cannot change must still count for a new object.
    if (isRefused || impact === "recorded") {
      await it.reach(null);
      await it.reach(config);
    }
    await record(value);
  }

  const steady = steadyPaths(stages);
  const differences = (a, b) => steady.filter((leaf) => a.get(leaf) !== b.get(leaf));
  for (const [index, { value, leaves }] of stages.slice(1).entries()) {
    if (differences(stages[index].leaves, leaves).length > 0) continue;
    const [from, to] = [stages[index].value, value].map((each) => JSON.stringify(each));
    throw new Error(`The server does not show the step from ${from} to ${to}, or shows a creation and an edit unlike.`);
  }
  if (!samples.canClear(path) || !stays) return;
  expect(["no-op", "update"], "the plan without it").toContain((await it.reach(samples.config(path, null))).action);
  expect(differences(stages[0].leaves, leavesOf(await see(it.state()))), "what clearing it changed").toEqual([]);
}

/** Gives the kind of evidence that the argument was held to. */
export async function walk({ bench, type, table, samples }, argument) {
  const { path, field } = argument;
  if (field.kind === "block" && !samples.canClear(path)) return "through its parts";
  if (path.endsWith("_wo_version")) return "with its secret";
  const { look = table.look, remembers = table.remembers, request, warns, refuses, steers } = samples.hint(path);
  const [set, cleared] = [samples.config(path, samples.values(path)[0]), () => samples.config(path, null)];
  const withObject = (use) => bench.withObject(type, remembers, use);

  if (refuses) {
    await withObject(async (it) => {
      await it.reach(set);
      const { errors } = await it.plan(samples.config(path, samples.values(path)[1]));
      expect((errors.length > 0 ? errors : (await it.apply()).errors).join("\n")).toMatch(refuses);
    });
    return "refused";
  }
  if (warns) {
    await withObject(async (it) => {
      expect((await it.reach(set)).warnings.join("\n")).toMatch(warns);
      expect((await it.reach(cleared())).warnings.join("\n")).not.toMatch(warns);
    });
    return "warned about";
  }
  if (steers) {
    await withObject(async (it) => {
      await it.reach(cleared());
      for (const config of [set, cleared()])
        expect((await it.reach(config)).action).toBe(field.writeOnly ? "no-op" : "update");
    });
    const outcomes = [await withObject((it) => steers(it, set)), await withObject((it) => steers(it, cleared()))];
    if (isDeepStrictEqual(...outcomes)) throw new Error(`It ends in ${JSON.stringify(outcomes[0])} either way.`);
    return "steering";
  }
  const see = request ? () => bench.lastSent(request) : look;
  await withObject((it) => walkStages(it, argument, samples, see));
  return request ? "by request" : "on the object";
}
