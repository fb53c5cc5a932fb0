import { observeAddresses } from "../../../vsphere/vm/addresses.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { NoConfigurationError } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { readLabels } from "../../inventory/tags-and-attributes.ts";
import { noticeMark } from "../apply/progress.ts";
import { NO_CHANGE } from "../edit/effects.ts";
import { notesOf } from "../edit/notes.ts";
import type { ObservedVm, VmState, VmValues } from "../fields.ts";
import { parts } from "../fields.ts";
import { observePending } from "../guest/customization-plan.ts";
import { observeProtection } from "../plan/protection.ts";
import { takeOver } from "./import.ts";
import { locate } from "./locate.ts";
import type { Reading } from "./reading.ts";
import { observePolicies, readingOf } from "./reading.ts";

export async function readVm(stored: VmState, context: Context): Promise<(ObservedVm & { id?: string }) | undefined> {
  const reading = await readingOf(stored, context);
  let machine: LiveVm | undefined;
  try {
    machine = await locate(stored, context, reading?.machine);
  } catch (error) {
    if (!(error instanceof NoConfigurationError)) throw error;
    context.report.warn(`${JSON.stringify(stored.name)} cannot be read`, `${error.message} Its state is kept.`);
    return NO_CHANGE;
  }
  if (!machine) return undefined;
  const notes = notesOf(context);
  notes.instanceUuid = machine.config.instanceUuid;
  noticeMark(machine, context);
  for (const part of parts) part.note?.(machine, notes);
  // The oldest state versions keep nothing but the UUID.
  const found = stored.imported && !stored.moid ? await takeOver(machine, context) : {};
  return {
    ...(await observe(machine, stored, reading?.moid === machine.ref.value ? reading : undefined, context)),
    ...found,
    ...(await observeProtection(machine, context)),
    customization_pending: observePending(stored, context),
    id: machine.config.uuid,
  };
}

/** What the server says about the things that `stored` manages, and nothing else. */
async function observe(
  vm: LiveVm,
  stored: VmValues,
  reading: Reading | undefined,
  context: Context,
): Promise<ObservedVm> {
  const { vc } = context;
  const { config, ref, guest } = vm;
  const server = await vc.about();
  const policies = observePolicies(vm, stored, reading, context);
  const observer = { vc, server, policies };
  const observed = await Promise.all([
    readLabels(vc, ref, stored, vm.customValue, reading?.tags),
    ...parts.map((part) => part.observe(vm, stored, observer)),
  ]);
  return Object.assign({}, ...observed, observeAddresses(guest, stored.ignored_guest_ips ?? []), NO_CHANGE, {
    uuid: config.uuid,
    moid: ref.value,
    change_version: config.changeVersion,
    power_state: vm.power,
    template: stored.template === null ? undefined : config.template,
    vmware_tools_status: guest["guest.toolsRunningStatus"] ?? "",
  } satisfies ObservedVm);
}
