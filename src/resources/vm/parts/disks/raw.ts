/** Raw device mappings: disks whose file only points at a LUN. */
import { ArgumentError, quoteAll } from "../../../../schema/diagnostics.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../../vsphere/index.ts";
import { type Client, isA } from "../../../../vsphere/index.ts";
import type { Pool } from "../../../../vsphere/vm/placement.ts";
import { computeResourceOf } from "../../../../vsphere/vm/placement.ts";
import type { BoundDisk } from "./bind.ts";
import type { Disk } from "./fields.ts";
import type { DiskValues, Luns } from "./view.ts";

async function lunsOfHost(vc: Client, host: MoRef): Promise<vim.HostScsiDisk[]> {
  const found = await vc.read("HostSystem", host.value, ["configManager.storageSystem"]);
  const system = found?.["configManager.storageSystem"];
  const storage = system && (await vc.read("HostStorageSystem", system.value, ["storageDeviceInfo"]));
  return (storage?.storageDeviceInfo?.scsiLun ?? []).filter((lun) => isA(lun, "HostScsiDisk"));
}

async function datastoreOnLun(vc: Client, host: MoRef, lun: string): Promise<string | undefined> {
  const refs = (await vc.read("HostSystem", host.value, ["datastore"]))?.datastore ?? [];
  const datastores = await Promise.all(
    refs.map(({ value }) => vc.read("Datastore", value, ["info"], { tolerateForbidden: true })),
  );
  return datastores
    .map((datastore) => datastore?.info)
    .find((info) => isA(info, "VmfsDatastoreInfo") && info.vmfs?.extent.some(({ diskName }) => diskName === lun))?.name;
}

async function findLun(vc: Client, hosts: MoRef[], name: string, index: number): Promise<vim.HostScsiDisk> {
  const path = ["disk", index, "rdm_lun"];
  const seen = new Set<string>();
  for (const host of hosts) {
    const luns = await vc.shared(`luns:${host.value}`, () => lunsOfHost(vc, host));
    for (const { canonicalName } of luns) if (canonicalName) seen.add(canonicalName);
    const lun = luns.find(({ canonicalName }) => canonicalName === name);
    if (!lun) continue;
    const datastore = await datastoreOnLun(vc, host, name);
    if (!datastore) return lun;
    const harm = `${name} holds the datastore ${JSON.stringify(datastore)}, which the guest would overwrite.`;
    throw new ArgumentError(path, `${harm} Choose an unused LUN.`);
  }
  const choices = `Rescan their storage, or choose among ${quoteAll([...seen].sort())}.`;
  throw new ArgumentError(path, `no host of the VM sees the LUN ${JSON.stringify(name)}. ${choices}`);
}

/** The LUNs of the blocks that are new or name another mapping than before. */
export async function findLuns(
  vc: Client,
  wanted: DiskValues,
  prior: DiskValues | null,
  pool?: Pool,
  host?: MoRef,
): Promise<Luns> {
  const luns = new Map<string, vim.HostScsiDisk>();
  for (const [index, { rdm_lun: name, rdm_mode: mode, uuid }] of wanted.disk.entries()) {
    const settled = prior?.disk.some((it) => it.uuid === uuid && it.rdm_lun === name && it.rdm_mode === mode);
    if (!name || settled || !pool) continue;
    luns.set(name, await findLun(vc, host ? [host] : (await computeResourceOf(vc, pool)).hosts, name, index));
  }
  return luns;
}

export function mapsLun(raw: vim.VirtualDiskRawDiskMappingVer1BackingInfo, lun: vim.HostScsiDisk): boolean {
  return raw.lunUuid?.replace(/^vml\./, "") === lun.uuid || raw.deviceName === lun.deviceName;
}

/** A mapping cannot be edited, so a disk that exists must already be the one that its block describes. */
export function assertMappings(bound: BoundDisk[], luns: Luns): void {
  for (const { wanted, live, index } of bound) {
    const lun = luns.get(wanted.rdm_lun ?? "");
    if (!lun || !live) continue;
    const { raw, backing } = live;
    const remedy = "Remove its block and apply, then add the new one; or add that with another label and slot.";
    if (!raw || !mapsLun(raw, lun)) {
      const problem = `${backing.fileName} does not map ${wanted.rdm_lun}, and cannot be made to.`;
      throw new ArgumentError(["disk", index, "rdm_lun"], `${problem} ${remedy}`);
    }
    if (wanted.rdm_mode && raw.compatibilityMode !== `${wanted.rdm_mode}Mode`) {
      const problem = `${backing.fileName} is in ${raw.compatibilityMode}, which cannot be changed.`;
      throw new ArgumentError(["disk", index, "rdm_mode"], `${problem} ${remedy}`);
    }
  }
}

/** What a new device for `disk` has in place of a flat backing and a size. */
export function mappingOf(
  disk: Disk,
  lun: vim.HostScsiDisk,
  { fileName, datastore, sharing }: vim.VirtualDiskFlatVer2BackingInfo,
): Pick<vim.VirtualDisk, "backing" | "capacityInKB"> {
  const backing: vim.VirtualDiskRawDiskMappingVer1BackingInfo = {
    _type: "VirtualDiskRawDiskMappingVer1BackingInfo",
    fileName,
    datastore,
    sharing,
    deviceName: lun.deviceName,
    lunUuid: lun.uuid,
    // An existing mapping file has its mode, and the request must not state one.
    compatibilityMode: disk.attach ? undefined : `${disk.rdm_mode ?? "physical"}Mode`,
    diskMode: disk.rdm_mode === "virtual" ? disk.disk_mode : undefined,
  };
  return { backing, capacityInKB: Math.floor((lun.capacity.block * lun.capacity.blockSize) / 1024) };
}
