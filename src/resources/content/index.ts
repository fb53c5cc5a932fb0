import { file } from "./file/file.ts";
import { libraryItem } from "./library/item.ts";
import { libraryItemLookup } from "./library/item-lookup.ts";
import { library, libraryLookup } from "./library/library.ts";
import { ovfTemplateLookup } from "./ovf-template.ts";

export const title = "Content and files";
export const resources = [file, library, libraryItem];
export const dataSources = [libraryItemLookup, libraryLookup, ovfTemplateLookup];
