import { clusterLookup } from "./cluster-lookup.ts";
import { hostLookup } from "./host-lookup.ts";
import { resourcePoolLookup } from "./resource-pool-lookup.ts";

export const resources = [];
export const dataSources = [clusterLookup, hostLookup, resourcePoolLookup];
