import { datastoreAntiAffinityRule } from "./anti-affinity-rule.ts";
import { datastoreCluster } from "./datastore-cluster.ts";
import { datastoreClusterLookup } from "./datastore-cluster-lookup.ts";
import { datastoreLookup } from "./datastore-lookup.ts";
import { datastoreStatsLookup } from "./datastore-stats-lookup.ts";
import { diskAttachment } from "./disk-attachment.ts";
import { nasDatastore } from "./nas-datastore.ts";
import { storageDrsOverride } from "./storage-drs-override.ts";
import { storagePolicy } from "./storage-policy.ts";
import { storagePolicyLookup } from "./storage-policy-lookup.ts";
import { virtualDisk } from "./virtual-disk.ts";
import { vmfsDatastore } from "./vmfs-datastore.ts";
import { vmfsDisksLookup } from "./vmfs-disks-lookup.ts";

export const resources = [
  datastoreAntiAffinityRule,
  datastoreCluster,
  nasDatastore,
  storageDrsOverride,
  storagePolicy,
  virtualDisk,
  diskAttachment,
  vmfsDatastore,
];
export const dataSources = [
  datastoreClusterLookup,
  datastoreLookup,
  datastoreStatsLookup,
  storagePolicyLookup,
  vmfsDisksLookup,
];
