import { resourcePoolLookup } from "./resource-pool-lookup.ts";

export const resources = [];
export const dataSources = [resourcePoolLookup];
