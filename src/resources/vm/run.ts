import { ArgumentError, blaming } from "../../schema/diagnostics.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import { isFault, type MoRef } from "../../vsphere/index.ts";
import { findFolder, normaliseFolderPath } from "../inventory/folders.ts";
import { writeLabels } from "../inventory/labels.ts";
import { bindDisks } from "./disks/bind.ts";
import { requestedFormat } from "./disks/format.ts";
import { liveDisks } from "./disks/live.ts";
import { assertMappings } from "./disks/raw.ts";
import { isPlanned } from "./effects/entries.ts";
import { customizationDigest } from "./guest/customization-plan.ts";
import { boundToCards, findCustomization, newestCustomizationEvent, withdrawCustomization } from "./guest/customize.ts";
import type { Job, WriteContext } from "./job.ts";
import { goalOf, prepareForChanges, startOrStow, suspendIfAsked } from "./lifecycle/apply.ts";
import { markAsVm, needsVm } from "./lifecycle/template.ts";
import { type Machine, rereadMachine } from "./machine.ts";
import { CUSTOMIZATION_MARK, setMark } from "./mark.ts";
import { notesOf } from "./notes.ts";
import { perform } from "./perform.ts";
import { withRecommendations } from "./placement/storage-drs.ts";
import { recordShape } from "./record.ts";
import { untilSettled } from "./settle.ts";
import { connectCards, finishingStages, type Stage, shapingStages } from "./steps.ts";

/** What is looked up by name, before the first write. */
export interface Named {
  folder: MoRef | undefined;
  customization: vim.CustomizationSpec | undefined;
}

export async function findNamed(job: Job, context: WriteContext): Promise<Named> {
  const { wanted, prior, targets } = job;
  const { vc } = context;
  const path = normaliseFolderPath(wanted.folder ?? "");
  const moves =
    !prior || path !== normaliseFolderPath(prior.folder ?? "") || wanted.resource_pool_id !== prior.resource_pool_id;
  const { customized, rotated, staged } = notesOf(context);
  const outdated = customizationDigest(wanted) !== customized || rotated || staged;
  const customizes = prior ? isPlanned("customize", wanted) : outdated;
  const [folder, customization] = await Promise.all([
    moves && targets.pool ? blaming("folder", findFolder(vc, targets.pool.datacenter, "vm", path)) : undefined,
    customizes ? findCustomization(vc, wanted) : undefined,
  ]);
  return { folder, customization };
}

/** Takes a VM that exists, whether new or old, to what the job wants. This is the one road that every VM goes. */
export async function converge(prepared: Job, named: Named, found: Machine, context: WriteContext): Promise<void> {
  const { vc, gate, signal } = context;
  const notes = notesOf(context);
  const resumed = notes.unfinished !== undefined;
  const goal = goalOf(prepared, found, context);
  let machine = await prepareForChanges(goal, prepared, found, context);
  let job = await withRecommendations(vc, prepared, machine);
  const { wanted, prior } = job;
  const run = (stage: Stage): Promise<void> =>
    untilSettled(vc, machine.ref, async (again) => {
      if (again) machine = await rereadMachine(vc, machine.ref);
      if (machine.config.template && stage(job, machine).some(needsVm))
        machine = await markAsVm(vc, machine, job.targets);
      const steps = stage(job, machine);
      for (const step of steps) await perform(step, job, machine, context);
      if (steps.length > 0) machine = await rereadMachine(vc, machine.ref);
    });

  for (const stage of shapingStages(machine)) await run(stage);
  // Only once it is attached does an existing mapping file tell which LUN it maps.
  if (job.targets.luns.size > 0) assertMappings(bindDisks(job, liveDisks(machine.config)).bound, job.targets.luns);
  job = await recordShape(job, machine, context);
  for (const stage of finishingStages) await run(stage);
  if (wanted.disk.length > 0) context.checkpoint({ id: machine.config.uuid, disk: job.wanted.disk });
  warnOfFormats(job, machine, context);

  const { folder } = named;
  if (folder && machine.pool?.type !== "VirtualApp" && folder.value !== machine.folder?.value) {
    await untilSettled(vc, machine.ref, () =>
      gate.task("MoveIntoFolder_Task", folder, { list: [machine.ref] }, { signal }),
    );
  }
  await writeLabels(machine.ref, wanted, prior, context, { release: prior?.imported === true });
  await customize(job, named, machine, resumed, context);

  const booted = await startOrStow(goal, job, machine, context);
  // A boot resets each card's connection.
  const setsConnections = wanted.network_interface.some(({ connected }) => connected !== null);
  if (booted && (setsConnections || goal.power === "suspended")) machine = await rereadMachine(vc, machine.ref);
  await run(connectCards);
  await suspendIfAsked(goal, machine, context);
  notes.birth = undefined;
}

/** Stages the customization, which the guest carries out at its next boot. */
async function customize(
  { wanted, prior }: Job,
  { customization }: Named,
  machine: Machine,
  resumed: boolean,
  context: WriteContext,
): Promise<void> {
  const { vc, gate, signal } = context;
  const notes = notesOf(context);
  const { ref } = machine;
  if (prior && !customization) return;
  // A new VM that already runs was started by an earlier attempt, after that staged the customization.
  if (customization && (prior || machine.power === "off")) {
    const spec = boundToCards(customization, wanted, machine);
    notes.awaitedAfterEvent = prior ? await newestCustomizationEvent(vc, ref) : 0;
    if (!notes.unfinished) await setMark(context, ref, CUSTOMIZATION_MARK);
    await withdrawCustomization(context, machine);
    await untilSettled(vc, ref, (again) =>
      gate.task("CustomizeVM_Task", ref, { spec }, { signal }).catch((error: unknown) => {
        if (!isFault(error, "CustomizationPending")) throw error;
        // What is still pending is our own only if an earlier try, or an earlier apply, was cut short.
        if (again || resumed) return;
        const problem = "an earlier customization still waits for the VM's next boot, and could not be withdrawn.";
        throw new ArgumentError(["clone", 0], `${problem} Start the VM, let it finish, and apply again.`);
      }),
    );
  } else if (customization) notes.awaitedAfterEvent = 0;
  notes.customized = customizationDigest(wanted) as string;
  notes.rotated = undefined;
}

function warnOfFormats(job: Job, { config }: Machine, { report }: WriteContext): void {
  for (const { wanted, prior, live, index } of bindDisks(job, liveDisks(config)).bound) {
    const request = live && requestedFormat(wanted, live.format);
    const asked = !prior || wanted.enforce_format || request !== requestedFormat(prior, live?.format ?? "thin");
    if (!live || wanted.attach || request === live.format || !asked) continue;
    const summary = `The disk ${JSON.stringify(wanted.label)} of VM ${JSON.stringify(job.wanted.name)} is ${live.format}, not ${request}`;
    report.warn(summary, "Its datastore, its storage policy or its source decided that.", ["disk", index]);
  }
}
