import { bool, string } from "../../../schema/attributes.ts";
import type { Values } from "../../../schema/fields.ts";
import { sparable } from "../../shared/sparable.ts";
import { plainPath } from "../../storage/datastore-files.ts";
import { isSamePath } from "../source-identity.ts";

export const fields = {
  source_file: sparable(
    string({
      doc: "A local path to upload or, with `source_datastore`, a path there to copy. Another file replaces it; another path to the same content does not. New content at the same local path is a warning.",
      required: true,
      same: isSamePath,
    }),
  ),
  source_datacenter: sparable(
    string({
      doc: "The datacenter to copy from, if not the destination's. Another one replaces the file; a new name for it does not.",
      nullable: true,
    }),
  ),
  source_datastore: sparable(
    string({
      doc: "The name of the datastore to copy from. Another one replaces the file; a new name for it does not.",
      nullable: true,
    }),
  ),
  datacenter: string({
    doc: "The name of the destination's datacenter. Needed only if there are several.",
    nullable: true,
  }),
  datastore: string({ doc: "The name of the destination datastore. Another one moves the file.", required: true }),
  destination_file: string({
    doc: "The file's path in that datastore. A change moves the file.",
    required: true,
    check: (path) => (/(^|\/)$/.test(plainPath(path)) ? "must end in a file name" : undefined),
    same: (a, b) => plainPath(a) === plainPath(b),
  }),
  create_directories: bool({
    doc: "Makes the directories in that path. Destroying the file leaves them.",
    nullable: true,
  }),
  datastore_id: string({ doc: "The datastore's id, by which the file is found after a rename.", computed: true }),
  fingerprint: string({
    doc: "Tells the file from another at the same path: its size and time of change, or a disk's UUID.",
    computed: true,
  }),
};

export type File = Values<typeof fields>;
