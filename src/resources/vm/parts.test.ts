import { expect, test } from "vitest";
import incumbent from "../../cli/uninstall/incumbent-names.json" with { type: "json" };
import { parts } from "./fields.ts";

const fields = parts.flatMap((part) => Object.entries(part.fields));
const namesWhere = (applies) => fields.filter(applies).map(([name]) => name);

test("no two parts have an argument of one name", () => {
  expect(namesWhere(([name], index) => fields.findIndex(([other]) => other === name) < index)).toEqual([]);
});

test("a block with an argument that restarts the VM says so itself, since only that is acted on", () => {
  const restarts = (field) => /restart/.test(field.change) || Object.values(field.fields ?? {}).some(restarts);
  expect(namesWhere(([, field]) => restarts(field) && !/restart|refuse/.test(field.change))).toEqual([]);
});

test("a setting that the incumbent lacks has no default, which an upgrade would force on existing VMs", () => {
  const theirs = incumbent.vsphere_virtual_machine.split(" ");
  expect(namesWhere(([name, field]) => field.api && field.mode !== "inherited" && !theirs.includes(name))).toEqual([]);
});
