import { customAttribute, customAttributeLookup } from "./custom-attribute.ts";
import { datacenter, datacenterLookup } from "./datacenter.ts";
import { dynamicLookup } from "./dynamic.ts";
import { folder, folderLookup } from "./folder.ts";
import { tag, tagLookup } from "./tag.ts";
import { tagAttachment } from "./tag-attachment.ts";
import { tagCategory, tagCategoryLookup } from "./tag-category.ts";

export const title = "Inventory";
export const resources = [customAttribute, datacenter, folder, tag, tagAttachment, tagCategory];
export const dataSources = [
  customAttributeLookup,
  datacenterLookup,
  dynamicLookup,
  folderLookup,
  tagCategoryLookup,
  tagLookup,
];
