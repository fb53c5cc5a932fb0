// No argument is accepted and ignored: each is mapped to the API, or its resource's code reads it.
// This judges the sources by name, so it cannot tell two arguments of one resource apart if they share a name.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createServer } from "./provider.ts";
import { block, bool, string } from "./schema/attributes.ts";

const ROOT = join(import.meta.dirname, "resources");
const SOURCES = new Map(
  readdirSync(ROOT, { recursive: true, encoding: "utf8" })
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .map((file) => [join(ROOT, file), readFileSync(join(ROOT, file), "utf8")]),
);

/** Blocks that are sent whole, without naming what is in them. */
const SENT_WHOLE = [
  "vsphere_supervisor.management_network",
  "vsphere_supervisor.pod_cidr",
  "vsphere_supervisor.ingress_cidr",
  "vsphere_supervisor.egress_cidr",
  "vsphere_supervisor_v2.control_plane",
  "vsphere_supervisor_v2.workloads",
];

/** The files that name the type, and what they import for more than its types. */
function codeOf(type) {
  const files = new Set([...SOURCES.keys()].filter((file) => SOURCES.get(file).includes(`"${type}"`)));
  for (const file of files) {
    for (const [, path] of SOURCES.get(file).matchAll(/^(?:import|export) (?!type )[^;]*?from "(\.[^"]+)"/gm)) {
      if (SOURCES.has(join(file, "..", path))) files.add(join(file, "..", path));
    }
  }
  return [...files].map((file) => SOURCES.get(file)).join("\n");
}

/** Tests whether code reads a name: as a property, by destructuring, or as a key that is quoted or composed. */
function readerOf(source) {
  const code = source
    .replace(/\/\*.*?\*\/|^\s*\/\/[^\n]*/gms, "")
    .replace(/\b(conflicts|needs): \[[^\]]*\]/g, "")
    .replace(/"(?:[^"\\\n]|\\.)*"/g, (text) => (/^"\w+"$/.test(text) ? text : '""'));
  const reads = /(?<!\.)\.(\w+)|"(\w+)"|(?<=[{,]\s*)(\w+)(?=\s*(?:[,}]|= |: (?:\w+\s*[,}]|\[)))/g;
  const names = new Set([...code.matchAll(reads)].map(([, ...found]) => found.find(Boolean)));
  const suffixes = [...code.matchAll(/`\$\{\w+\}(_\w+)`/g)].map(([, suffix]) => suffix);
  return (name) => names.has(name) || suffixes.some((suffix) => name.endsWith(suffix));
}

function unread(fields, isRead, parent) {
  return Object.entries(fields).flatMap(([name, field]) => {
    const path = `${parent}.${name}`;
    // The engine hands a write-only twin's value over under the plain name.
    const isTwin = fields[name.replace(/_wo(_version)?$/, "")]?.twinned && !field.twinned;
    if (name === "id" || field.mode === "computed" || field.api || isTwin || SENT_WHOLE.includes(path)) return [];
    if (!isRead(name)) return [path];
    return field.kind === "block" ? unread(field.fields, isRead, path) : [];
  });
}

const { resources } = createServer(() => {});

test("every argument of every resource is mapped or read", () => {
  expect(resources.size).toBeGreaterThan(40);
  expect([...resources].flatMap(([type, { fields }]) => unread(fields, readerOf(codeOf(type)), type))).toEqual([]);
});

test("an argument that is only declared, documented or reported is found", () => {
  const fields = {
    size: string({ doc: "" }),
    colour: string({ doc: "" }),
    lid: block({ doc: "", fields: { hinged: bool({ doc: "" }) } }),
  };
  const code = `
    // it.colour is not sent
    const fields = { size: string({ doc: "Not .colour", conflicts: ["colour"] }), colour: string({ doc: "" }) };
    const read = (live) => ({ colour: live.tint, lid: [{ hinged: live.isHinged }] });
    const create = ({ lid }, it) => send(it.size, lid.length);`;
  expect(unread(fields, readerOf(code), "box")).toEqual(["box.colour", "box.lid.hinged"]);
});

test("a real argument is found once its use is taken away", () => {
  const type = "vsphere_virtual_disk";
  const code = codeOf(type).replace(/\b\w+\.adapter_type\b|"adapter_type"/g, "undefined");
  expect(unread(resources.get(type).fields, readerOf(code), type)).toEqual([`${type}.adapter_type`]);
});
