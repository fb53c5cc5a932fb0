import { ArgumentError } from "../../schema/diagnostics.ts";
import { isKnown, isWhollyKnown } from "../../schema/value.ts";
import { workingValues } from "../../schema/working.ts";
import type { Context } from "../define.ts";
import { checkLabels } from "../inventory/labels.ts";
import { checkVgpus } from "./devices/vgpu.ts";
import { bindDisks } from "./disks/bind.ts";
import { requestedFormat } from "./disks/format.ts";
import { liveDisks } from "./disks/live.ts";
import { assertMappings, type Luns } from "./disks/raw.ts";
import { findLunConflict } from "./disks/shared.ts";
import { type Vm, type VmState, vmFields } from "./fields.ts";
import { locate } from "./locate.ts";
import { checkNeeds } from "./needs.ts";
import { isThinOnly } from "./placement/lookups.ts";
import { findTargets } from "./placement/targets.ts";
import type { Planning } from "./planning.ts";
import { checkRequirements } from "./requirements.ts";
import type { Source } from "./sources/source.ts";

/** Brings to plan time the mistakes that only the server can show. */
export async function checkWithServer(planning: Planning, source: Source | undefined, context: Context): Promise<void> {
  const { planned, prior, report } = planning;
  const wanted = workingValues(vmFields, planned);
  checkRequirements(vmFields, wanted, prior ?? undefined, await context.vc.about(), report);
  await checkLabels(planned, context);
  if (report.failed) return;

  const targets = await findTargets(context.vc, wanted, prior);
  const { pool, luns } = targets;
  await checkNeeds(wanted, targets, planning, context);
  await checkVgpus(context.vc, wanted, prior, targets);
  const conflict = await findLunConflict(context.vc, wanted, prior, targets);
  if (conflict) {
    const detail = `${conflict.problem} Unless this run first removes that mapping, the apply fails.`;
    report.warn(`A LUN of ${planning.name} is in use`, detail, conflict.path);
  }
  if (pool?.ref.type === "VirtualApp" && wanted.template)
    throw new ArgumentError("template", "a member of a vApp cannot be a template. Give it a resource pool.");
  if (pool?.ref.type === "VirtualApp" && wanted.folder && wanted.folder !== prior?.folder) {
    throw new ArgumentError("folder", "a member of a vApp has no folder of its own. Remove folder.");
  }
  if (prior) return checkDisks(wanted, prior, luns, planning, context);
  await source?.check(wanted, planning);
}

async function checkDisks(wanted: Vm, prior: VmState, luns: Luns, planning: Planning, context: Context): Promise<void> {
  const { config, planned, report, name } = planning;
  const decided =
    isKnown(config.disk) &&
    config.disk.every((disk) => isWhollyKnown({ ...disk, datastore_id: disk.attach && disk.datastore_id }));
  const outputs = (isKnown(planned.disk) ? planned.disk : []).map((disk) => [disk.device_address, disk.provisioning]);
  const grows = wanted.disk.some(
    (disk) => !prior.disk.some(({ uuid, size }) => uuid === disk.uuid && size === disk.size),
  );
  if (!decided || (isWhollyKnown(outputs) && !grows && luns.size === 0)) return;
  const machine = await locate(prior, context);
  if (!machine) return;

  const { bound } = bindDisks({ ...planning, wanted }, liveDisks(machine.config));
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
    const converts = format !== live.format && (disk.enforce_format || format !== requestedFormat(stored, live.format));
    if (live.raw && (converts || disk.size !== stored.size)) {
      const detail = `It maps ${live.raw.deviceName}, whose size and format its storage array decides. Undo the edit, or put rdm_lun in place of size.`;
      report.error(`Cannot change ${subject}`, detail, ["disk", index]);
    } else if (live.backing.parent && (converts || disk.size !== stored.size)) {
      const detail =
        "A disk of a linked clone, or with a snapshot, cannot grow or change format. Delete the VM's snapshots first.";
      report.error(`Cannot change ${subject}`, detail, ["disk", index]);
    } else if (converts && disk.datastore_id && (await isThinOnly(context.vc, disk.datastore_id))) {
      // Trying would restart the VM for nothing, and with enforce_format at every apply.
      const detail = "Its NFS datastore holds only thin disks. Move it to another datastore, or keep it thin.";
      report.error(`Cannot convert ${subject} to ${format}`, detail, ["disk", index]);
    }
  }
}
