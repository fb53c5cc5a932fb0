// Takes one argument through its values on one VM, and judges every step by the server.
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { sandbox } from "./inventory.ts";
import { derivedValues } from "./schema.ts";
import { plansRestart, Subject } from "./subject.ts";

/** As a sample's `cleared`: leaving the argument out changes nothing. */
export const STAYS = Symbol("stays");

/** What an edit may do, by the argument's cost. An edit that leaves nothing to change is `kept` at any cost. */
const OUTCOMES = {
  "in-place": ["live"],
  restart: ["restarted"],
  "may restart": ["live", "restarted"],
  replace: ["replaced"],
  "new image": ["replaced"],
  "may replace": ["kept", "replaced"],
  recorded: ["kept"],
  refused: ["refused"],
  "may refuse": ["live", "restarted", "refused"],
  // The trial sets on_customize_change = "recustomize", and only plans under the other policies.
  "by policy": ["restarted"],
};

/** vSphere leaves out what is empty, zero or off. */
const plain = (value) => (!value || (typeof value === "object" && Object.keys(value).length === 0) ? undefined : value);
const same = (a, b) => isDeepStrictEqual(plain(a), plain(b));

/** The VM is made with the first value. Null leaves the argument out. */
function valuesOf({ field, cost }, sample) {
  if (sample.steps) return sample.steps;
  const [first, second] = sample.values ?? derivedValues(field) ?? [];
  if (first === undefined) throw new Error("The schema suggests no value, so the sample needs `values`.");
  if (second === undefined) return [first, null, first];
  if (field.mode === "required" || sample.steers) return [first, second];
  if (same(second, field.default) && !staysWhenLeftOut(field)) return [first, null, first];
  // Setting an argument of an existing VM is a step of its own where it adds something, or may cost more than a change.
  const adds = cost !== "by policy" && field.default === undefined && !staysWhenLeftOut(field);
  return adds || cost.startsWith("may") ? [first, null, second, first] : [first, second, null];
}

const staysWhenLeftOut = (field) =>
  field.inherited || field.mode === "inherited" || (field.mode === "setting" && !field.writeOnly);

/** Puts `members` beside the argument, in the last element of each block on its path. */
function withMembers(config, [block, ...rest], members) {
  if (rest.length === 0) return { ...config, ...members };
  const elements = config[block] ?? [{}];
  return { ...config, [block]: elements.with(-1, withMembers(elements.at(-1), rest, members)) };
}

function configOf({ path, field, cost }, sample, value, version) {
  const names = path.split(".");
  const name = names.at(-1);
  const versioned = field.writeOnly && { [`${name}_version`]: version };
  const members =
    value === null ? { [name]: null, ...sample.instead } : { [name]: value, ...versioned, ...sample.beside };
  const policy = cost === "by policy" && { on_customize_change: "recustomize" };
  return withMembers({ ...policy, ...sample.with }, names, members);
}

/** What the server should show for a value. */
function wantedOf(field, sample, value, before) {
  const { shows = (it) => it } = sample;
  if (value !== null) return shows(value);
  if ("cleared" in sample) return sample.cleared === STAYS ? before : sample.cleared;
  if (field.default !== undefined) return shows(field.default);
  return staysWhenLeftOut(field) ? before : undefined;
}

async function observe(subject, { at }) {
  const vm = await subject.look();
  const shown = typeof at === "string" ? at.split(".").reduce((it, key) => it?.[key], vm) : await at?.(vm);
  return { ...vm, shown };
}

/** Names what happened, and requires the plan to have said the same. */
function outcomeOf(result, before, after, sample) {
  if (result.refused) return "refused";
  expect(result.action === "replace", "the plan replaces the VM").toBe(after.moid !== before.moid);
  if (result.action === "replace") return "replaced";
  const power = after.power.slice(before.power.length);
  if (plansRestart(result)) expect(power, "the planned restart").toEqual(["shutdown", "powerOn"]);
  else if (!sample.switchesPower) expect(power, "power operations that no plan announced").toEqual([]);
  return plansRestart(result) ? "restarted" : same(before.shown, after.shown) ? "kept" : "live";
}

async function expectSettled(subject, config) {
  const { action, changes, errors } = await subject.plan(config);
  expect({ action, changes, errors }, "the next plan").toEqual({ action: "no-op", errors: [] });
}

async function expectImportable(subject, config) {
  const { errors, warnings } = await subject.planImport(config);
  const harm = [...errors, ...warnings.filter((text) => /will (restart|be replaced)/.test(text))];
  expect(harm, "the plan of an import").toEqual([]);
}

async function expectPolicies(subject, { field }, config) {
  const under = (on_customize_change) => subject.plan({ ...config, on_customize_change });
  const recorded = await under("warn");
  expect([recorded.action, plansRestart(recorded)], 'the plan under "warn"').toEqual(["update", false]);
  const strict = await under("refuse");
  expect([strict.action ?? "update", plansRestart(strict)], 'the plan under "refuse"').toEqual(["update", false]);
  // Rotating a secret never replaces a VM.
  expect((await under("replace")).action, 'the plan under "replace"').toBe(field.writeOnly ? "update" : "replace");
}

export async function tryArgument(argument, sample) {
  const { field, cost } = argument;
  const subject = new Subject();
  await sandbox.takePrivilegeRecord();
  const [first, ...later] = valuesOf(argument, sample);
  const outcomes = [];
  let stored = { value: first, version: 1 };
  let seen;

  await step(`Made with ${JSON.stringify(first)}`, async () => {
    const config = configOf(argument, sample, first, 1);
    expect((await subject.apply(config)).errors).toEqual([]);
    seen = await observe(subject, sample);
    if (sample.at) expect(plain(seen.shown), "on the server").toEqual(plain(wantedOf(field, sample, first)));
    await expectSettled(subject, config);
    if (!sample.resentAfterImport) await expectImportable(subject, config);
  });

  for (const [index, value] of later.entries()) {
    await step(`From ${JSON.stringify(stored.value)} to ${JSON.stringify(value)}`, async () => {
      const before = seen;
      const config = configOf(argument, sample, value, stored.version + 1);
      const wanted = sample.at && wantedOf(field, sample, value, before.shown);
      const isEdit = !same(wanted, before.shown);
      if (field.writeOnly && value !== null && stored.value !== null) {
        const unversioned = await subject.plan(configOf(argument, sample, value, stored.version));
        expect(unversioned.action, "the plan with the old version").toBe("no-op");
      }
      if (cost === "by policy" && index === 0) await expectPolicies(subject, argument, config);

      const result = await subject.apply(config);
      seen = await observe(subject, sample);
      const outcome = outcomeOf(result, before, seen, sample);
      const allowed = isEdit ? OUTCOMES[cost] : sample.at ? ["kept"] : [...OUTCOMES[cost], "kept"];
      if (!allowed.includes("refused") || !result.refused) expect(result.errors).toEqual([]);
      const isApplied = !result.refused && !(OUTCOMES[cost].includes("kept") && outcome === "kept");
      expect(plain(seen.shown), "on the server").toEqual(plain(isApplied ? wanted : before.shown));
      expect(allowed, `what the cost "${cost}" allows`).toContain(outcome);
      outcomes.push(outcome);
      if (result.refused) return;
      stored = { value, version: stored.version + 1 };
      if (result.action !== "no-op") await expectSettled(subject, config);
      if (index === later.length - 1 && !sample.resentAfterImport) await expectImportable(subject, config);
    });
  }
  if (sample.does) expect(outcomes.join(" "), "what each edit did").toBe(sample.does);
  await subject.audit();
}

async function step(title, work) {
  try {
    await work();
  } catch (error) {
    error.message = `${title}: ${error.message}`;
    throw error;
  }
}
