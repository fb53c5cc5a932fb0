// Walks many independent arguments in the same few applies, which is what keeps the test cheap. Each takes its steps
// at times of its own, so the value on the server that changes at just those times is that argument's.
import { expect } from "vitest";
import { leavesOf } from "./walk.ts";

/** Fewer arguments are walked sooner one by one. */
const SMALLEST_PARTY = 3;

/** Groups the arguments that can walk together. Each of the others is a party of one. */
export function partiesOf(all, samples) {
  const parties = new Map();
  for (const argument of all) {
    const { path, field, within } = argument;
    const { values, with: _, needed, request, ...special } = samples.hint(path);
    const impact = samples.impact(path);
    const isBlock = field.kind === "block";
    const isPlain =
      !(isBlock && (field.inherited || !samples.canClear(path))) &&
      !/_wo(_version)?$/.test(path) &&
      !samples.isTied(argument);
    const joins = isPlain && Object.keys(special).length === 0 && ["in-place", "replace"].includes(impact);
    const exclusive = within.filter((block) => samples.isTied(block)).map((block) => block.path);
    // Blocks of one depth cannot hold each other.
    const depth = isBlock && within.length;
    const key = joins ? JSON.stringify([impact, String(request), depth, exclusive, samples.companions(path)]) : path;
    parties.set(key, [...(parties.get(key) ?? []), argument]);
  }
  return [...parties.values()].flatMap((party) => (party.length < SMALLEST_PARTY ? party.map((it) => [it]) : [party]));
}

/** Every way to choose `size` of the times from `first` to `last`. */
function choices(size, first, last) {
  if (size === 0) return [[]];
  return first > last
    ? []
    : [...choices(size - 1, first + 1, last).map((rest) => [first, ...rest]), ...choices(size, first + 1, last)];
}

/** For each route, which is a list of values, its value at every stage. No two step at the same times. */
function timetable(routes, steps = 2) {
  const free = { 2: choices(2, 1, steps), 3: choices(3, 1, steps) };
  const times = routes.map((route) => free[route.length - 1].pop());
  if (times.includes(undefined)) return timetable(routes, steps + 1);
  const stages = Array.from({ length: steps + 1 }, (_, stage) => stage);
  return routes.map((route, index) => stages.map((stage) => route[times[index].filter((at) => at <= stage).length]));
}

/** Which stages are alike, such as "0,0,2,2,0". */
const rhythmOf = (values) => String(values.map((value) => values.indexOf(value)));

/** Gives the arguments that it did not see on the server. A walk of their own has the last word. */
export function walkTogether({ bench, type, table, samples }, party) {
  const paths = party.map(({ path }) => path);
  const { request } = samples.hint(paths[0]);
  const replaces = samples.impact(paths[0]) === "replace";
  const inherited = party.filter(({ field }) => field.mode === "inherited").map(({ path }) => path);
  const routes = paths.map((path) => {
    const [first, second] = samples.values(path);
    const isCleared = samples.canClear(path) && !inherited.includes(path);
    return [first, ...(second === undefined ? [] : [second]), ...(isCleared ? [null] : []), first];
  });
  const rows = timetable(routes);
  const valuesAt = (stage) => Object.fromEntries(paths.map((path, index) => [path, rows[index][stage]]));

  return bench.withObject(type, table.remembers, async (it) => {
    const views = [];
    for (const stage of rows[0].keys()) {
      const { action } = await it.reach(samples.configOf(valuesAt(stage)));
      const moved = rows.some((row) => row[stage] !== row[stage - 1]);
      expect(action).toBe(stage === 0 ? "create" : !moved ? "no-op" : replaces ? "replace" : "update");
      views.push(leavesOf(await (request ? bench.lastSent(request) : table.look(it.state()))));
    }
    const actionFor = async (edits) => (await it.plan(samples.configOf({ ...valuesAt(0), ...edits }))).action;
    const left = Object.fromEntries(inherited.map((path) => [path, null]));
    expect(await actionFor(left), "the plan without the inherited ones").toBe("no-op");
    // One argument that replaces would have covered for the rest.
    for (const [index, path] of replaces ? paths.entries() : [])
      expect(await actionFor({ [path]: routes[index][1] }), path).toBe("replace");

    const leaves = new Set(views.flatMap((view) => [...view.keys()]));
    const rhythms = new Set([...leaves].map((leaf) => rhythmOf(views.map((view) => view.get(leaf)))));
    const unseen = party.filter((_, index) => !rhythms.has(rhythmOf(rows[index])));
    return { evidence: request ? "by request" : "on the object", unseen };
  });
}
