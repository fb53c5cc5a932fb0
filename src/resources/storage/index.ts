import { datastoreClusterLookup } from "./datastore-cluster-lookup.ts";
import { datastoreLookup } from "./datastore-lookup.ts";
import { storagePolicyLookup } from "./storage-policy-lookup.ts";
import { virtualDisk } from "./virtual-disk.ts";

export const resources = [virtualDisk];
export const dataSources = [datastoreClusterLookup, datastoreLookup, storagePolicyLookup];
