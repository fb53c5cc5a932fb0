import { bool, int, oneOf, string } from "../../../schema/attributes.ts";
import { sparable } from "../../shared/sparable.ts";
import { plainPath } from "../datastore-files.ts";

export const EAGER = "eagerZeroedThick";

export const fields = {
  vmdk_path: sparable(
    string({
      doc: "The disk's path within the datastore. On vSAN it needs a directory, whose name and UUID mean the same.",
      required: true,
      same: (a, b) => plainPath(a) === plainPath(b),
      check: (path) => (path.endsWith(".vmdk") ? undefined : `must end in ".vmdk"`),
    }),
  ),
  datastore: sparable(
    string({
      doc: "The name of the datastore. Set this or `datastore_cluster_id`. Another datastore replaces the disk; a new name for the same one does not.",
      inherited: true,
    }),
  ),
  datastore_cluster_id: string({
    doc: "Puts a new disk on the member of this datastore cluster that has the most free space. It never moves a disk, so a cluster that does not hold the disk is refused.",
    nullable: true,
    change: "may refuse",
    conflicts: ["datastore"],
  }),
  datastore_id: string({ doc: "The id of the datastore, for attaching the disk.", computed: true }),
  uuid: string({ doc: "The disk's UUID. Another disk that takes its path is never grown or deleted.", computed: true }),
  datacenter: sparable(
    string({
      doc: "The name of the datacenter, unless there is only one. Another datacenter replaces the disk; a new name does not.",
    }),
  ),
  size: int({
    doc: "The size in GiB. It can grow, also on a running VM, but never shrink.",
    required: true,
    min: 1,
    change: "may refuse",
  }),
  type: sparable(
    oneOf(["thin", "lazy", EAGER], {
      doc: "How space is allocated. A change between the two thick types, `lazy` and `eagerZeroedThick`, keeps the disk. So does any change on an imported disk, and on vSAN or thin-only NFS, where the storage decides.",
      default: EAGER,
    }),
  ),
  adapter_type: oneOf(["ide", "busLogic", "lsiLogic"], {
    doc: "The adapter that is recorded in a new disk.",
    change: "recorded",
    default: "lsiLogic",
    deprecated: "It does not limit which controller the disk can be attached to. Remove it.",
  }),
  create_directories: bool({
    doc: "Makes the missing directories of `vmdk_path`. They outlive the disk.",
    nullable: true,
    change: "recorded",
  }),
};
