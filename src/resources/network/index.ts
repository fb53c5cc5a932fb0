import { networkLookup } from "./network-lookup.ts";

export const resources = [];
export const dataSources = [networkLookup];
