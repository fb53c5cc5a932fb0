// The fastest provider there can be: our schema and plugin layer, answering at once from state. It measures what the
// CLI itself costs, and is never shipped.
import { readFileSync } from "node:fs";
import type { Log, ProviderServer } from "../../src/engine/server.ts";
import { createServer as createHoldfast } from "../../src/provider.ts";
import type { ObjectValue } from "../../src/schema/value.ts";
import type { StateFile } from "./estate.ts";

let stored: StateFile | undefined;

function storedLookup(type: string, name: unknown): ObjectValue | null {
  stored ??= JSON.parse(readFileSync("terraform.tfstate", "utf8")) as StateFile;
  const instances = stored.resources.flatMap((it) => (it.mode === "data" && it.type === type ? it.instances : []));
  return instances.find(({ attributes }) => attributes.name === name)?.attributes ?? null;
}

export function createServer(log: Log): ProviderServer {
  const fine = async (): Promise<{ diagnostics: [] }> => ({ diagnostics: [] });
  const instant: Partial<ProviderServer> = {
    configure: fine,
    validateResource: fine,
    validateDataSource: fine,
    upgrade: async (_type, _version, json) => ({ diagnostics: [], state: JSON.parse(json) }),
    refresh: async (_type, instance) => ({ diagnostics: [], ...instance }),
    plan: async (_type, { prior, private: notes }) => ({
      diagnostics: [],
      state: prior,
      private: notes,
      requiresReplace: [],
      keepsOmittedBlocks: false,
    }),
    readDataSource: async (type, { name }) => ({ diagnostics: [], state: storedLookup(type, name) }),
  };
  return Object.assign(createHoldfast(log), instant);
}
