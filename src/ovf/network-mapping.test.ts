import fc from "fast-check";
import { expect, it } from "vitest";
import { mapNetworks } from "./index.ts";

const card = (network, ovfMapping) => ({ network, ovfMapping });

it.each([
  ["a wrong key for the only network", "A", { Z: "x" }, [], { A: "x" }, 1, 0],
  ["an interface over the map", "A", { A: "x" }, [card("y")], { A: "y" }, 0, 0],
  ["an interface over a wrong key", "A", { Z: "x" }, [card("y")], { A: "y" }, 1, 0],
  ["more interfaces than networks", "A", {}, [card("x"), card("y")], { A: "x" }, 0, 0],
  ["an invented ovf_mapping", "A", {}, [card("x", "eth0")], { A: "x" }, 1, 0],
  ["ovf_mapping before position", "AB", {}, [card("x"), card("y", "A")], { A: "y", B: "x" }, 0, 0],
  ["fewer interfaces than networks", "ABC", { B: "z" }, [card("x")], { A: "x", B: "z", C: "x" }, 0, 0],
  ["a spare key", "A", { A: "x", Z: "y" }, [], { A: "x" }, 1, 0],
  ["a partial map", "AB", { B: "x" }, [], { A: "x", B: "x" }, 1, 0],
  ["wrong keys that disagree", "AB", { Y: "x", Z: "y" }, [], {}, 0, 2],
  ["nothing at all", "A", {}, [], {}, 1, 0],
])("maps %s", (_, names, map, interfaces, expected, warnings, errors) => {
  const result = mapNetworks({ networks: [...names], map, interfaces });
  expect(Object.fromEntries(result.mapping)).toEqual(expected);
  expect([result.warnings.length, result.errors.length]).toEqual([warnings, errors]);
});

it("names the real networks", () => {
  expect(mapNetworks({ networks: ["Network 1"], map: { "VM Network": "x" }, interfaces: [] }).warnings).toEqual([
    { mapKey: "VM Network", message: expect.stringContaining('Its networks are: "Network 1"') },
  ]);
});

it("maps every real network and no other, or reports an error", () => {
  const name = fc.constantFrom(..."ABCDE");
  const request = fc.record({
    networks: fc.uniqueArray(name),
    map: fc.dictionary(name, fc.nat(2)),
    interfaces: fc.array(fc.record({ network: fc.nat(2), ovfMapping: fc.option(name, { nil: undefined }) }), {
      maxLength: 3,
    }),
  });
  const complete = (given) => {
    const { mapping, errors } = mapNetworks(given);
    fc.pre(errors.length === 0 && given.interfaces.length + Object.keys(given.map).length > 0);
    expect([...mapping.keys()].sort()).toEqual([...given.networks].sort());
  };
  fc.assert(fc.property(request, complete), { seed: 5, numRuns: 300 });
});
