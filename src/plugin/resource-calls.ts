import type { ProviderServer } from "../engine/server.ts";
import { typeOf } from "../schema/fields.ts";
import { type Cli, isRepeatedPlan } from "./cli.ts";
import { textOf } from "./codec.ts";
import { diagnosticMessages, pathMessage } from "./diagnostics.ts";
import { unflatten } from "./flatmap.ts";
import type { Handlers } from "./handlers.ts";
import { packerFor, packIdentity } from "./packing.ts";

type Calls =
  | "validateResourceConfig"
  | "upgradeResourceState"
  | "readResource"
  | "planResourceChange"
  | "applyResourceChange"
  | "importResourceState";

export function resourceCalls(server: ProviderServer, cli: Cli): Pick<Handlers, Calls> {
  return {
    async validateResourceConfig({ typeName, config, client }) {
      const { unpack } = packerFor(server.resources, typeName);
      const reply = await server.validateResource(typeName, unpack(config) ?? {}, {
        writeOnly: client?.writeOnly === true,
      });
      return { diagnostics: diagnosticMessages(reply.diagnostics) };
    },

    async upgradeResourceState({ typeName, version, stored }) {
      const { pack } = packerFor(server.resources, typeName);
      const fields = server.resources.get(typeName)?.fields ?? {};
      const json = stored?.json.length
        ? textOf(stored.json)
        : JSON.stringify(unflatten(typeOf(fields), stored?.flatmap ?? {}));
      const reply = await server.upgrade(typeName, Number(version), json);
      return { state: pack(reply.state), diagnostics: diagnosticMessages(reply.diagnostics) };
    },

    async readResource(request) {
      const { pack, unpack } = packerFor(server.resources, request.typeName);
      const reply = await server.refresh(request.typeName, { state: unpack(request.state), private: request.private });
      return {
        state: pack(reply.state),
        identity: packIdentity(server, request.typeName, reply.state),
        private: reply.private,
        diagnostics: diagnosticMessages(reply.diagnostics),
      };
    },

    async planResourceChange(request) {
      const { pack, unpack } = packerFor(server.resources, request.typeName);
      const reply = await server.plan(request.typeName, {
        prior: unpack(request.prior),
        config: unpack(request.config),
        private: request.private,
        repeated: isRepeatedPlan(cli, request.client?.deferral),
      });
      return {
        planned: pack(reply.state),
        identity: packIdentity(server, request.typeName, reply.state),
        requiresReplace: reply.requiresReplace.map(pathMessage),
        private: reply.private,
        diagnostics: diagnosticMessages(reply.diagnostics),
        legacyTypeSystem: reply.keepsOmittedBlocks,
      };
    },

    async applyResourceChange(request) {
      const { pack, unpack } = packerFor(server.resources, request.typeName);
      const reply = await server.apply(request.typeName, {
        prior: unpack(request.prior),
        planned: unpack(request.planned),
        config: unpack(request.config),
        private: request.private,
      });
      return {
        state: pack(reply.state),
        identity: packIdentity(server, request.typeName, reply.state),
        private: reply.private,
        diagnostics: diagnosticMessages(reply.diagnostics),
      };
    },

    async importResourceState({ typeName, id, identity: given }) {
      const { pack } = packerFor(server.resources, typeName);
      const target = given?.values ? packerFor(server.identities, typeName).unpack(given.values) : null;
      const reply = await server.import(typeName, target ?? id);
      const identity = packIdentity(server, typeName, reply.state);
      return {
        resources: reply.state ? [{ typeName, state: pack(reply.state), identity, private: reply.private }] : [],
        diagnostics: diagnosticMessages(reply.diagnostics),
      };
    },
  };
}
