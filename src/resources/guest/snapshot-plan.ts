/** What a snapshot's plan deletes, and whether a new one can be taken. */
import type { Plan, State } from "../../schema/definition.ts";
import { formatPath, quoteAll } from "../../schema/diagnostics.ts";
import { isKnown } from "../../schema/value.ts";
import type { VirtualMachineSnapshotTree } from "../../vsphere/generated/vim.ts";
import { unescapeName } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { namesOf } from "../shared/lookup.ts";
import { willExist } from "../shared/planned.ts";
import { flatten, snapshotsOf } from "../shared/vm/snapshots.ts";
import { Needs, named } from "../storage/needs.ts";
import type { fields } from "./snapshot-fields.ts";
import { idOf, isTwinOf, snapshotWithId } from "./snapshot-tree.ts";

export async function planSnapshot(plan: Plan<typeof fields>, context: Context): Promise<void> {
  const { prior, replace } = plan;
  if (!prior) return planCreation(plan, context);
  if (replace.length === 0) return;
  // The server tells what a snapshot holds, not what was asked for, so an import can only guess these two.
  if (context.notes.imported && replace.every(([name]) => name === "memory" || name === "quiesce")) {
    const detail = "It was imported, so memory and quiesce are only recorded. Use -replace to take a new one.";
    context.report.warn(`The snapshot "${prior.snapshot_name}" stays as it is`, detail, replace[0]);
    replace.length = 0;
    return;
  }
  await announceDeletion(prior, `A change of ${replace.map(formatPath).join(", ")} takes a new one.`, context);
}

export async function announceDeletion(it: State<typeof fields>, why: string, context: Context): Promise<void> {
  const { vc, offline, report } = context;
  const found = offline ? undefined : await snapshotWithId(vc, it.virtual_machine_uuid, it.id);
  const [vm = it.virtual_machine_uuid] = await namesOf(vc, found && [found.vm]);
  const along = it.remove_children && found ? nameDescendants(found, context) : "";
  const summary = `The snapshot "${it.snapshot_name}" of VM "${vm}" will be deleted`;
  report.warn(summary, `${why} The VM can no longer be reverted to it.${along}`);
}

/** Says what `remove_children` takes along, and notes it for the apply, which deletes no others. */
export function nameDescendants(snapshot: VirtualMachineSnapshotTree, { notes }: Context): string {
  const descendants = flatten(snapshot.childSnapshotList);
  notes.descendants = descendants.map(idOf);
  const names = descendants.map(({ name }) => unescapeName(name));
  return names.length > 0 ? ` remove_children also deletes ${quoteAll(names)}.` : "";
}

async function planCreation(plan: Plan<typeof fields>, context: Context): Promise<void> {
  const { planned, predecessor, presumed, offline } = plan;
  const { snapshot_name: name, description } = planned;
  willExist("snapshot", name, context);
  if (offline) return;
  const needs = new Needs(`the snapshot${named(name)}`, predecessor !== null, context);
  const vm = await needs.vm("virtual_machine_uuid", planned.virtual_machine_uuid);
  if (!vm || !isKnown(name) || !isKnown(description)) return;
  const twins = (await snapshotsOf(context.vc, vm)).filter(isTwinOf({ name, description }));
  const other = twins.find((it) => idOf(it) !== predecessor?.id);
  if (other && predecessor)
    return needs.lack("snapshot_name", `The VM's ${idOf(other)} has that name and description already.`);
  const twin = presumed ? twins[0] : other;
  if (!twin) return;
  const along = planned.remove_children ? nameDescendants(twin, context) : "";
  // The CLI shows a provider only the successor of a tainted object.
  const detail =
    "If it is this resource's, and tainted, it is deleted and taken anew. Otherwise the apply stops, and says how to import it.";
  context.report.warn(`The snapshot "${name}" exists already, as ${idOf(twin)}`, `${detail}${along}`, [
    "snapshot_name",
  ]);
}
