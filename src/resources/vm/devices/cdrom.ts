import { block, bool, int, string } from "../../../schema/attributes.ts";
import { ArgumentError, type Report } from "../../../schema/diagnostics.ts";
import type { Observed, Values } from "../../../schema/fields.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { sameDatastorePath } from "../disks/fields.ts";
import { splitDatastorePath } from "../disks/live.ts";
import type { VmDraft } from "../fields.ts";
import type { Intent, Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { partnersOf } from "../pairing.ts";
import type { Planning } from "../planning.ts";
import { needsEnvironmentDrive } from "../vapp/changes.ts";
import type { DeviceEdits } from "./edits.ts";
import { isFileOfItem } from "./library-iso.ts";
import { addressOf, type BusKind, controllersOf, occupantOf, slotOfDevice, UNITS_PER_BUS } from "./slots.ts";

const cdromFields = {
  client_device: bool({
    doc: "Leaves the drive to a remote console.",
    default: false,
    conflicts: ["datastore_id", "path"],
  }),
  datastore_id: string({ doc: "Datastore of the ISO image.", needs: ["path"] }),
  path: string({ doc: "Path of the ISO image on that datastore.", needs: ["datastore_id"], same: sameDatastorePath }),
  content_library_item_id: string({
    doc: "A library item of type `iso` to mount.",
    privileges: ["ContentLibrary.ReadStorage"],
    conflicts: ["client_device", "datastore_id", "path"],
  }),
  key: int({ doc: "The device's key within the VM.", computed: true }),
  device_address: string({ doc: "The slot, as in `ide:0:0`.", computed: true }),
};
type Cdrom = Values<typeof cdromFields>;
type Drive = vim.VirtualCdrom;

export const cdromBlock = block({
  doc: "A CD-ROM drive. The medium changes live. Adding a drive restarts a VM that has no SATA controller, and so does removing an IDE drive.",
  change: "may restart",
  privileges: ["VirtualMachine.Interact.SetCDMedia"],
  max: 2,
  fields: cdromFields,
});

export function validateCdroms({ cdrom }: VmDraft, report: Report): void {
  for (const [index, drive] of (isKnown(cdrom) ? cdrom : []).entries()) {
    if (drive.client_device || drive.path || drive.datastore_id || drive.content_library_item_id) continue;
    report.error(
      `Invalid cdrom[${index}]`,
      "Set either client_device = true, or datastore_id and path, or content_library_item_id.",
      ["cdrom", index],
    );
  }
}

export function planCdroms({ planned: { cdrom }, prior, restarts }: Planning): void {
  if (!prior) return;
  if (!isKnown(cdrom)) restarts.add(["cdrom"], UNKNOWN);
  else if (cdrom.length > prior.cdrom.length && !prior.sata_controller_count) restarts.add(["cdrom"], true);
  else if (
    !prior.imported &&
    prior.cdrom.slice(cdrom.length).some((drive) => drive.device_address?.startsWith("ide"))
  ) {
    restarts.add(["cdrom"], true);
  }
}

export function liveDrives(devices: readonly vim.VirtualDevice[]): Drive[] {
  return devices.filter((device) => isA(device, "VirtualCdrom")) as Drive[];
}

function addressOfDrive(devices: readonly vim.VirtualDevice[], drive: Drive): string {
  const slot = slotOfDevice(devices, drive);
  return slot ? addressOf(slot) : "";
}

function findDrives(stored: Cdrom[], devices: readonly vim.VirtualDevice[]): (Drive | undefined)[] {
  return partnersOf(
    stored,
    liveDrives(devices),
    (cdrom, drive) => cdrom.key === drive.key,
    (cdrom, drive) => cdrom.device_address === addressOfDrive(devices, drive),
  );
}

/** While a VM runs, vCenter puts the OVF environment's image into a drive. */
function holdsOvfEnvironment({ backing }: Drive): boolean {
  return (
    backing !== undefined && isA(backing, "VirtualCdromIsoBackingInfo") && /_ovfenv-.*\.iso$/.test(backing.fileName)
  );
}

/** An image is described as the library item that `like` names, if it is that item's. */
export function describeDrive(
  devices: readonly vim.VirtualDevice[],
  drive: Drive,
  like?: Cdrom,
): Observed<typeof cdromFields> {
  const { backing } = drive;
  const image =
    backing && isA(backing, "VirtualCdromIsoBackingInfo") && !holdsOvfEnvironment(drive) ? backing : undefined;
  const { path } = splitDatastorePath(image?.fileName ?? "");
  const itemId = like?.content_library_item_id;
  const inLibrary = itemId && isFileOfItem(path, itemId);
  return {
    client_device: !image,
    datastore_id: inLibrary ? "" : (image?.datastore?.value ?? ""),
    path: inLibrary ? "" : path,
    content_library_item_id: inLibrary ? itemId : null,
    key: drive.key,
    device_address: addressOfDrive(devices, drive),
  };
}

export function observeCdroms(devices: readonly vim.VirtualDevice[], stored: Cdrom[]): Observed<typeof cdromFields>[] {
  return findDrives(stored, devices).flatMap((drive, index) =>
    drive ? [describeDrive(devices, drive, stored[index])] : [],
  );
}

/** The drive of each block, and the drives to remove. A new block takes a drive that is not declared yet. */
export function bindDrives(
  { wanted, prior, origin, foreign }: Intent,
  devices: readonly vim.VirtualDevice[],
): { bound: (Drive | undefined)[]; dropped: Drive[] } {
  const found = findDrives(prior?.cdrom ?? [], devices);
  const spare = liveDrives(devices).filter((drive) => !found.includes(drive));
  const bound = wanted.cdrom.map((_, index) => found[index] ?? spare.shift());
  const brought = spare.filter(({ key }) => !foreign?.has(key));
  if (!prior) return { bound, dropped: origin === "appliance" || wanted.clone[0]?.instant_clone ? [] : brought };
  return { bound, dropped: prior.imported ? [] : found.slice(bound.length).filter((drive) => drive !== undefined) };
}

export function editCdroms(edits: DeviceEdits, job: Job, { config, power }: Machine): void {
  const running = power !== "off";
  const { bound, dropped } = bindDrives(job, edits.devices);
  const needsSpare =
    needsEnvironmentDrive(job.wanted, config) && !job.wanted.cdrom.some((cdrom) => cdrom.client_device);
  const spare = needsSpare ? liveDrives(edits.devices).find((drive) => !bound.includes(drive)) : undefined;
  for (const drive of dropped) if (drive !== spare) edits.remove(drive);
  if (spare && dropped.includes(spare) && !describeDrive(edits.devices, spare).client_device)
    edits.edit({ ...spare, ...NO_MEDIUM });
  for (const [index, cdrom] of job.wanted.cdrom.entries()) {
    const drive = bound[index];
    const live = drive && describeDrive(edits.devices, drive, cdrom);
    const shows = (other: Observed<typeof cdromFields> | undefined): boolean =>
      other !== undefined &&
      (other.content_library_item_id || "") === (cdrom.content_library_item_id || "") &&
      (other.datastore_id || "") === (cdrom.datastore_id || "") &&
      sameDatastorePath(other.path ?? "", cdrom.path ?? "");
    if (drive && (shows(live) || shows(job.prior?.cdrom[index]))) continue;
    if (drive) edits.edit({ ...drive, ...mediumOf(cdrom, job) });
    else addDrive(edits, mediumOf(cdrom, job), running);
  }
  if (needsSpare && !spare && !job.prior) addDrive(edits, NO_MEDIUM, running);
}

type Medium = Pick<Drive, "backing" | "connectable">;

const NO_MEDIUM: Medium = {
  backing: { _type: "VirtualCdromRemoteAtapiBackingInfo", deviceName: "" },
  connectable: { startConnected: false, connected: false, allowGuestControl: true },
};

function mediumOf(cdrom: Cdrom, { targets }: Job): Medium {
  const onDatastore = { datastore: targets.datastores.get(cdrom.datastore_id ?? ""), path: cdrom.path };
  const { datastore, path } = targets.images.get(cdrom.content_library_item_id ?? "") ?? onDatastore;
  if (!datastore) return NO_MEDIUM;
  const fileName = `[${datastore.name}] ${path?.replace(/^\/+/, "")}`;
  return {
    backing: { _type: "VirtualCdromIsoBackingInfo", fileName, datastore: datastore.ref },
    connectable: { startConnected: true, connected: true, allowGuestControl: true },
  };
}

/** IDE suits every guest, but only SATA can be added to a running one. */
function addDrive(edits: DeviceEdits, medium: Medium, running: boolean): void {
  const kinds: BusKind[] = running ? ["sata"] : ["ide", "sata"];
  for (const kind of kinds) {
    for (const { key: controllerKey } of controllersOf(edits.devices, kind)) {
      for (let unitNumber = 0; unitNumber < UNITS_PER_BUS[kind]; unitNumber++) {
        if (occupantOf(edits.devices, controllerKey, unitNumber)) continue;
        edits.add({ _type: "VirtualCdrom", controllerKey, unitNumber, ...medium });
        return;
      }
    }
  }
  throw new ArgumentError("cdrom", "no IDE or SATA slot is free for the drive. Raise sata_controller_count.");
}
