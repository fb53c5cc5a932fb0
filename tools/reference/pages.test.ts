import { expect, test } from "vitest";
import { domains } from "../../src/provider.ts";
import { block, int, objects, oneOf, string } from "../../src/schema/attributes.ts";
import { type Subject, typePage } from "./pages.ts";

const subject: Subject = {
  kind: "resources",
  type: "vsphere_thing",
  doc: "A thing.",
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
