import type { Observed } from "../../../../schema/fields.ts";
import type { Client } from "../../../../vsphere/index.ts";
import { mayBeAliases, Spellings, spelledLike } from "../../../../vsphere/vm/datastore-paths.ts";
import type { LiveDisk } from "../../../../vsphere/vm/disks.ts";
import { addressOf } from "../../../../vsphere/vm/slots.ts";
import { observedCount } from "../../../shared/shares.ts";
import { flagsOf } from "../../../shared/vm/disk-attributes.ts";
import type { Disk } from "./fields.ts";
import { type diskFields, isMarkerLabel, takesDiskMode } from "./fields.ts";
import { requestedFormat } from "./format.ts";
import { findDisks } from "./live.ts";
import { describePosition } from "./position.ts";

type ObservedDisk = Observed<typeof diskFields>;

/** The stored disks that still exist. Disks that someone else added never enter state. */
export async function observeDisks(
  vc: Client,
  stored: Disk[],
  live: LiveDisk[],
  policies: Map<number, string> | undefined,
): Promise<ObservedDisk[]> {
  const declared = stored.filter(({ label }) => !isMarkerLabel(label));
  const needsPath = ({ uuid, path }: Disk): boolean =>
    !live.some(({ backing }) => backing.uuid === uuid) && live.some((it) => mayBeAliases(path ?? "", it.basePath));
  const spellings = await Spellings.of(vc, declared.filter(needsPath));
  const observed = findDisks(declared, live, spellings).flatMap((found, index) => {
    const disk = declared[index];
    if (!found || !disk) return [];
    const policy = policies ? policies.get(found.device.key) : disk.storage_policy_id;
    return spelledLike(vc, { ...disk, ...valuesOf(found, disk), storage_policy_id: policy ?? "" }, disk, "same");
  });
  return Promise.all(observed);
}

/** The disks of a VM whose configuration declares none, or that is being imported. */
export function takeOverDisks(
  live: LiveDisk[],
  labelOf = (_: LiveDisk, index: number): string => `disk${index}`,
): ObservedDisk[] {
  return live
    .filter(({ firstClass }) => !firstClass)
    .map((disk, index) => ({
      label: labelOf(disk, index),
      attach: false,
      keep_on_remove: false,
      ...valuesOf(disk),
    }));
}

function valuesOf(live: LiveDisk, stored?: Disk): ObservedDisk {
  const { device, backing, slot } = live;
  const allocation = device.storageIOAllocation;
  const ownFile = !stored?.attach;
  return {
    ...formatFlags(live, stored),
    provisioning: live.format,
    size: stored?.attach || stored?.rdm_lun ? (stored.size ?? 0) : live.size,
    path: ownFile ? live.path : stored.path,
    datastore_id: backing.datastore?.value ?? stored?.datastore_id ?? "",
    ...describePosition(slot, stored),
    disk_mode: stored && !takesDiskMode(stored) ? stored.disk_mode : backing.diskMode || stored?.disk_mode,
    disk_sharing: backing.sharing || "sharingNone",
    write_through: backing.writeThrough ?? false,
    io_limit: allocation?.limit ?? -1,
    io_reservation: allocation?.reservation ?? 0,
    io_share_level: allocation?.shares?.level ?? "normal",
    io_share_count: observedCount(allocation?.shares, stored?.io_share_count),
    uuid: backing.uuid ?? "",
    key: device.key,
    device_address: addressOf(slot),
  };
}

/** The flags record what was asked for. An attached disk was asked for nothing, so there they are the truth. */
function formatFlags(live: LiveDisk, stored: Disk | undefined): ObservedDisk {
  if (!stored || stored.attach || stored.rdm_lun) return flagsOf(live.format);
  const flags = flagsOf(requestedFormat(stored, live.format));
  return {
    thin_provisioned: stored.thin_provisioned ?? flags.thin_provisioned,
    eagerly_scrub: stored.eagerly_scrub ?? flags.eagerly_scrub,
  };
}
