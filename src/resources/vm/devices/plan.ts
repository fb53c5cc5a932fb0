import { changedArguments, sameField } from "../../../schema/compare.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import type { Planning } from "../planning.ts";
import { planCdroms } from "./cdrom.ts";
import { controllerFields, countArgument } from "./controllers.ts";
import { pciFields } from "./pci.ts";
import { planScsiRestarts, refuseWideSlots, takesOverScsi, usesScsiBlocks } from "./scsi-plan.ts";
import { BUS_KINDS } from "./slots.ts";
import { planTpm } from "./tpm.ts";
import { videoBlock } from "./video.ts";

/** Plans every device but disks and network cards. It runs after the disks, which may raise the controller counts. */
export function planDevices(planning: Planning): void {
  const { config, planned, prior, restarts, report, name } = planning;
  planCdroms(planning);
  planTpm(planning);
  refuseWideSlots(planning);
  if (!prior) return;

  const hadScsi = prior.scsi_controller_count !== 0;
  const takesOver = takesOverScsi(planning, prior);
  const gainsFirst = !hadScsi && planned.scsi_controller_count !== prior.scsi_controller_count;
  // An inherited type is no request, so it replaces no controller of someone else's.
  if (config.scsi_type === null && (gainsFirst || takesOver)) planned.scsi_type = UNKNOWN;
  const perBus = takesOver || usesScsiBlocks(planning);
  if (perBus) planScsiRestarts(planning, prior);
  else if (hadScsi) restarts.addChanged(controllerFields, planned, prior);
  for (const kind of BUS_KINDS) {
    const argument = countArgument(kind);
    const [count, stored] = [planned[argument], prior[argument] ?? 0] as const;
    if (count === stored || count === null) continue;
    // Of the controllers, only an unshared SCSI one can be added to a running VM.
    const cold =
      kind === "sata" || kind === "nvme" || (kind === "scsi" && !perBus && planned.scsi_bus_sharing !== "noSharing");
    if (isKnown(count) && count < stored) {
      report.warn(
        `The controllers of ${name} stay`,
        `Lowering ${argument} stops managing the others; it removes none.`,
        [argument],
      );
    } else if (cold) restarts.add([argument], count);
  }

  const { video_card: video, pci_device_id: pci } = planned;
  if ((!isKnown(video) || video.length > 0) && !sameField(videoBlock, video, prior.video_card)) {
    restarts.add(["video_card"], config.video_card);
  }
  const onlyReleases =
    prior.imported && isKnown(pci) && (pci ?? []).every((id) => prior.pci_device_id?.includes(id as string));
  if (!onlyReleases && changedArguments(pciFields, planned, prior).length > 0) restarts.add(["pci_device_id"], pci);
}
