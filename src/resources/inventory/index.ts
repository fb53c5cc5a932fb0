import { customAttribute, customAttributeLookup } from "./custom-attribute.ts";
import { datacenter, datacenterLookup } from "./datacenter.ts";
import { dynamicLookup } from "./dynamic.ts";
import { folder, folderLookup } from "./folder.ts";
import { tag, tagLookup } from "./tag.ts";
import { tagCategory, tagCategoryLookup } from "./tag-category.ts";

export const resources = [customAttribute, datacenter, folder, tag, tagCategory];
export const dataSources = [
  customAttributeLookup,
  datacenterLookup,
  dynamicLookup,
  folderLookup,
  tagCategoryLookup,
  tagLookup,
];
