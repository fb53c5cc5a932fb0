/** What the reference says that a change of an argument does. */
import type { Impact } from "../src/schema/fields.ts";

export const CHANGES = {
  live: "The object is changed in place.",
  restarts: "A running VM is restarted, and the plan says so.",
  "may restart": "Live or a restart, depending on the values and the VM. The plan says which.",
  replaces: "The object is destroyed and made again.",
  "may replace": "Some changes replace the object; the description says which.",
  recorded: "It matters only at creation. State takes the new value, and the object stays as it is.",
  refused: "vSphere cannot change it, so the plan is an error.",
  "may refuse": "Some changes are live or restart the VM, and the plan refuses the others. The description says which.",
  "add only": "Adding is live. Removing or editing is refused.",
  "by policy":
    "The VM's `on_customize_change` decides. By default an edit of a name or an address is refused, and any other is recorded in `customization_pending`.",
  "by version": "No plan can see a write-only value. It is sent when its `_wo_version` changes.",
};
export type Change = keyof typeof CHANGES;

const WORDS: Partial<Record<Impact, Change>> = {
  "in-place": "live",
  restart: "restarts",
  replace: "replaces",
  "new image": "replaces",
};

export function wordFor(impact: Impact): Change {
  return WORDS[impact] ?? (impact as Change);
}

/** Arguments by their dotted paths. `block.*` is the block and all in it. A secret stands for its twin's version. */
export type PlannedChanges = Partial<Record<Change, string[]>>;

/** Where a resource's own `plan` decides, so that the attribute's `change` does not tell. */
export const PLANNED: Record<string, PlannedChanges> = {
  vsphere_content_library: { "may replace": ["subscription"] },
  vsphere_content_library_item: { "may replace": ["file_url", "source_uuid"] },
  vsphere_file: { "may replace": ["source_file", "source_datacenter", "source_datastore"] },
  vsphere_host: { "may replace": ["datacenter"] },
  vsphere_license: { "may replace": ["license_key_wo_version"] },
  vsphere_supervisor: {
    refused: ["cluster", "dvs_uuid", "edge_cluster", "service_cidr.*", "management_network.*"],
    "add only": ["pod_cidr.*", "ingress_cidr.*", "egress_cidr.*"],
  },
  vsphere_virtual_disk: {
    "may replace": ["type", "datastore", "datacenter"],
    recorded: ["adapter_type", "create_directories", "datastore_cluster_id"],
  },
  vsphere_vmfs_datastore: { "may replace": ["host_system_id"], "add only": ["disks"] },
};

export function plannedChange(planned: PlannedChanges, path: string): Change | undefined {
  const find = (wanted: string): Change | undefined =>
    (Object.keys(planned) as Change[]).find((change) => planned[change]?.includes(wanted));
  const names = path.split(".");
  const blocks = names.map((_, index) => `${names.slice(0, names.length - index).join(".")}.*`);
  return [path, path.replace(/_wo_version$/, ""), ...blocks].map(find).find(Boolean);
}
