import type { ProviderServer } from "../engine/server.ts";
import { actionCalls } from "./action-calls.ts";
import { adoptionCalls } from "./adoption-calls.ts";
import { dataSourceCalls } from "./data-source-calls.ts";
import type { Handlers } from "./handlers.ts";
import { providerCalls } from "./provider-calls.ts";
import { resourceCalls } from "./resource-calls.ts";

export function allCalls(server: ProviderServer): Handlers {
  const cli = { version: "" };
  return {
    ...providerCalls(server, cli),
    ...resourceCalls(server, cli),
    ...dataSourceCalls(server),
    ...adoptionCalls(server),
    ...actionCalls(server),
  };
}
