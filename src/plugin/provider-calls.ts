import type { ProviderServer } from "../engine/server.ts";
import type { Cli } from "./cli.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import type { Handlers } from "./handlers.ts";
import { packerOf } from "./packing.ts";
import { schemaReply } from "./schemas.ts";

type Calls = "getProviderSchema" | "validateProviderConfig" | "configureProvider" | "stopProvider";

export function providerCalls(server: ProviderServer, cli: Cli): Pick<Handlers, Calls> {
  const { unpack } = packerOf(server.provider);
  return {
    getProviderSchema: async () => schemaReply(server),

    async validateProviderConfig({ config }) {
      const reply = await server.validateProvider(unpack(config) ?? {});
      return { diagnostics: diagnosticMessages(reply.diagnostics) };
    },

    async configureProvider({ config, cliVersion }) {
      cli.version = cliVersion;
      const reply = await server.configure(unpack(config) ?? {});
      return { diagnostics: diagnosticMessages(reply.diagnostics) };
    },

    async stopProvider() {
      server.stop();
      return {};
    },
  };
}
