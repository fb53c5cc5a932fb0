import { virtualMachineLookup } from "./data-source.ts";
import { virtualMachineList, virtualMachinesLookup } from "./estate.ts";
import { virtualMachine } from "./resource.ts";

export const resources = [virtualMachine];
export const dataSources = [virtualMachineLookup, virtualMachinesLookup];
export const lists = [virtualMachineList];
