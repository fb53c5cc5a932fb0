import { hostLookup } from "./host-lookup.ts";

export const resources = [];
export const dataSources = [hostLookup];
