import type { Located } from "../../../schema/definition.ts";
import type { Field } from "../../../schema/fields.ts";
import { isEmpty, isKnown } from "../../../schema/value.ts";
import { workingValues } from "../../../schema/working.ts";
import type { Client } from "../../../vsphere/index.ts";
import { findOne } from "../../../vsphere/inventory.ts";
import { findByInstanceUuid, findByUuid } from "../../../vsphere/vm/find.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { readLiveVm, rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { readAllLabels } from "../../inventory/tags-and-attributes.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmDraft, VmFields, VmPart, VmState, VmValues } from "../fields.ts";
import { parts, vmFields } from "../fields.ts";
import { canRestart } from "../part.ts";
import { describable } from "./describable.ts";
import { locate } from "./locate.ts";

async function findForImport(vc: Client, id: string): Promise<LiveVm> {
  let found: LiveVm | undefined;
  if (/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(id))
    found = (await findByUuid(vc, id)) ?? (await findByInstanceUuid(vc, id));
  else if (/^(vm-)?\d+$/.test(id)) found = await readLiveVm(vc, id);
  return found ?? rereadLiveVm(vc, await findOne(vc, { types: ["VirtualMachine"], name: id, root: "vm", what: "VM" }));
}

/** Takes in the VM's devices, apart from volumes that belong to someone else. */
export async function importVm(id: string, context: Context): Promise<Located<VmFields>> {
  return takeOver(await findForImport(context.vc, id), context);
}

export async function takeOver(vm: LiveVm, context: Context): Promise<Located<VmFields>> {
  const { vc } = context;
  const { config, ref } = vm;
  notesOf(context).origin = "import";
  const adopted = await Promise.all([
    readAllLabels(vc, ref, vm.customValue),
    ...parts.map(async (part) => describable(part, (await part.adopt?.(vm, vc)) ?? {}, config.name, context.report)),
  ]);
  return Object.assign(
    { id: config.uuid, moid: ref.value, imported: true },
    config.template && { template: true },
    ...adopted,
  );
}

/**
 * State holds only what was declared or imported. Before a plan restarts the VM over a device that is newly declared, or
 * after an import over any such argument, this looks at what the VM has already.
 */
export async function withUndeclared(prior: VmState, planned: VmDraft, context: Context): Promise<VmState> {
  const { vc } = context;
  // What a mapping reads, every refresh has stored.
  const isUnread = ([name, field]: [keyof VmValues, Field]): boolean =>
    canRestart(field) &&
    !("api" in field) &&
    isEmpty(prior[name]) &&
    isKnown(planned[name]) &&
    !isEmpty(planned[name]) &&
    (prior.imported === true || Array.isArray(planned[name]));
  const unread = (part: VmPart): [keyof VmValues, Field][] =>
    part.adopt ? [] : (Object.entries(part.fields) as [keyof VmValues, Field][]).filter(isUnread);
  const asked = parts.filter((part) => unread(part).length > 0);
  const vm = asked.length > 0 ? await locate(prior, context) : undefined;
  if (!vm) return prior;
  const wanted = workingValues(vmFields, planned);
  const observer = { vc, server: await vc.about(), isBaseline: true };
  const baselines = asked.map(async (part) => {
    const observed = await part.observe(vm, wanted, observer);
    return unread(part).map(([name]) => [name, observed[name] ?? prior[name]]);
  });
  return { ...prior, ...Object.fromEntries((await Promise.all(baselines)).flat()) };
}
