import { describe, expect, test } from "vitest";
import { block, int, oneOf, string, stringSet } from "../schema/attributes.ts";
import { ArgumentError } from "../schema/diagnostics.ts";
import { UNKNOWN } from "../schema/value.ts";
import { Engine } from "./engine.ts";

const fields = {
  name: string({ doc: "", required: true, same: (a, b) => a.toLowerCase() === b.toLowerCase() }),
  note: string({ doc: "", conflicts: ["labels"] }),
  labels: stringSet({ doc: "" }),
  size: int({ doc: "", default: 1, min: 1 }),
  zone: oneOf(["north", "south"], { doc: "", inherited: true, change: "replace" }),
  serial: string({ doc: "", computed: true }),
  part: block({
    doc: "",
    inherited: true,
    fields: { label: string({ doc: "", required: true }), uuid: string({ doc: "", computed: true }) },
    pair: (configured, stored) =>
      configured.map(({ label }) => {
        const index = stored.findIndex((part) => part.label === label);
        return index < 0 ? undefined : index;
      }),
  }),
};

const NO_NOTES = new Uint8Array();
const unset = { id: null, name: "box", note: null, labels: null, size: null, zone: null, serial: null, part: [] };
const blank = { ...unset, note: "", labels: [] };
const stored = { ...blank, id: "1", size: 1, zone: "north", serial: "s1" };
const part = (label, uuid = null) => ({ label, uuid });

function fail(message) {
  throw new Error(message);
}

/** A provider of one made-up resource, whose server holds `stored` unless `definition` says otherwise. */
async function serve(definition = {}, settings = { url: "here" }) {
  const box = { type: "box", doc: "", version: 1, fields, read: async () => stored, create: async () => "1" };
  const engine = new Engine(
    {
      doc: "",
      fields: { url: string({ doc: "" }) },
      configure: () => ({}),
      resources: [{ ...box, ...definition }],
      dataSources: [],
    },
    () => {},
  );
  await engine.configure(settings);
  const plan = (config, prior = null) =>
    engine.plan("box", { config: { ...unset, ...config }, prior, private: NO_NOTES });
  const apply = async (config, prior = null) => {
    const { state: planned, private: bytes } = await plan(config, prior);
    return engine.apply("box", { config: { ...unset, ...config }, prior, planned, private: bytes });
  };
  return {
    engine,
    plan,
    apply,
    refresh: (state, bytes = NO_NOTES) => engine.refresh("box", { state, private: bytes }),
  };
}

const said = ({ diagnostics }) => diagnostics.map(({ severity, detail }) => `${severity}: ${detail}`).join("\n");

describe("validation", () => {
  test.each([
    [{ size: 0 }, "size must be at least 1, not 0"],
    [{ size: 1.5 }, "size must be a whole number"],
    [{ zone: "east" }, 'zone must be one of "north", "south", not "east"'],
    [{ name: null }, "name is required"],
    [{ note: "a", labels: ["b"] }, "note cannot be set together with labels"],
    [{ part: [part(null)] }, "part[0].label is required"],
    [{ id: "7" }, "id is chosen by the server"],
  ])("refuses %j", async (config, message) => {
    const { engine } = await serve();
    expect(said(await engine.validateResource("box", { ...unset, ...config }))).toContain(message);
  });

  test("lets unknown and empty values pass", async () => {
    const { engine } = await serve();
    const config = { ...unset, size: UNKNOWN, zone: "", note: "a", labels: [], part: UNKNOWN };
    expect(said(await engine.validateResource("box", config))).toBe("");
  });
});

describe("plans", () => {
  test("a create fills in defaults, and leaves unknown what the server chooses", async () => {
    const { state } = await (await serve()).plan({ name: "BOX" });
    const chosen = { id: UNKNOWN, zone: UNKNOWN, serial: UNKNOWN, part: UNKNOWN };
    expect(state).toEqual({ ...blank, name: "BOX", size: 1, ...chosen });
  });

  test.each([
    ["zero values stand for omitted arguments", {}, { note: "", labels: [] }],
    ["the configuration writes the zero values", { note: "", labels: [] }, { note: "", labels: [] }],
    ["only the spelling differs", { name: "BOX" }, {}],
    ["a set is reordered", { labels: ["b", "a"] }, { labels: ["a", "b"] }],
    ["an inherited argument is empty", { zone: "" }, {}],
  ])("nothing changes when %s", async (_, config, before) => {
    const prior = { ...stored, ...before };
    const reply = await (await serve()).plan(config, prior);
    expect(reply).toMatchObject({ state: prior, requiresReplace: [], keepsOmittedBlocks: false });
  });

  test("removed arguments are cleared, or return to their default", async () => {
    const { state } = await (await serve()).plan({}, { ...stored, note: "old", size: 4 });
    expect(state).toEqual(stored);
  });

  test("a replacing argument that changes replaces", async () => {
    const zone = "south";
    expect((await (await serve()).plan({ zone }, stored)).requiresReplace).toEqual([["zone"]]);
  });

  test("reordered blocks keep their own outputs", async () => {
    const prior = { ...stored, part: [part("a", "ua"), part("b", "ub")] };
    const { state } = await (await serve()).plan({ part: [part("b"), part("c"), part("a")] }, prior);
    expect(state.part).toEqual([part("b", "ub"), part("c", UNKNOWN), part("a", "ua")]);
  });

  test("an unknown list of blocks stays unknown", async () => {
    const reply = await (await serve()).plan({ part: UNKNOWN }, stored);
    expect(reply).toMatchObject({ state: { part: UNKNOWN }, keepsOmittedBlocks: false });
  });

  test("keeping omitted blocks is declared, and the rest of that plan is checked here instead of by core", async () => {
    const prior = { ...stored, part: [part("a", "ua")] };
    expect(await (await serve()).plan({}, prior)).toMatchObject({ state: prior, keepsOmittedBlocks: true });
    const wrong = await serve({ plan: ({ planned }) => Object.assign(planned, { size: 9 }) });
    expect(said(await wrong.plan({ size: 2 }, prior))).toContain("The planned size disagrees with the configuration");
  });
});

describe("writes", () => {
  test("state holds the planned spelling, and the server's value for each unknown", async () => {
    const reply = await (await serve()).apply({ name: "BOX" });
    expect(reply).toMatchObject({ state: { ...stored, name: "BOX" }, diagnostics: [] });
  });

  test("a create that made nothing leaves no state, and points at the argument", async () => {
    const { apply } = await serve({ create: () => Promise.reject(new ArgumentError("zone", "is full")) });
    expect(await apply({})).toMatchObject({ state: null, diagnostics: [{ detail: "zone: is full", path: ["zone"] }] });
  });

  test("a create that fails after a checkpoint keeps the object, with no unknowns", async () => {
    const create = async (_, { checkpoint }) => {
      checkpoint({ id: "1" });
      fail("out of paint");
    };
    const reply = await (await serve({ create, read: async () => fail("unreachable") })).apply({});
    expect(reply.state).toEqual({ ...blank, id: "1", size: 1 });
    expect(said(reply)).toBe("error: out of paint");
  });

  test("a create that cannot be read back is kept, and not tainted", async () => {
    const reply = await (await serve({ read: async () => fail("unreachable") })).apply({});
    expect(reply.state.id).toBe("1");
    expect(said(reply)).toMatch(/^warning: unreachable/);
  });

  test("a write is not given the empty values that only state has", async () => {
    const seen = [];
    const { apply } = await serve({ create: async (it) => String(seen.push(it.labels)) });
    await apply({});
    await apply({ labels: [] });
    expect(seen).toEqual([null, []]);
  });

  test("a value that the server overrides is a warning", async () => {
    const reply = await (await serve({ update: async () => {} })).apply({ size: 3 }, stored);
    expect(reply.state.size).toBe(3);
    expect(said(reply)).toMatch(/^warning: .*size is not as planned: planned 3, found 1/);
  });

  test.each([
    [{ size: 3 }, { ...fields, size: { ...fields.size, vital: true } }],
    [{ name: "crate" }, fields],
    [{ part: [part("a")] }, fields],
  ])("unless it is vital, as %j: that is an error, and state tells the truth", async (config, fields) => {
    const reply = await (await serve({ fields, update: async () => {} })).apply(config, stored);
    expect(reply.state).toEqual(stored);
    expect(said(reply)).toMatch(/^error: The server accepted the change, but/);
  });

  test("a failed delete keeps the state", async () => {
    const { engine } = await serve({ delete: async () => fail("in use") });
    const reply = await engine.apply("box", { config: null, planned: null, prior: stored, private: NO_NOTES });
    expect([reply.state, said(reply)]).toEqual([stored, "error: in use"]);
  });

  test("nothing is begun after an interrupt", async () => {
    const { engine, apply } = await serve({ create: async () => fail("begun") });
    engine.stop();
    expect(said(await apply({}))).toBe("error: The operation was interrupted.");
  });
});

describe("refresh and stored state", () => {
  test("stored spellings stay, and real drift shows", async () => {
    const { refresh } = await serve({ read: async () => ({ name: "box", note: "", size: 5 }) });
    expect((await refresh({ ...stored, name: "BOX" })).state).toEqual({ ...stored, name: "BOX", size: 5 });
  });

  test("a required argument that is stored as null takes the server's empty value", async () => {
    const { refresh } = await serve({ read: async () => ({ name: "" }) });
    expect((await refresh({ ...stored, name: null })).state.name).toBe("");
  });

  test("only an object that is definitely gone is forgotten", async () => {
    expect((await (await serve({ read: async () => undefined })).refresh(stored)).state).toBeNull();
    const reply = await (await serve({ read: async () => fail("forbidden") })).refresh(stored);
    expect([reply.state, said(reply)]).toEqual([stored, "error: forbidden"]);
  });

  test("with an unknown provider configuration the server is not asked", async () => {
    const { refresh } = await serve({ read: async () => fail("asked") }, { url: UNKNOWN });
    expect(await refresh(stored)).toMatchObject({ state: stored, diagnostics: [] });
  });

  test("an import gives unset arguments their empty values", async () => {
    const read = async () => ({ ...stored, note: null, labels: undefined });
    const { engine } = await serve({ read, import: { find: async (id) => id } });
    expect((await engine.import("box", "1")).state).toEqual(stored);
  });

  test.each(["null", "", "not JSON", '{"schema_version":"1"}'])(
    "notes are kept beside private state %j",
    async (text) => {
      const read = async (_, { notes }) => {
        notes.reads = (notes.reads ?? 0) + 1;
        return stored;
      };
      const { refresh } = await serve({ read });
      const second = await refresh(stored, (await refresh(stored, Buffer.from(text))).private);
      expect(JSON.parse(second.private)).toEqual({ schema_version: "1", holdfast: { reads: 2 } });
    },
  );

  test("old state is upgraded and completed, and newer state is refused", async () => {
    const { engine } = await serve({ upgrade: (old) => Object.assign(old, { name: old.title }) });
    const { state } = await engine.upgrade("box", 0, '{"id":"1","title":"box"}');
    expect(state).toEqual({ ...blank, id: "1", size: 1 });
    expect(said(await engine.upgrade("box", 2, "{}"))).toContain("Upgrade Holdfast");
  });
});
