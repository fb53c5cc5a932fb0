import { expect, test } from "vitest";
import { block, int, objects, oneOf, string } from "../src/schema/attributes.ts";
import { typePage } from "./reference-pages.ts";

const subject = {
  kind: "resources",
  type: "vsphere_thing",
  doc: "A thing.",
  example: "# example\n",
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
