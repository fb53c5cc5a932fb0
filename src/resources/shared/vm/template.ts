/** Turns templates into VMs and back, since a template takes no edit but a new name and new notes. */
import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Pool } from "../../../vsphere/vm/placement.ts";
import { rootPoolOf } from "../../../vsphere/vm/placement.ts";
import type { Context } from "../../define.ts";

export async function markAsVm(
  vc: Client,
  vm: LiveVm,
  place?: { pool: Pool | undefined; host: MoRef | undefined },
): Promise<LiveVm> {
  const { ref } = vm;
  const pool = place?.pool?.ref ?? (await rootPoolOf(vc, vm));
  if (!pool) throw new ArgumentError("resource_pool_id", "a template needs a pool to become a VM. Set one.");
  const host = place?.pool ? place.host : vm.host;
  await repeatOnVm(vc, ref, async (again) => {
    if (!again || (await rereadLiveVm(vc, ref)).config.template)
      await vc.call("MarkAsVirtualMachine", ref, { pool, host });
  });
  return rereadLiveVm(vc, ref);
}

/** `lastEdit` gets the VM just before it becomes a template. */
export async function markAsTemplate(vc: Client, ref: MoRef, lastEdit?: (vm: LiveVm) => Promise<void>): Promise<void> {
  await repeatOnVm(vc, ref, async () => {
    const vm = await rereadLiveVm(vc, ref);
    if (vm.config.template) return;
    await lastEdit?.(vm);
    await vc.call("MarkAsTemplate", ref);
  });
}

/** Nothing that fails may leave a template as a VM. */
export async function restoreTemplate(
  ref: MoRef,
  name: string,
  { vc, report }: Context,
  lastEdit?: (vm: LiveVm) => Promise<void>,
): Promise<void> {
  await markAsTemplate(vc, ref, lastEdit).catch((error: unknown) =>
    report.warn(`Template ${JSON.stringify(name)} may be left as a VM`, `It could not be converted back. ${error}`),
  );
}
