import { beforeAll, describe, expect, test } from "vitest";
import { isOwnType, ownArguments } from "../../src/cli/uninstall/additions.ts";
import incumbentNames from "../../src/cli/uninstall/incumbent-names.json" with { type: "json" };
import { createServer } from "../../src/provider.ts";
import { incumbentSchema } from "../support/incumbent.ts";
import { workspace } from "../support/terraform.ts";

const server = createServer(() => {});
let ours = {};

beforeAll(async () => {
  const tf = await workspace(undefined, { prelude: false });
  const { code, stdout, output } = await tf.run("providers", "schema", "-json");
  expect(code, output).toBe(0);
  ours = JSON.parse(stdout).provider_schemas["registry.terraform.io/vmware/vsphere"];
});

/** Every attribute and block, by dotted path. */
function flatten({ attributes = {}, block_types: blocks = {} }, prefix = "") {
  return new Map([
    ...Object.entries(attributes).map(([name, attribute]) => [prefix + name, attribute]),
    ...Object.entries(blocks).flatMap(([name, { block, ...nesting }]) => [
      [prefix + name, nesting],
      ...flatten(block, `${prefix}${name}.`),
    ]),
  ]);
}

const isRequired = (field) => Boolean(field?.required || field?.min_items);
const isArgument = (field) => Boolean(field.required || field.optional || field.nesting_mode);
const shapeOf = (field) => JSON.stringify(field.type ?? `${field.nesting_mode} of blocks`);

/** The objects of an output may gain attributes, as no expression breaks on that. */
function narrowed(field, old) {
  const [kind, element] = field.type ?? [];
  const known = old.type?.[1]?.[1];
  if (isArgument(field) || element?.[0] !== "object" || typeof known !== "object") return field;
  return { type: [kind, ["object", Object.fromEntries(Object.keys(known).map((name) => [name, element[1][name]]))]] };
}

/** The ways in which a configuration or state that suits the incumbent would not suit us. */
function incompatibilities(theirs, mine) {
  const [before, after] = [flatten(theirs.block), flatten(mine.block)];
  const found = theirs.version === mine.version ? [] : [`version is ${mine.version}, not ${theirs.version}`];
  for (const [path, old] of before) {
    const field = after.get(path);
    if (!field) found.push(`${path} is missing`);
    else if (shapeOf(narrowed(field, old)) !== shapeOf(old))
      found.push(`${path} is ${shapeOf(field)}, not ${shapeOf(old)}`);
    // The incumbent's SDK declares every id optional, and refuses it in a configuration all the same.
    else if (isArgument(old) && !isArgument(field) && path !== "id") found.push(`${path} can no longer be set`);
    else if (old.sensitive && !field.sensitive) found.push(`${path} is no longer sensitive`);
    else if ((field.max_items ?? Infinity) < (old.max_items ?? Infinity)) found.push(`${path} allows fewer blocks`);
  }
  for (const [path, field] of after) {
    const inNewBlock = path.includes(".") && !before.has(path.slice(0, path.lastIndexOf(".")));
    if (isRequired(field) && !isRequired(before.get(path)) && !inNewBlock) found.push(`${path} is newly required`);
  }
  return found;
}

describe("nothing of the incumbent's is missing, retyped or newly required", () => {
  test("provider", () => expect(incompatibilities(incumbentSchema.provider, ours.provider)).toEqual([]));

  for (const [kind, served] of [
    ["resource_schemas", server.resources],
    ["data_source_schemas", server.dataSources],
  ]) {
    for (const type of [...served.keys()].filter((name) => name in incumbentSchema[kind])) {
      test(`${kind}: ${type}`, () =>
        expect(incompatibilities(incumbentSchema[kind][type], ours[kind][type])).toEqual([]));
    }
  }
});

/** Every attribute and block of each type, by the keys that `holdfast uninstall` uses. */
function byKey({ provider, resource_schemas, data_source_schemas }) {
  const dataSources = Object.entries(data_source_schemas).map(([type, schema]) => [`data.${type}`, schema]);
  const all = [["provider", provider], ...Object.entries(resource_schemas), ...dataSources];
  return new Map(all.map(([key, { block }]) => [key, flatten(block)]));
}

test("`holdfast uninstall` has the incumbent's names", () => {
  const names = [...byKey(incumbentSchema)].map(([key, fields]) => [key, [...fields.keys()].sort().join(" ")]);
  expect(incumbentNames).toEqual(Object.fromEntries(names));
});

test("`holdfast uninstall` knows every type and argument that the incumbent lacks", () => {
  const theirs = byKey(incumbentSchema);
  for (const [key, fields] of byKey(ours)) {
    expect(isOwnType(key), key).toBe(!theirs.has(key));
    if (!theirs.has(key)) continue;
    const added = [...fields].flatMap(([path, field]) => (isArgument(field) && !theirs.get(key).has(path) ? path : []));
    expect(ownArguments(key), key).toEqual(added.sort());
  }
});

test("a data source gets what is added to its resource only as an output", () => {
  const added = [...server.dataSources.keys()].flatMap((type) =>
    ownArguments(`data.${type}`).map((path) => `${type}.${path}`),
  );
  expect(added.filter((path) => !/_wo(_version)?$/.test(path))).toEqual([]);
});
