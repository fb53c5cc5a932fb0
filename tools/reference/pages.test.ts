import { expect, test } from "vitest";
import { domains } from "../../src/provider.ts";
import { block, int, objects, oneOf, string } from "../../src/schema/attributes.ts";
import { type Subject, typePage } from "./pages.ts";

const subject: Subject = {
  kind: "resources",
  type: "vsphere_thing",
  doc: "A thing.",
  subcategory: "Things",
  examples: [{ text: "# example\n", references: [] }],
  witness: "vcsim",
  importSyntax: '{"name":"a"}',
  fields: {
    mode: oneOf(["a", "b"], { doc: "Either a|b.", default: "a", change: "restart" }),
    source: block({
      doc: "Its source.",
      max: 1,
      change: "replace",
      fields: {
        size: int({ doc: "GiB.", required: true, min: 0, max: 64 }),
        uuid: string({ doc: "Its UUID.", computed: true }),
      },
    }),
    cards: objects("list", { doc: "Its cards.", fields: { mac: string({ doc: "The MAC." }) } }),
  },
};

test("a page states each argument's default, choices and cost, and each output", () => {
  expect(typePage(subject).split("\n")).toEqual(
    expect.arrayContaining([
      '| `mode` | string | `"a"` | restarts | Either a\\|b. One of `"a"`, `"b"`. |',
      "| [`source`](#source) | block |  | replaces | Its source. |",
      "| `size` | number | **required** | replaces | GiB. From 0 to 64. |",
      "| `source[*].uuid` | string | Its UUID. |",
      "| `cards[*].mac` | string | The MAC. |",
      '  id = jsonencode({ name = "a" })',
    ]),
  );
});

test("a page states the release and the privileges that the resource and each argument need", () => {
  const fields = {
    timer: block({ doc: "A timer.", requires: "VirtualWDT", privileges: ["A.Add"], fields: subject.fields }),
    notes: string({ doc: "Notes.", requires: "ToolsConfigInfo.syncTimeWithHostAllowed" }),
    pod: string({ doc: "A pod.", requires: "vCenter" }),
  };
  const page = typePage({ ...subject, fields, privileges: ["A.B.Create", "C.Use", "A.B.Delete"] });
  expect(page).toContain("\nPrivileges: `A.B.{Create, Delete}`, `C.Use`.\n");
  expect(page).toContain("A timer. Needs vSphere 7.0 or later. Privileges: `A.Add`.");
  expect(page).toContain("Notes. Needs vSphere 7.0.1 or later.");
  expect(page).toContain("A pod. Needs vCenter.");
});

test("a resource that can restart has its arguments grouped by cost", () => {
  const port = block({ doc: "A port.", fields: { mode: subject.fields.mode, label: string({ doc: "A label." }) } });
  const page = typePage({ ...subject, fields: { ...subject.fields, port } });
  expect([...page.matchAll(/^\| \*\*(.*?)\*\*.*? \| (.*) \|$/gm)].map((row) => row.slice(1))).toEqual([
    ["live", "`port`<br>In `port`: `label`"],
    ["restarts", "`mode`<br>In `port`: `mode`"],
    ["replaces", "`source.*`"],
  ]);
  expect(typePage({ ...subject, fields: { source: subject.fields.source } })).not.toContain("What is live");
});

test("a page has the registries' front matter, and its arguments by topic", () => {
  const page = typePage({ ...subject, topics: [{ title: "Origin", fields: { source: subject.fields.source } }] });
  expect(page).toMatch(/^---\npage_title: "vsphere_thing"\nsubcategory: "Things"\ndescription: "A thing."\n---\n/);
  expect(page).toMatch(/## Arguments: Origin\n.*`source`.*## Arguments: Others\n.*`mode`/s);
});

test("a data source's page has no cost of change", () => {
  expect(typePage({ ...subject, kind: "data-sources", importSyntax: undefined })).not.toMatch(/replaces|Import/);
});

const resources = domains.flatMap((domain) => domain.resources);

test("no argument is called live whose description says otherwise", () => {
  const rows = resources.flatMap(({ type, fields }) => typePage({ ...subject, type, fields }).split("\n"));
  const costly = /(change|one|That|block) (restarts|replaces|is refused)|matters only at creation/;
  const steersOthers = /^\| `(on_\w+|extra_config_reboot_required)`/;
  expect(rows.filter((row) => row.includes("| live |") && costly.test(row) && !steersOthers.test(row))).toEqual([]);
});
