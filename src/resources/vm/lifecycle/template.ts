import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import type { Context, Server } from "../../define.ts";
import { type Machine, rereadMachine } from "../machine.ts";
import { markOf, setMark } from "../mark.ts";
import type { Targets } from "../placement/targets.ts";
import { untilSettled } from "../settle.ts";
import type { Step } from "../steps.ts";

const EDITABLE = ["changeVersion", "name", "annotation"];

/** A template takes a new name and new notes. For anything else it has to be a VM. */
export function needsVm(step: Step): boolean {
  if (step.do !== "reconfigure") return true;
  const sent = Object.entries(step.spec).filter(([, it]) => (Array.isArray(it) ? it.length > 0 : it !== undefined));
  return sent.some(([field]) => !EDITABLE.includes(field));
}

/** A template is in no pool. This is the one at the root of its host's cluster. */
export async function rootPoolOf(vc: Client, { host }: Machine): Promise<MoRef | undefined> {
  const owner = host && (await vc.read("HostSystem", host.value, ["parent"]))?.parent;
  return owner && (await vc.read(owner.type as "ComputeResource", owner.value, ["resourcePool"]))?.resourcePool;
}

export async function markAsVm(vc: Client, machine: Machine, targets?: Targets): Promise<Machine> {
  const { ref } = machine;
  const pool = targets?.pool?.ref ?? (await rootPoolOf(vc, machine));
  if (!pool) throw new ArgumentError("resource_pool_id", "a template needs a pool to become a VM. Set one.");
  const host = targets?.pool ? targets.host : machine.host;
  await untilSettled(vc, ref, async (again) => {
    if (!again || (await rereadMachine(vc, ref)).config.template)
      await vc.call("MarkAsVirtualMachine", ref, { pool, host });
  });
  return rereadMachine(vc, ref);
}

/** Nothing that fails may leave a template as a VM. */
export async function stowAgain(ref: MoRef, name: string, context: Context): Promise<void> {
  const { report } = context;
  await markAsTemplate(context, ref).catch((error: unknown) =>
    report.warn(`Template ${JSON.stringify(name)} may be left as a VM`, `It could not be converted back. ${error}`),
  );
}

export async function markAsTemplate(server: Server, ref: MoRef): Promise<void> {
  const { vc } = server;
  await untilSettled(vc, ref, async () => {
    const machine = await rereadMachine(vc, ref);
    if (machine.config.template) return;
    // A template's advanced settings cannot be edited, and its clones would inherit the mark.
    if (markOf(machine)) await setMark(server, ref, "");
    await vc.call("MarkAsTemplate", ref);
  });
}
