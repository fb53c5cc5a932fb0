import { virtualMachineLookup } from "./data-source.ts";
import { virtualMachineList, virtualMachinesLookup } from "./list.ts";
import { virtualMachine } from "./resource.ts";

export const title = "Virtual machines";
export const resources = [virtualMachine];
export const dataSources = [virtualMachineLookup, virtualMachinesLookup];
export const lists = [virtualMachineList];
