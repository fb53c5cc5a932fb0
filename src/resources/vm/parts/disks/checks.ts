/** What only the server can show to be wrong with a plan's disks. */

import { isKnown, isWhollyKnown } from "../../../../schema/value.ts";
import { disksOf } from "../../../../vsphere/vm/live-vm.ts";
import { traitsOf, whyFormatIsFixed } from "../../../../vsphere/vm/placement.ts";
import { attachmentsOf } from "../../../storage/disks/files.ts";
import type { Inquiry } from "../../edit/inquiry.ts";
import { ifAllowed, lookAtFile, requireFile } from "../../edit/inquiry.ts";
import { bindDisks } from "./bind.ts";
import { asksForFormat, requestedFormat } from "./format.ts";
import { assertMappings } from "./raw.ts";
import { findLunConflict } from "./shared.ts";
import type { DiskFindings, DiskValues, DiskView } from "./view.ts";

type DiskInquiry = Inquiry<DiskView, DiskFindings>;

export async function checkDisks(inquiry: DiskInquiry): Promise<void> {
  const { wanted, found, planning, context } = inquiry;
  await ifAllowed(checkFiles(inquiry));
  const conflict = await findLunConflict(context.vc, wanted, planning.prior, found);
  if (conflict) {
    const detail = `${conflict.problem} Unless this run first removes that mapping, the apply fails.`;
    planning.report.warn(`A LUN of ${planning.name} is in use`, detail, conflict.path);
  }
  await checkMappingFiles(inquiry);
  if (planning.prior) await checkEdits(inquiry, planning.prior);
}

async function checkMappingFiles({ wanted, planning: { config, report, name }, context }: DiskInquiry): Promise<void> {
  for (const [index, { rdm_lun: lun, uuid, attach, label, datastore_id: own }] of wanted.disk.entries()) {
    if (!lun || uuid || attach || !isKnown(config.disk) || !isKnown(config.disk[index]?.datastore_id)) continue;
    const id = own || wanted.datastore_id;
    const { type = "", capability } = (id ? await traitsOf(context.vc, id) : undefined) ?? {};
    if (!/^(NFS|vsan)/.test(type) || capability?.rawDiskMappingsSupported) continue;
    const detail = `Its mapping file would lie on ${id}, which is ${type}. Set datastore_id to a VMFS datastore.`;
    report.error(`Cannot map disk ${JSON.stringify(label)} of ${name}`, detail, ["disk", index, "datastore_id"]);
  }
}

async function checkFiles(inquiry: DiskInquiry): Promise<void> {
  const {
    wanted,
    planning: { prior, predecessor },
    context,
    lacks,
  } = inquiry;
  for (const [index, disk] of wanted.disk.entries()) {
    if (disk.attach) await requireFile("disk", index, disk, prior?.disk, inquiry);
    if (disk.attach || !predecessor) continue;
    const seen = await lookAtFile(disk.datastore_id ?? wanted.datastore_id, disk.path, inquiry);
    if (!seen?.exists) continue;
    const goes =
      !disk.keep_on_remove &&
      (await attachmentsOf(context.vc, seen.file)).some(({ vm }) => vm.value === predecessor.moid);
    if (!goes) lacks(["disk", index, "path"], `${seen.file.name} is kept, so no new disk can take its path.`);
  }
}

async function checkEdits({ wanted, found, planning, context }: DiskInquiry, prior: DiskValues): Promise<void> {
  const { luns } = found;
  const { config, planned, report, name } = planning;
  const decided =
    isKnown(config.disk) &&
    config.disk.every((disk) => isWhollyKnown({ ...disk, datastore_id: disk.attach && disk.datastore_id }));
  const outputs = (isKnown(planned.disk) ? planned.disk : []).map((disk) => [disk.device_address, disk.provisioning]);
  const grows = wanted.disk.some(
    (disk) => !prior.disk.some(({ uuid, size }) => uuid === disk.uuid && size === disk.size),
  );
  if (!decided || (isWhollyKnown(outputs) && !grows && luns.size === 0)) return;
  const machine = await planning.live();
  if (!machine) return;

  const { bound } = bindDisks({ ...planning, wanted, found }, disksOf(machine));
  assertMappings(bound, luns);
  for (const { wanted: disk, prior: stored, live, index } of bound) {
    if (!live || disk.attach) continue;
    const subject = `disk ${JSON.stringify(disk.label)} of ${name}`;
    if (!stored) {
      report.warn(`Taking over ${subject}`, `${live.backing.fileName} is already on that slot, with that size.`, [
        "disk",
        index,
      ]);
      continue;
    }
    if (disk.rdm_lun) continue;
    const format = requestedFormat(disk, live.format);
    const converts = format !== live.format && asksForFormat(disk, stored, live.format);
    if (live.raw && (converts || disk.size !== stored.size)) {
      const detail = `It maps ${live.raw.deviceName}, whose size and format its storage array decides. Undo the edit, or put rdm_lun in place of size.`;
      report.error(`Cannot change ${subject}`, detail, ["disk", index]);
    } else if (live.backing.parent && (converts || disk.size !== stored.size)) {
      const detail =
        "A disk of a linked clone, or with a snapshot, cannot grow or change format. Delete the VM's snapshots first.";
      report.error(`Cannot change ${subject}`, detail, ["disk", index]);
    } else if (converts && format !== "thin" && disk.datastore_id) {
      // Trying would restart the VM for nothing, and with enforce_format at every apply.
      const reason = await whyFormatIsFixed(context.vc, disk.datastore_id);
      const detail = `${reason} Move it to another datastore, or keep it ${live.format}.`;
      if (reason) report.error(`Cannot convert ${subject} to ${format}`, detail, ["disk", index]);
    }
  }
}
