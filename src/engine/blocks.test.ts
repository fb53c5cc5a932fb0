import { expect, test } from "vitest";
import { block, bool, int, string } from "../schema/attributes.ts";
import { Report } from "../schema/diagnostics.ts";
import { write } from "./apply.ts";
import { planFields, replacementPaths } from "./plan.ts";
import { keepsOmittedBlocks } from "./plan-check.ts";
import { resourceOf } from "./resource.ts";

const doc = "";

async function create(fields, values, found) {
  const resource = resourceOf({ fields, create: async () => "1", read: async () => found });
  const config = { id: null, ...values };
  const report = new Report();
  const change = { config, prior: null, planned: planFields(resource.fields, config), subject: "box" };
  const { state } = await write(resource, change, { notes: {}, report, signal: new AbortController().signal });
  expect(report.diagnostics).toEqual([]);
  return state;
}

test("a zero that the server chose at creation is stored as zero", async () => {
  const fields = { vlan: int({ doc, inherited: true }), blocked: bool({ doc, inherited: true }) };
  const found = { vlan: 0, blocked: false };
  expect(await create(fields, { vlan: null, blocked: null }, found)).toEqual({ id: "1", ...found });
});

test("a set's element is recognised though the server fills in one argument and hides another", async () => {
  const user = { name: string({ doc }), password: string({ doc }), home: string({ doc, inherited: true }) };
  const fields = { user: block({ doc, nesting: "set", fields: user }) };
  const config = { user: [{ name: "a", password: "p", home: null }] };
  const state = await create(fields, config, { user: [{ name: "a", home: "/a" }] });
  expect(state.user).toEqual([{ name: "a", password: "p", home: "/a" }]);
});

test("a kept block is noticed inside another block", () => {
  const inner = block({ doc, inherited: true, fields: { name: string({ doc }) } });
  const fields = { outer: block({ doc, fields: { inner } }) };
  const config = { outer: [{ inner: [] }] };
  expect(keepsOmittedBlocks(fields, config, planFields(fields, config))).toBe(true);
  expect(keepsOmittedBlocks(fields, config, config)).toBe(false);
});

const partFields = { label: string({ doc }), zone: string({ doc, change: "replace" }) };
const parts = (...pairs) => ({ part: pairs.map(([label, zone]) => ({ label, zone })) });

test("in a set, only a replacing argument replaces", () => {
  const fields = { part: block({ doc, nesting: "set", fields: partFields }) };
  expect(replacementPaths(fields, parts(["b", "north"]), parts(["a", "north"]))).toEqual([]);
  expect(replacementPaths(fields, parts(["a", "south"]), parts(["a", "north"]))).toEqual([["part"]]);
});

test("paired blocks replace by identity, not by position", () => {
  const pair = (configured, stored) => configured.map(({ label }) => stored.findIndex((it) => it.label === label));
  const fields = { part: block({ doc, fields: partFields, pair }) };
  const prior = parts(["a", "north"], ["b", "south"]);
  expect(replacementPaths(fields, parts(["b", "south"], ["a", "north"]), prior)).toEqual([]);
  expect(replacementPaths(fields, parts(["b", "north"]), prior)).toEqual([["part"]]);
});
