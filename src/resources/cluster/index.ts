import { cluster } from "./cluster.ts";
import { clusterLookup } from "./cluster-lookup.ts";
import { hostGroup, hostGroupLookup, vmGroup } from "./groups.ts";
import { configurationProfile, configurationProfileLookup } from "./lifecycle/configuration-profile.ts";
import { baseImagesLookup, offlineDepot } from "./lifecycle/depots.ts";
import { dpmOverride, drsOverride, haOverride } from "./overrides.ts";
import { affinityRule, antiAffinityRule, dependencyRule, vmHostRule } from "./rules.ts";

export const title = "Hosts and clusters";
export const resources = [
  cluster,
  hostGroup,
  vmGroup,
  affinityRule,
  antiAffinityRule,
  dependencyRule,
  vmHostRule,
  drsOverride,
  haOverride,
  dpmOverride,
  configurationProfile,
  offlineDepot,
];
export const dataSources = [baseImagesLookup, clusterLookup, configurationProfileLookup, hostGroupLookup];
