/** What the gate lets a VM's apply do. For an update that is read from `planned_effects`, which the user saw. */
import { changedArguments } from "../../../schema/compare.ts";
import { isA } from "../../../vsphere/index.ts";
import { identityOfDevice, OTHER_DEVICES } from "../../../vsphere/strikes.ts";
import type { Context } from "../../define.ts";
import { type Effect, each } from "../../gate/gate.ts";
import type { Change } from "../../gate/guarded.ts";
import { type Disk, pairDisks } from "../disks/fields.ts";
import { type Vm, type VmFields, type VmState, vmFields } from "../fields.ts";
import { locate } from "../locate.ts";
import { notesOf, type VmNotes } from "../notes.ts";
import { datastoreById } from "../placement/lookups.ts";
import { deletionOf, describeNic, isPlanned } from "./entries.ts";

export function allowedEffects({ prior, planned }: Change<VmFields>, context: Context): Promise<Effect[]> | Effect[] {
  const { birth } = notesOf(context);
  if (!planned) return ofDestroy(prior as VmState, context);
  if (birth && (!prior || notesOf(context).unfinished === "birth")) return ofBirth(birth, planned);
  return prior ? ofUpdate(prior, planned, context) : [];
}

/** An adopted VM may be in use, so a creation takes nothing from it but what its source brought, and no disk. */
function ofBirth({ moid, brought }: NonNullable<VmNotes["birth"]>, planned: Vm): Effect[] {
  const stops = planned.template || planned.power_state === "off";
  return [
    ...(["move", "migrate", "customize"] as const).map((harm) => ({ harm, target: moid })),
    ...each("stop", stops ? [moid] : []),
    ...each("suspend", planned.power_state === "suspended" ? [moid] : []),
    ...each("detach", [OTHER_DEVICES, ...brought.map(({ identity }) => identity)]),
  ];
}

async function ofUpdate(prior: VmState, planned: Vm, context: Context): Promise<Effect[]> {
  const moid = await moidOf(prior, context);
  const changes: string[] = changedArguments(vmFields, planned, prior);
  const when = (allowed: unknown, harm: Effect["harm"], target = moid): Effect[] => (allowed ? [{ harm, target }] : []);
  const continued = pairDisks(planned.disk, prior.disk, prior);
  const leaving = prior.disk.filter((_, index) => !continued.includes(index));
  const deleted = prior.disk.filter((disk) => isPlanned("delete_disk", planned, deletionOf(disk)));
  const removed = prior.network_interface.filter((nic) =>
    isPlanned("remove_network_interface", planned, describeNic(nic)),
  );
  const suspends = planned.power_state === "suspended";
  return [
    ...when(isPlanned("restart", planned) || (isPlanned("power_off", planned) && !suspends), "stop"),
    ...when(suspends && (isPlanned("power_off", planned) || prior.power_state === "off"), "suspend"),
    ...when(isPlanned("migrate", planned), "migrate"),
    ...when(isPlanned("migrate", planned) || changes.includes("folder"), "move"),
    ...when(isPlanned("customize", planned), "customize"),
    ...when(changes.length > 0, "detach", OTHER_DEVICES),
    ...each("delete", await identitiesOf(deleted, context)),
    ...each("detach", await identitiesOf(leaving, context)),
    ...each(
      "detach",
      removed.map(({ mac_address: mac, key }) => mac?.toLowerCase() || `interface ${key}`),
    ),
  ];
}

/** Any disk may be detached, since that is how a destroy spares one. */
async function ofDestroy(prior: VmState, context: Context): Promise<Effect[]> {
  const moid = await moidOf(prior, context);
  const found = moid ? await context.vc.read("VirtualMachine", moid, ["config.hardware.device"]) : undefined;
  const attached = (found?.["config.hardware.device"] ?? []).filter((device) => isA(device, "VirtualDisk"));
  const own = prior.disk.filter((disk) => !disk.attach && !disk.keep_on_remove);
  return [
    { harm: "stop", target: moid },
    ...each("delete", [moid, ...(await identitiesOf(own, context)), ...(notesOf(context).sourceDisks ?? [])]),
    ...each("detach", attached.map(identityOfDevice)),
  ];
}

/** The oldest state versions keep nothing but the UUID. */
async function moidOf(prior: VmState, context: Context): Promise<string | undefined> {
  return prior.moid || (await locate(prior, context))?.ref.value;
}

function identitiesOf(disks: Disk[], { vc }: Context): Promise<string[]> {
  const identityOf = async ({ uuid, datastore_id: id, path }: Disk): Promise<string> =>
    uuid || `[${id && (await datastoreById(vc, id))?.name}] ${path}`;
  return Promise.all(disks.map(identityOf));
}
