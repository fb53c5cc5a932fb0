import { string } from "../../../schema/attributes.ts";
import { fieldsOf } from "../../../schema/mapping.ts";
import { notBlank } from "../../shared/checks.ts";
import { sparable } from "../../shared/sparable.ts";
import { isPathOrWebAddress } from "../source-checks.ts";
import { isSamePath } from "../source-identity.ts";
import { type ItemSpec, itemType } from "./api.ts";

const field = fieldsOf<ItemSpec>();

export const itemFields = {
  name: string({ doc: "The item's name, unique in its library.", required: true, check: notBlank, api: field("name") }),
  description: string({ doc: "What the item is.", api: field("description") }),
  library_id: string({
    doc: "The library that holds it.",
    required: true,
    change: "replace",
    api: field("library_id"),
  }),
  type: string({
    doc: "`ovf` for an .ovf or .ova, `iso`, `vm-template`, or another type for a file that is stored as it is.",
    default: "ovf",
    change: "replace",
    same: (a, b) => itemType(a) === itemType(b),
    api: field("type"),
  }),
  file_url: sparable(
    string({
      doc: "The local path or http(s) URL of its content. Another file replaces the item. Another path to the same content, a URL's new login or signature, setting it on an imported item, and removing it do not. New content at the same local path is a warning.",
      privileges: ["ContentLibrary.UpdateSession", "ContentLibrary.UpdateLibraryItem"],
      nullable: true,
      same: isSamePath,
      conflicts: ["source_uuid"],
      check: isPathOrWebAddress,
    }),
  ),
  source_uuid: sparable(
    string({
      doc: "The UUID of a VM or template to copy, as `ovf` or `vm-template`.",
      privilegesIf: { "it is copied as `ovf`": ["VApp.Export"] },
      nullable: true,
      same: (a, b) => a.toLowerCase() === b.toLowerCase(),
    }),
  ),
};
