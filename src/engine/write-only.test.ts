import { expect, test } from "vitest";
import { block, string, stringMap } from "../schema/attributes.ts";
import { UNKNOWN } from "../schema/value.ts";
import { withWriteOnly } from "../schema/write-only.ts";
import { Engine } from "./engine.ts";
import { completed } from "./state.ts";

const fields = {
  ...withWriteOnly({ pin: string({ doc: "", required: true }), env: stringMap({ doc: "" }) }, "pin", "env"),
  login: block({ doc: "", fields: withWriteOnly({ word: string({ doc: "", inherited: true }) }, "word") }),
};
const valuesOf = (values) => ({ ...completed(fields, values), id: values.id ?? null });
const PIN = { pin_wo: "hush-pin", pin_wo_version: 1 };

/** A resource whose server reveals every secret that it was given. */
function serve(definition = {}) {
  let held = {};
  const [updates, logged] = [[], []];
  const box = {
    type: "box",
    doc: "",
    fields,
    read: async () => ({ pin: held.pin, env: held.env, login: held.login }),
    async create(it) {
      held = it;
      return "1";
    },
    async update(it, prior, context) {
      held = it;
      updates.push({ it, prior });
      definition.afterUpdate?.(context);
    },
  };
  const engine = new Engine({ doc: "", fields: {}, resources: [box], dataSources: [] }, (_, line) => logged.push(line));
  const plan = (config, prior = null) => engine.plan("box", { config: valuesOf(config), prior, private: Buffer.of() });
  const apply = async (config, prior = null) => {
    const { state: planned } = await plan(config, prior);
    return engine.apply("box", { config: valuesOf(config), prior, planned, private: Buffer.of() });
  };
  const errors = async (config, client) =>
    (await engine.validateResource("box", valuesOf(config), client)).diagnostics.map(({ detail }) => detail).join();
  return { plan, apply, errors, updates, logged };
}

test("a twin stands in for a required argument, needs its version, and excludes the plain value", async () => {
  const { errors } = serve();
  expect(await errors(PIN)).toBe("");
  expect(await errors({ ...PIN, pin_wo: UNKNOWN })).toBe("");
  expect(await errors({})).toContain("pin is required");
  expect(await errors({ pin_wo: "hush-pin" })).toContain("pin_wo_version must be set");
  expect(await errors({ pin: "open", pin_wo_version: 1 })).toContain("pin_wo must be set");
  expect(await errors({ ...PIN, pin: "open" })).toContain("pin is also set in pin_wo");
  expect(await errors({ ...PIN, env: { a: "1" }, env_wo: { a: "2" }, env_wo_version: 1 })).toContain(
    'env["a"] is also',
  );
  expect(await errors(PIN, { writeOnly: false })).toContain("1.11 or later");
});

test("update sees a secret as changed only when it is rotated, added or removed", async () => {
  const { apply, updates } = serve();
  const config = { ...PIN, env: { open: "1" }, env_wo: { a: "hush-a", b: "hush-b" }, env_wo_version: 1 };
  const { state } = await apply({ ...config, login: [{ word_wo: "hush-word", word_wo_version: 1 }] });
  expect(JSON.stringify(state)).not.toContain("hush");
  expect(state).toMatchObject({ env: { open: "1" }, env_wo_keys: ["a", "b"] });

  await apply({ ...config, pin_wo_version: 2, env_wo: { a: "hush-a", c: "hush-c" } }, state);
  const [{ it, prior }] = updates;
  expect([it.pin, prior.pin]).toEqual(["hush-pin", null]);
  const differing = Object.keys({ ...it.env, ...prior.env }).filter((key) => it.env[key] !== prior.env[key]);
  expect(differing.sort()).toEqual(["b", "c"]);
});

test("secrets that ignore_changes has blanked are not taken for removed", async () => {
  const { apply, plan } = serve();
  const { state } = await apply({ ...PIN, env_wo: { a: "hush-a" }, env_wo_version: 1 });
  expect((await plan({ ...PIN, env_wo_version: 1 }, state)).state).toEqual(state);
  expect((await plan(PIN, state)).state.env_wo_keys).toBeNull();
});

test("a write that fails halfway from plain to write-only stores and reports no secret", async () => {
  const { apply, logged } = serve({
    afterUpdate({ log }) {
      log("info", "sent hush-pin");
      throw new Error(`refused ${JSON.stringify('hush"a')} and "7"`);
    },
  });
  const { state } = await apply({ pin: "open", env: { a: "open" }, login: [{ word: "open" }] });
  const login = [{ word_wo: "hush-word", word_wo_version: 1 }];
  const failed = await apply({ ...PIN, env_wo: { a: 'hush"a', b: "7" }, env_wo_version: 1, login }, state);
  expect(failed.diagnostics[0].detail).toBe('refused "(write-only)" and (write-only)');
  expect(JSON.stringify([failed.state, logged])).not.toContain("hush");
  expect(failed.state.pin_wo_version).toBeNull();
});
