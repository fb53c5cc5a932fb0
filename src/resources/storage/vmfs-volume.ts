/** The work on disks behind a VMFS datastore. */
import { ArgumentError, quoteAll } from "../../schema/diagnostics.ts";
import { messageOf } from "../../vsphere/errors.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import { type Client, isA, type MoRef, moRef } from "../../vsphere/index.ts";
import type { Context } from "../define.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { storedName } from "../shared/placement.ts";
import { datastoreSystemOf } from "./datastores.ts";

export function extentsOf(info: vim.SomeDatastoreInfo | undefined): string[] {
  const extents = isA(info, "VmfsDatastoreInfo") ? (info.vmfs?.extent ?? []) : [];
  return [...new Set(extents.map(({ diskName }) => diskName))];
}

export async function spannedBy(vc: Client, id: string): Promise<string[]> {
  return extentsOf((await propertiesOf(vc, "Datastore", id, ["info"])).info);
}

/** The device path of each disk. All must be free. */
export async function devicePaths(vc: Client, system: MoRef, disks: string[]): Promise<string[]> {
  const free = await vc.call("QueryAvailableDisksForVmfs", system);
  return disks.map((disk) => {
    const found = free.find(({ canonicalName }) => canonicalName === disk);
    if (found) return found.devicePath;
    const choices = quoteAll(free.flatMap(({ canonicalName }) => canonicalName ?? [])) || "none";
    throw new ArgumentError("disks", `The host has no free disk "${disk}". Its free disks are: ${choices}.`);
  });
}

function wholeDiskSpec(options: vim.VmfsDatastoreOption[], path: string): vim.SomeVmfsDatastoreSpec {
  const option = options.find(({ info }) => isA(info, "VmfsDatastoreAllExtentOption"));
  if (!option) throw new ArgumentError("disks", `The host cannot use the whole of ${path}. Clear its partitions.`);
  return option.spec;
}

/** Makes a datastore on one disk, provided that those to be added later are free too. */
export async function formatVolume(
  vc: Client,
  hostId: string,
  name: string,
  disk: string,
  later: string[],
): Promise<string> {
  const system = await datastoreSystemOf(vc, hostId);
  const [devicePath = ""] = await devicePaths(vc, system, [disk, ...later]);
  const options = await vc.call("QueryVmfsDatastoreCreateOptions", system, { devicePath });
  const offered = wholeDiskSpec(options, devicePath) as vim.VmfsDatastoreCreateSpec;
  const spec = { ...offered, vmfs: { ...offered.vmfs, volumeName: storedName(name) } };
  return (await vc.call("CreateVmfsDatastore", system, { spec })).value;
}

/** Adds those of the disks that it does not span yet. */
export async function extendVolume(vc: Client, hostId: string, id: string, disks: string[]): Promise<void> {
  const spanned = await spannedBy(vc, id);
  const missing = disks.filter((disk) => !spanned.includes(disk));
  if (missing.length === 0) return;
  const [system, datastore] = [await datastoreSystemOf(vc, hostId), moRef("Datastore", id)];
  for (const devicePath of await devicePaths(vc, system, missing)) {
    const query = { datastore, devicePath, suppressExpandCandidates: true };
    const options = await vc.call("QueryVmfsDatastoreExtendOptions", system, query);
    const spec = wholeDiskSpec(options, devicePath) as vim.VmfsDatastoreExtendSpec;
    await vc.call("ExtendVmfsDatastore", system, { datastore, spec });
  }
}

/** Other hosts of the cluster see a volume on shared disks only after a rescan. */
export async function announceVolume(id: string, hostId: string, { vc, report }: Context): Promise<void> {
  const { info } = await propertiesOf(vc, "Datastore", id, ["info"]);
  const { parent } = await propertiesOf(vc, "HostSystem", hostId, ["parent"]);
  if (parent?.type !== "ClusterComputeResource" || (isA(info, "VmfsDatastoreInfo") && info.vmfs?.local)) return;
  const hosts = await vc.list(parent, "HostSystem", ["name", "configManager.storageSystem"], {
    tolerateForbidden: true,
  });
  const rescans = hosts.map(async ({ ref, name, "configManager.storageSystem": system }) => {
    if (ref.value === hostId || !system) return;
    await vc.call("RescanVmfs", system, {}, { repeatable: true }).catch((error: unknown) => {
      report.warn(`${name} may not see the datastore`, `Rescan its storage. ${messageOf(error)}`);
    });
  });
  await Promise.all(rescans);
}

/** VMFS and vSphere keep their own files under names that start with a dot, and in the catalog of first-class disks. */
const HOUSEKEEPING = /^(\.|catalog\/)/;

export async function userFilesOn(id: string, { vc, signal }: Context): Promise<string[]> {
  const { name, browser } = await propertiesOf(vc, "Datastore", id, ["name", "browser"]);
  if (!browser) throw new Error("Its files cannot be listed, so it is not known to be empty.");
  const searchSpec: vim.HostDatastoreBrowserSearchSpec = {
    query: [{ _type: "FolderFileQuery" }, { _type: "FileQuery" }],
    details: { fileType: true, fileSize: false, modification: false, fileOwner: false },
    matchPattern: ["*"],
  };
  const search = { datastorePath: `[${name}]`, searchSpec };
  const folders = await vc.task("SearchDatastoreSubFolders_Task", browser, search, { signal });
  const paths = (folders ?? []).flatMap(({ folderPath = "", file = [] }) => {
    const folder = folderPath.slice(search.datastorePath.length).trim().split("/").filter(Boolean);
    return file.filter((entry) => !isA(entry, "FolderFileInfo")).map(({ path }) => [...folder, path].join("/"));
  });
  return paths.filter((path) => !HOUSEKEEPING.test(path));
}
