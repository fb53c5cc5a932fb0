import type { ProviderServer } from "../engine/server.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import type { Handlers } from "./handlers.ts";
import { packerFor } from "./packing.ts";

type Calls = "validateDataResourceConfig" | "readDataSource";

export function dataSourceCalls(server: ProviderServer): Pick<Handlers, Calls> {
  return {
    async validateDataResourceConfig({ typeName, config }) {
      const { unpack } = packerFor(server.dataSources, typeName);
      const reply = await server.validateDataSource(typeName, unpack(config) ?? {});
      return { diagnostics: diagnosticMessages(reply.diagnostics) };
    },

    async readDataSource({ typeName, config }) {
      const { pack, unpack } = packerFor(server.dataSources, typeName);
      const reply = await server.readDataSource(typeName, unpack(config) ?? {});
      return { state: pack(reply.state), diagnostics: diagnosticMessages(reply.diagnostics) };
    },
  };
}
