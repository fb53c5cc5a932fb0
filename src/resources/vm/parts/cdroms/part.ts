import { isKnown, UNKNOWN } from "../../../../schema/value.ts";
import { ifAllowed, keepSpellings, requireFile } from "../../edit/inquiry.ts";
import { part } from "../../part.ts";
import { bindDrives, describeDrive, driveReads, editCdroms, liveDrives, observeCdroms } from "./drives.ts";
import { cdromBlock } from "./fields.ts";
import { findLibraryImages } from "./library-iso.ts";

export const cdroms = part({
  fields: { cdrom: cdromBlock },
  reads: driveReads,
  validate({ cdrom }, report) {
    for (const [index, drive] of (isKnown(cdrom) ? cdrom : []).entries()) {
      if (drive.client_device || drive.path || drive.datastore_id || drive.content_library_item_id) continue;
      report.error(
        `Invalid cdrom[${index}]`,
        "Set either client_device = true, or datastore_id and path, or content_library_item_id.",
        ["cdrom", index],
      );
    }
  },
  async plan({ planned: { cdrom }, prior, restarts }, context) {
    if (!prior) return;
    await keepSpellings(cdrom, prior.cdrom, context);
    if (!isKnown(cdrom)) restarts.add(["cdrom"], UNKNOWN);
    else if (cdrom.length > prior.cdrom.length && !prior.sata_controller_count) restarts.add(["cdrom"], true);
    else if (
      !prior.imported &&
      prior.cdrom.slice(cdrom.length).some((drive) => drive.device_address?.startsWith("ide"))
    ) {
      restarts.add(["cdrom"], true);
    }
  },
  lookUp: async ({ wanted, prior }, vc) => ({ images: await findLibraryImages(vc, wanted.cdrom, prior?.cdrom) }),
  async check(inquiry) {
    for (const [index, cdrom] of inquiry.wanted.cdrom.entries())
      await ifAllowed(requireFile("cdrom", index, cdrom, inquiry.planning.prior?.cdrom, inquiry));
  },
  needsPowerOff: ({ devices }, wanted) => (wanted.cdrom.length > liveDrives(devices).length ? ["cdrom"] : []),
  observe: async ({ devices }, like, { vc }) => ({ cdrom: await observeCdroms(vc, devices, like.cdrom) }),
  adopt: ({ devices }) => ({
    cdrom: liveDrives(devices)
      .slice(0, 2)
      .map((drive) => describeDrive(devices, drive)),
  }),
  write: (edit, { devices, vm }) => editCdroms(devices, edit, vm),
  identify(edit, { devices }) {
    const { bound } = bindDrives(edit, devices);
    const cdrom = edit.wanted.cdrom.map((it, index) => {
      const drive = bound[index];
      return drive
        ? { ...it, key: drive.key, device_address: describeDrive(devices, drive).device_address ?? null }
        : it;
    });
    return { cdrom };
  },
});
