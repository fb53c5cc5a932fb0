import { virtualMachineLookup } from "./data-source.ts";
import { virtualMachine } from "./resource.ts";

export const resources = [virtualMachine];
export const dataSources = [virtualMachineLookup];
