import { isDeepStrictEqual } from "node:util";
import { bodiesOf } from "./configurations.ts";
import { seedIn } from "./draft.ts";

const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isNamedList = (value) => isRecord(value) && Object.keys(value)[0]?.startsWith("[");

/** Nothing is taken for anything else: null, "", 0, false, an empty list and a missing value all differ. */
function unlike(theirs, ours, path = []) {
  if (isDeepStrictEqual(theirs, ours)) return [];
  // A list whose elements have names is a record of them, unless it is empty.
  if (isNamedList(theirs) && !isRecord(ours)) return unlike(theirs, {}, path);
  if (isNamedList(ours) && !isRecord(theirs)) return unlike({}, ours, path);
  if (isRecord(theirs) && isRecord(ours))
    return Object.keys({ ...theirs, ...ours }).flatMap((key) => unlike(theirs[key], ours[key], [...path, key]));
  if (Array.isArray(theirs) && theirs.length === ours?.length && isRecord(theirs[0]))
    return theirs.flatMap((element, index) => unlike(element, ours[index], [...path, `[${index}]`]));
  return [{ path, theirs, ours }];
}

const joined = (path) => path.join(".").replaceAll(".[", "[");

/** The path without names and positions, which is the same for each configuration that shows a difference. */
function subjectOf([part, first, ...rest]) {
  const type = { states: first.replace(/\.cfg.*/, ""), plans: first.replace(/\.cfg.*/, "") }[part];
  const head = {
    states: `state ${type}`,
    plans: `plan ${type}`,
    customizations: "customization",
    server: `server ${first}`,
  };
  return [head[part], ...rest.filter((step) => !step.startsWith("["))].join(".").replaceAll("vsphere_", "");
}

/** The plans of both sides, with an entry for each address that either has, so that they differ argument by argument. */
const plansBeside = (own, other) => ({
  ...Object.fromEntries(Object.keys(other).map((address) => [address, {}])),
  ...own,
});

/**
 * Each difference has its `stage`, its `subject`, the exact place `where`, the values `theirs` and `ours`, and the
 * `configuration` that shows it, with that of its resource as `body`. One that fails is compared no further.
 */
export function differencesOf(configurations, incumbent, holdfast) {
  const failed = new Set();
  const compared = {};
  const stages = {
    create: [incumbent.create, holdfast.create],
    refresh: [incumbent.refresh, holdfast.refresh],
    import: [incumbent.import, holdfast.import].map((seen) => ({ ...seen, plans: {} })),
    switch: [incumbent.refresh, incumbent.switch],
    edit: [incumbent.edit, holdfast.edit],
  };
  const differences = Object.entries(stages).flatMap(([stage, [theirs, ours]]) => {
    const living = configurations.filter(({ seed, edit }) => !failed.has(seed) && (stage !== "edit" || edit));
    const failing = living.filter(({ seed }) => theirs.errors[seed] || ours.errors[seed]);
    const working = living.filter((it) => !failing.includes(it));
    if (stage !== "import" && stage !== "switch") for (const { seed } of failing) failed.add(seed);
    compared[stage] = working;

    const parts = ({ errors, plans, ...rest }, other) => ({ ...rest, plans: plansBeside(plans, other.plans) });
    const values = unlike(parts(theirs, ours), parts(ours, theirs)).flatMap(({ path, ...pair }) => {
      const where = joined(path);
      const configuration = working.find(({ seed }) => seed === seedIn(where));
      if (seedIn(where) && !configuration) return [];
      // Both plan to change the argument. Its values are compared in the state.
      if (path[0] === "plans" && pair.theirs && pair.ours) return [];
      // A plan does not read a data source that waits for a change, and that change is a difference of its own.
      if (path.length === 2 && path[1].startsWith("data.") && stage !== "create") return [];
      const blocks = (stage === "edit" ? configuration?.edit : configuration?.blocks) ?? {};
      return { stage, subject: subjectOf(path), where, ...pair, configuration, body: bodyAt(blocks, path) };
    });
    const errors = failing
      .filter(({ seed }) => process.env.BOTH || !(theirs.errors[seed] && ours.errors[seed]))
      .map((configuration) => ({
        ...{ stage, subject: "error", where: "error", configuration, body: {} },
        ...{ theirs: theirs.errors[configuration.seed], ours: ours.errors[configuration.seed] },
      }));
    return [...errors, ...values];
  });
  return { differences, compared };
}

/** On the server, only a VM is traced back to its resource. */
function bodyAt(blocks, [part, first]) {
  const bodies = Object.entries(bodiesOf(blocks));
  const start = part === "states" || part === "plans" ? first : "vsphere_virtual_machine.";
  return bodies.find(([address]) => address === start || (start.endsWith(".") && address.startsWith(start)))?.[1] ?? {};
}
