/** When an attachment is replaced, and whether a new one can be made. */
import type { Plan } from "../../../schema/definition.ts";
import { blaming } from "../../../schema/diagnostics.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import { rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { isPlanned } from "../../shared/planned.ts";
import { fileOn, isRespelling, plainPath } from "../datastore-files.ts";
import { Needs, named } from "../needs.ts";
import { fateOfDisk } from "../planned-storage.ts";
import type { fields } from "./attachment-fields.ts";
import { chooseSlot, diskWithFile, refuseOwnDirectory } from "./attachment-place.ts";
import { statDisk } from "./files.ts";

type AttachmentPlan = Plan<typeof fields>;

export async function planAttachment(plan: AttachmentPlan, context: Context): Promise<void> {
  const { prior, planned, replace, offline } = plan;
  const { vc, notes, report } = context;
  if (!prior) return offline ? undefined : checkNeeds(plan, context);
  const edited = replace.findIndex(([name]) => name === "path");
  const { path } = planned;
  if (
    edited >= 0 &&
    !offline &&
    isKnown(path) &&
    (await blaming("path", isRespelling(vc, prior.datastore_id, prior.path, path)))
  ) {
    planned.path = prior.path;
    replace.splice(edited, 1);
  }
  // A disk cannot be deleted while it is attached, and its successor need not change any argument here.
  const fate = await fateOfDisk(vc, prior.datastore_id, prior.path);
  if (replace.length === 0 && (fate === "remade" || (fate === "goes" && !isKnown(planned.datastore_id)))) {
    planned.uuid = UNKNOWN;
    replace.push(["uuid"]);
  }
  // A vsphere_virtual_disk whose file has left is made anew, empty, and a replacement would swap the two.
  const isMadeAnew = !isKnown(planned.datastore_id) && isPlanned("file", plainPath(prior.path), context);
  if (!notes.movedTo || (replace.length === 0 && !isMadeAnew)) return;
  const detail = `Its data is now in ${notes.movedTo}, and replacing the attachment would detach that. Move the file back, or remove the attachment and its disk from state, and import them from there. To destroy it as it is, add -refresh=false.`;
  report.error(`${prior.path} was moved`, detail, replace[0] ?? ["path"]);
}

async function checkNeeds({ planned, config, predecessor }: AttachmentPlan, context: Context): Promise<void> {
  const { vc } = context;
  const { datastore_id, path, controller_type } = planned;
  const needs = new Needs(`the attachment of the disk${named(path)}`, predecessor !== null, context);
  const vm = await needs.vm("virtual_machine_uuid", planned.virtual_machine_uuid);
  const hasDatastore = await needs.object("datastore_id", "Datastore", datastore_id);
  if (!isKnown(path)) return;
  if (isKnown(datastore_id) && (await fateOfDisk(vc, datastore_id, path)) === "goes") {
    needs.lack("path", `This run deletes the disk ${path} on ${datastore_id}.`);
  } else if (hasDatastore && isKnown(datastore_id) && !isPlanned("file", plainPath(path), context)) {
    await needs.find("path", async () => {
      const file = await fileOn(vc, datastore_id, path);
      if (file && !(await statDisk(vc, file))) needs.lack("path", `The disk ${file.name} does not exist.`);
    });
  }

  // The same run may give the VM a controller or free a slot, which is no reason to detach a disk on trust.
  if (!vm || !predecessor) return;
  const machine = await rereadLiveVm(vc, vm);
  const disks = liveDisks(machine.config);
  const leaving = await diskWithFile(vc, { datastore_id: "", path: "", ...predecessor }, disks);
  const file = { datastore_id: isKnown(datastore_id) ? datastore_id : "", path };
  if (
    await diskWithFile(
      vc,
      file,
      disks.filter((disk) => disk !== leaving),
    )
  )
    needs.lack("path", `The VM has ${path} attached already.`);
  await needs.find("path", () => refuseOwnDirectory(vc, file, machine));
  const { slot } = config;
  if (!isKnown(controller_type) || !isKnown(slot)) return;
  const devices = machine.devices.filter((device) => device !== leaving?.device);
  await needs.find("slot", () => chooseSlot({ controller_type, slot }, devices));
}
