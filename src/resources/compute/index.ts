import { resourcePool } from "./resource-pool.ts";
import { resourcePoolLookup } from "./resource-pool-lookup.ts";
import { vAppContainer, vAppContainerLookup } from "./vapp-container.ts";
import { vAppEntity } from "./vapp-entity.ts";

export const title = "Hosts and clusters";
export const resources = [resourcePool, vAppContainer, vAppEntity];
export const dataSources = [resourcePoolLookup, vAppContainerLookup];
