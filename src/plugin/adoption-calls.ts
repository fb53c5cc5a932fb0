import type { ProviderServer } from "../engine/server.ts";
import { textOf } from "./codec.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import type { Handlers } from "./handlers.ts";
import { packerFor, packIdentity } from "./packing.ts";
import { identitySchemas } from "./schemas.ts";

type Calls =
  | "getResourceIdentitySchemas"
  | "upgradeResourceIdentity"
  | "validateListResourceConfig"
  | "listResource"
  | "generateResourceConfig";

export function adoptionCalls(server: ProviderServer): Pick<Handlers, Calls> {
  return {
    getResourceIdentitySchemas: async () => identitySchemas(server),

    upgradeResourceIdentity: async ({ typeName, stored }) => ({
      identity: packIdentity(server, typeName, stored?.json.length ? JSON.parse(textOf(stored.json)) : null),
    }),

    async validateListResourceConfig({ typeName, config }) {
      const { unpack } = packerFor(server.lists, typeName);
      const reply = await server.validateList(typeName, unpack(config) ?? {});
      return { diagnostics: diagnosticMessages(reply.diagnostics) };
    },

    async listResource({ typeName, config, withState, limit }, send) {
      const { pack } = packerFor(server.resources, typeName);
      const query = packerFor(server.lists, typeName).unpack(config) ?? {};
      const reply = await server.list(typeName, { config: query, withState, limit: Number(limit) });
      const diagnostics = diagnosticMessages(reply.diagnostics);
      // The CLI stops reading at the limit, and at an event without an object, so warnings go with the first.
      for (const [index, { name, identity, state }] of reply.results.entries()) {
        send({
          name,
          identity: packIdentity(server, typeName, identity),
          state: state ? pack(state) : undefined,
          diagnostics: index === 0 ? diagnostics : [],
        });
      }
      if (reply.results.length === 0 && diagnostics.length > 0) send({ diagnostics });
    },

    async generateResourceConfig({ typeName, config: state }) {
      const { pack, unpack } = packerFor(server.resources, typeName);
      return { state: pack(server.generateConfig(typeName, unpack(state) ?? {})) };
    },
  };
}
