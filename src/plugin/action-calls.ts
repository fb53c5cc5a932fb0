import type { ProviderServer } from "../engine/server.ts";
import { diagnosticMessages } from "./diagnostics.ts";
import type { Handlers } from "./handlers.ts";
import { packerFor } from "./packing.ts";

type Calls = "validateActionConfig" | "planAction" | "invokeAction";

export function actionCalls(server: ProviderServer): Pick<Handlers, Calls> {
  const validate: Handlers["validateActionConfig"] = async ({ typeName, config }) => {
    const { unpack } = packerFor(server.actions, typeName);
    const reply = await server.validateAction(typeName, unpack(config) ?? {});
    return { diagnostics: diagnosticMessages(reply.diagnostics) };
  };
  return {
    validateActionConfig: validate,
    // The plan knows values that validation did not.
    planAction: validate,

    async invokeAction({ typeName, config }, send) {
      const { unpack } = packerFor(server.actions, typeName);
      const reply = await server.invoke(typeName, unpack(config) ?? {}, (message) => send({ progress: { message } }));
      send({ completed: { diagnostics: diagnosticMessages(reply.diagnostics) } });
    },
  };
}
