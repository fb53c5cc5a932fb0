import { guestCustomization, guestCustomizationLookup } from "./customization.ts";
import { snapshot } from "./snapshot.ts";

export const title = "Virtual machines";
export const resources = [guestCustomization, snapshot];
export const dataSources = [guestCustomizationLookup];
