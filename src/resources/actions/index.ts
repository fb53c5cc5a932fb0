import { power } from "./power.ts";
import { rebootGuest } from "./reboot-guest.ts";
import { revertSnapshot, takeSnapshot } from "./snapshots.ts";

export const title = "Virtual machines";
export const resources = [];
export const dataSources = [];
export const actions = [power, rebootGuest, takeSnapshot, revertSnapshot];
