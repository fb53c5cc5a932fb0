import { hostLookup } from "./host-lookup.ts";
import { resourcePoolLookup } from "./resource-pool-lookup.ts";

export const resources = [];
export const dataSources = [hostLookup, resourcePoolLookup];
