import type { ProviderServer } from "../engine/server.ts";
import { actionCalls } from "./action-calls.ts";
import { adoptionCalls } from "./adoption-calls.ts";
import { dataSourceCalls } from "./data-source-calls.ts";
import type { Lifetime } from "./lifetime.ts";
import { providerCalls } from "./provider-calls.ts";
import { resourceCalls } from "./resource-calls.ts";
import type { Handlers } from "./service.ts";

export function allCalls(server: ProviderServer, lifetime: Lifetime): Handlers {
  return {
    ...providerCalls(server),
    ...resourceCalls(server, lifetime),
    ...dataSourceCalls(server),
    ...adoptionCalls(server),
    ...actionCalls(server),
  };
}
