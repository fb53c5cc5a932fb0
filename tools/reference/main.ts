/** Writes the reference into docs, as the registries lay it out. With --check it writes nothing, and fails if a page is stale. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ID } from "../../src/engine/resource.ts";
import { createServer, domains } from "../../src/provider.ts";
import type { Fields } from "../../src/schema/fields.ts";
import { examplesOf, KINDS, type Kind, PROVIDER_EXAMPLE, referencesOf } from "./examples.ts";
import { folderOf, indexPage, pagePath, providerPage, type Subject, typePage } from "./pages.ts";
import { testedAgainst } from "./tested-against.ts";

const DOCS = fileURLToPath(new URL("../../docs", import.meta.url));
const EXAMPLES = examplesOf("resources", "data-sources", "lists", "actions");

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
const problems: string[] = [];

function contentOf(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

function subjectsOf(
  kind: Kind,
  subcategory: string,
  definitions: readonly {
    type: string;
    doc: string;
    fields: Fields;
    import?: { syntax: string };
    identity?: readonly string[];
  }[],
): Subject[] {
  return definitions.map((definition) => {
    const { type, fields, import: importing } = definition;
    const own = EXAMPLES.filter((it) => it.kind === kind && it.type === type);
    const examples = own.map((it) => ({ text: it.text, references: referencesOf(it, EXAMPLES) }));
    const witness = testedAgainst(kind, type);
    if (examples.length === 0) problems.push(`examples/${kind} has no example of ${type}.`);
    const hasId = kind === "resources" || kind === "data-sources";
    const all: Fields = !hasId ? fields : { ...fields, id: fields.id ?? { ...ID, mode: "computed" } };
    return { ...definition, kind, subcategory, fields: all, examples, witness, importSyntax: importing?.syntax };
  });
}

const subjects = domains.flatMap(({ title, resources, dataSources, lists = [], actions = [] }) => [
  ...subjectsOf("resources", title, resources),
  ...subjectsOf("data-sources", title, dataSources),
  ...subjectsOf("lists", title, lists),
  ...subjectsOf("actions", title, actions),
]);
subjects.sort((a, b) => (a.type < b.type ? -1 : Number(a.type > b.type)));
const pages = new Map(subjects.map((subject) => [pagePath(subject), typePage(subject)]));
pages.set("index.md", providerPage(createServer(() => {}).provider, PROVIDER_EXAMPLE));
pages.set("reference.md", indexPage(subjects));

const present = Object.keys(KINDS)
  .map(folderOf)
  .flatMap((folder) =>
    existsSync(join(DOCS, folder)) ? readdirSync(join(DOCS, folder)).map((name) => `${folder}/${name}`) : [],
  );
for (const name of new Set([...pages.keys(), ...present])) {
  const [path, wanted] = [join(DOCS, name), pages.get(name)];
  if (contentOf(path) === wanted) continue;
  if (check) problems.push(`docs/${name} is stale. Run: npm run docs`);
  else if (wanted === undefined) rmSync(path);
  else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, wanted);
  }
}

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
