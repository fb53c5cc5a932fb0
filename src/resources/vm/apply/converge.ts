import { ArgumentError } from "../../../schema/diagnostics.ts";
import { isFault } from "../../../vsphere/index.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import { writeLabels } from "../../inventory/tags-and-attributes.ts";
import { markAsVm } from "../../shared/vm/template.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmEdit, WriteContext } from "../fields.ts";
import { customizationDigest } from "../guest/customization-plan.ts";
import { boundToCards, newestCustomizationEvent, withdrawCustomization } from "../guest/customize.ts";
import { checkpointParts } from "./checkpoint.ts";
import { goalOf, prepareForChanges, startOrMakeTemplate, suspendIfAsked } from "./goal.ts";
import type { Named } from "./look-up.ts";
import { CUSTOMIZATION_MARK, markUnlessRefused } from "./mark.ts";
import { forgetBirth } from "./progress.ts";
import type { Stage } from "./stages.ts";
import { finishingStages, runningStages, shapingStages } from "./stages.ts";
import { withRecommendations } from "./storage-drs.ts";

/** Takes a VM that exists, whether new or old, to what the edit wants. This is the one road that every VM goes. */
export async function converge(prepared: VmEdit, named: Named, found: LiveVm, context: WriteContext): Promise<void> {
  const { vc, gate, signal } = context;
  const notes = notesOf(context);
  const resumed = notes.unfinished !== undefined;
  const goal = goalOf(prepared, found, context);
  let machine = await prepareForChanges(goal, prepared, found, context);
  let edit = await withRecommendations(vc, prepared, machine);
  const { wanted, prior } = edit;
  const run = (stage: Stage): Promise<void> =>
    repeatOnVm(vc, machine.ref, async (again) => {
      if (again) machine = await rereadLiveVm(vc, machine.ref);
      if (machine.config.template && stage(edit, machine).some((step) => !step.suitsTemplate))
        machine = await markAsVm(vc, machine, edit.found);
      const steps = stage(edit, machine);
      for (const { does, send } of steps) {
        context.log("info", `VM ${JSON.stringify(wanted.name)}: ${does}`);
        await send(context);
      }
      if (steps.length > 0) machine = await rereadLiveVm(vc, machine.ref);
    });

  for (const stage of shapingStages(machine)) await run(stage);
  edit = await checkpointParts("write", edit, machine, context);
  for (const stage of finishingStages) await run(stage);
  await checkpointParts("after", edit, machine, context);

  const { folder } = named;
  if (folder && machine.pool?.type !== "VirtualApp" && folder.value !== machine.folder?.value) {
    await repeatOnVm(vc, machine.ref, () =>
      gate.task("MoveIntoFolder_Task", folder, { list: [machine.ref] }, { signal }),
    );
  }
  await writeLabels(machine.ref, wanted, prior, context, { release: prior?.imported === true });
  await customize(edit, named, machine, resumed, context);

  const booted = await startOrMakeTemplate(goal, edit, machine, context);
  // A boot resets each card's connection.
  const setsConnections = wanted.network_interface.some(({ connected }) => connected !== null);
  if (booted && (setsConnections || goal.power === "suspended")) machine = await rereadLiveVm(vc, machine.ref);
  for (const stage of runningStages) await run(stage);
  await suspendIfAsked(goal, machine, context);
  forgetBirth(notes);
}

/** Stages the customization, which the guest carries out at its next boot. */
async function customize(
  { wanted, prior }: VmEdit,
  { customization }: Named,
  machine: LiveVm,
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
    if (!notes.unfinished) await markUnlessRefused(context, ref, CUSTOMIZATION_MARK);
    await withdrawCustomization(context, machine);
    await repeatOnVm(vc, ref, (again) =>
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
