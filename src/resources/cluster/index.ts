import { clusterLookup } from "./cluster-lookup.ts";

export const resources = [];
export const dataSources = [clusterLookup];
