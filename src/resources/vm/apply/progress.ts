/** How far a VM has got. Nothing else writes the notes by which a later apply takes up an unfinished one. */

import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { isA } from "../../../vsphere/index.ts";
import { identityOfDevice } from "../../../vsphere/strikes.ts";
import { liveCards } from "../../../vsphere/vm/cards.ts";
import { liveDisks, looksNative } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import type { VmNotes } from "../edit/notes.ts";
import { notesOf } from "../edit/notes.ts";
import type { ObservedVm, VmValues } from "../fields.ts";
import { hasPendingCustomization } from "../guest/customize.ts";
import { CUSTOMIZATION_MARK, clearMark, isBirthMark, markOf, RESTART_MARK } from "./mark.ts";

export function noteBirth({ ref }: LiveVm, brought: vim.VirtualDevice[], notes: VmNotes): void {
  const identified = brought.map((device) => ({ key: device.key, identity: identityOfDevice(device) }));
  const disks = brought.filter((device) => isA(device, "VirtualDisk")).map(identityOfDevice);
  Object.assign(notes, { unfinished: "birth", birth: { moid: ref.value, brought: identified }, sourceDisks: disks });
}

/** Nobody saw an adopted VM as it was made. Its disks are the source's only if it has just as many of its own. */
export function provenDevices(
  { config, namesakes, devices, power }: LiveVm,
  wanted: VmValues,
  diskCount: number,
): vim.VirtualDevice[] {
  const native = liveDisks(config, namesakes).filter(looksNative);
  return [
    ...(native.length === diskCount ? native.map(({ device }) => device) : []),
    // A VM is started only once it has its network interfaces.
    ...(power === "off" ? liveCards(devices).slice(0, wanted.network_interface.length) : []),
  ];
}

/** Returns the keys of the devices that may be someone else's. */
export function resumeBirth({ ref, devices }: LiveVm, notes: VmNotes): ReadonlySet<number> {
  const { brought = [] } = notes.birth ?? {};
  notes.birth = { moid: ref.value, brought };
  const isBrought = (device: vim.VirtualDevice): boolean =>
    brought.some(({ key, identity }) => key === device.key && identity === identityOfDevice(device));
  return new Set(devices.filter((device) => !isBrought(device)).map(({ key }) => key));
}

export function forgetBirth(notes: VmNotes): void {
  notes.birth = undefined;
}

/** The VM is to be started and waited for, by this apply or the next. */
export function noteStartIsOwed(notes: VmNotes): void {
  notes.unfinished = "start";
}

export function noteFinished(notes: VmNotes): void {
  notes.unfinished = undefined;
}

/** What the mark tells of an apply that was killed. */
export function noticeMark(vm: LiveVm, context: Context): void {
  const notes = notesOf(context);
  if (notes.stuckMark !== markOf(vm)) notes.stuckMark = undefined;
  const mark = notes.stuckMark ? undefined : markOf(vm);
  const awaitsBoot = mark === RESTART_MARK && vm.power === "off" && hasPendingCustomization(vm);
  notes.staged = mark === CUSTOMIZATION_MARK || awaitsBoot || undefined;
  if (mark === RESTART_MARK) notes.unfinished ??= "start";
  const isLeftOver = context.refreshing && isBirthMark(mark) && !notes.unfinished && !vm.config.template;
  notes.marked = isLeftOver || undefined;
}

/** The read that follows a write still sees the mark, so the notes are dropped only with it. */
export async function finishUpdate(vm: MoRef, context: Context): Promise<ObservedVm> {
  const outputs = await clearMark(context, vm);
  Object.assign(notesOf(context), { unfinished: undefined, staged: undefined });
  return outputs;
}
