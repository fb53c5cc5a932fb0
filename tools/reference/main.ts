/** Writes docs/reference. With --check it writes nothing, and fails if a page is stale. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ID } from "../../src/engine/resource.ts";
import { createServer, domains } from "../../src/provider.ts";
import type { Fields } from "../../src/schema/fields.ts";
import { examplesOf, type Kind, PROVIDER_EXAMPLE, referencesOf } from "./examples.ts";
import { indexPage, pagePath, providerPage, type Subject, typePage } from "./pages.ts";
import { testedAgainst } from "./tested-against.ts";

const REFERENCE = fileURLToPath(new URL("../../docs/reference", import.meta.url));
const EXAMPLES = examplesOf("resources", "data-sources", "lists", "actions");

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
const problems: string[] = [];

function contentOf(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

function subjectsOf(
  kind: Kind,
  definitions: {
    type: string;
    doc: string;
    fields: Fields;
    import?: { syntax: string };
    identity?: readonly string[];
  }[],
): Subject[] {
  const sorted = definitions.toSorted((a, b) => (a.type < b.type ? -1 : 1));
  return sorted.map((definition) => {
    const { type, fields, import: importing } = definition;
    const own = EXAMPLES.filter((it) => it.kind === kind && it.type === type);
    const examples = own.map((it) => ({ text: it.text, references: referencesOf(it, EXAMPLES) }));
    const witness = testedAgainst(kind, type);
    if (examples.length === 0) problems.push(`examples/${kind} has no example of ${type}.`);
    const hasId = kind === "resources" || kind === "data-sources";
    const all: Fields = !hasId ? fields : { ...fields, id: fields.id ?? { ...ID, mode: "computed" } };
    return { ...definition, kind, fields: all, examples, witness, importSyntax: importing?.syntax };
  });
}

const subjects = [
  ...subjectsOf(
    "resources",
    domains.flatMap((domain) => domain.resources),
  ),
  ...subjectsOf(
    "data-sources",
    domains.flatMap((domain) => domain.dataSources),
  ),
  ...subjectsOf(
    "lists",
    domains.flatMap((domain) => domain.lists ?? []),
  ),
  ...subjectsOf(
    "actions",
    domains.flatMap((domain) => domain.actions ?? []),
  ),
];
const pages = new Map(subjects.map((subject) => [pagePath(subject), typePage(subject)]));
pages.set("provider.md", providerPage(createServer(() => {}).provider, PROVIDER_EXAMPLE));
pages.set("README.md", indexPage(subjects));

const present = existsSync(REFERENCE) ? readdirSync(REFERENCE, { recursive: true, encoding: "utf8" }) : [];
for (const name of new Set([...pages.keys(), ...present.filter((file) => file.endsWith(".md"))])) {
  const [path, wanted] = [join(REFERENCE, name), pages.get(name)];
  if (contentOf(path) === wanted) continue;
  if (check) problems.push(`docs/reference/${name} is stale. Run: npm run docs`);
  else if (wanted === undefined) rmSync(path);
  else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, wanted);
  }
}

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
