// A provider with no vCenter behind it, for testing the plugin layer alone. Its one resource stores what it is
// given, misbehaves as `act` says, and notes what happens to the process in the file that PROBE_EVENTS names.
import { appendFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

const attribute = (type) => ({ kind: "attribute", type, mode: "setting", doc: "" });
const fields = {
  act: attribute("string"),
  text: attribute("string"),
  numbers: attribute(["list", "number"]),
  labels: attribute(["map", "string"]),
  part: { kind: "block", nesting: "set", doc: "", fields: { on: attribute("bool") } },
};

const note = (event) => appendFileSync(process.env.PROBE_EVENTS, `${event} ${process.pid}\n`);
const fine = async () => ({ diagnostics: [] });

export function createServer(log) {
  let configured = false;
  let stop = () => {};
  const stopped = new Promise((resolve) => {
    stop = resolve;
  });
  const acts = {
    async wait() {
      note("waiting");
      await stopped;
    },
    async stray() {
      Promise.reject(new Error("stray rejection"));
      setImmediate(() => {
        throw new Error("stray exception");
      });
      await delay(20);
    },
    throw() {
      throw new Error("thrown in apply");
    },
  };

  return {
    provider: { doc: "", version: 0, fields: {} },
    resources: new Map([["vsphere_probe", { doc: "", version: 0, fields }]]),
    dataSources: new Map(),
    identities: new Map(),
    lists: new Map(),
    actions: new Map(),
    validateProvider: fine,
    async configure() {
      configured = true;
      note("configured");
      return fine();
    },
    async validateResource(_type, { labels }) {
      const refusal = { severity: "error", summary: "Bad label", detail: "", path: ["labels", { key: "bad" }] };
      return { diagnostics: labels?.bad ? [refusal] : [] };
    },
    upgrade: async (_type, _version, json) => ({ diagnostics: [], state: JSON.parse(json) }),
    refresh: async (_type, instance) => ({ diagnostics: [], ...instance }),
    plan: async (_type, request) => ({
      diagnostics: [],
      state: request.config,
      private: request.private,
      requiresReplace: [["text"]],
      keepsOmittedBlocks: false,
    }),
    async apply(_type, request) {
      log("info", "applying\na probe");
      await acts[request.planned?.act]?.();
      return { diagnostics: [], state: request.planned, private: request.private };
    },
    stop() {
      note("stopped");
      stop();
    },
    async close() {
      if (!configured) return;
      await (process.env.PROBE_LOGOUT_HANGS ? new Promise(() => {}) : delay(20));
      note("closed");
    },
  };
}
