import { pciDeviceLookup, vgpuProfileLookup } from "./device-lookups.ts";
import { host } from "./host.ts";
import { hostLookup } from "./host-lookup.ts";
import { thumbprintLookup } from "./thumbprint-lookup.ts";

export const title = "Hosts and clusters";
export const resources = [host];
export const dataSources = [hostLookup, pciDeviceLookup, thumbprintLookup, vgpuProfileLookup];
