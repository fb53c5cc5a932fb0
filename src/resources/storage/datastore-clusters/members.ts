/** The datastores of a datastore cluster: which of them takes something new, and which VMs lie on them. */
import { ArgumentError } from "../../../schema/diagnostics.ts";
import { isKnown, type Unknown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, onePer } from "../../../vsphere/index.ts";
import type { Datastore } from "../../../vsphere/vm/placement.ts";
import { datastoreById, membersOfPod } from "../../../vsphere/vm/placement.ts";
import { type Clue, vmByUuid } from "../../shared/vm/ids.ts";

/** The free space that each datastore will have once what this run has sent there is written. The server shows it later. */
const expectedSpace = onePer((_: Client) => new Map<string, number>());

export interface Member {
  id: string;
  capacity: number;
  /** Its free bytes, less what this run has sent there. */
  room: number;
  /** The server does not show all of that yet. */
  isFilling: boolean;
}

/** Books `bytes` on the usable member that `choose` picks. It gets them with the emptiest first. */
export async function bookMember(
  vc: Client,
  podId: string,
  bytes: number,
  choose: (members: Member[]) => Member | undefined,
): Promise<Datastore> {
  const refs = (await membersOfPod(vc, podId)) ?? [];
  const found = await Promise.all(refs.map(({ value }) => vc.read("Datastore", value, ["summary"])));
  // Nothing is awaited from here to the booking, so that parallel placements see each other.
  const expected = expectedSpace(vc);
  const members = refs.flatMap(({ value: id }, index): Member[] => {
    const summary = found[index]?.summary;
    if (!isUsable(summary)) return [];
    const room = Math.min(summary.freeSpace, expected.get(id) ?? summary.freeSpace);
    return [{ id, capacity: summary.capacity, room, isFilling: room < summary.freeSpace }];
  });
  const best = choose(members.sort((a, b) => b.room - a.room));
  if (best) expected.set(best.id, best.room - bytes);
  const chosen = best && (await datastoreById(vc, best.id));
  if (chosen) return chosen;
  throw new ArgumentError(
    "datastore_cluster_id",
    `${podId} has no datastore that is accessible and out of maintenance. Add one.`,
  );
}

function isUsable(summary: vim.DatastoreSummary | undefined): summary is vim.DatastoreSummary {
  return summary?.accessible === true && (summary.maintenanceMode ?? "normal") === "normal";
}

export function emptiestMember(vc: Client, podId: string, bytes = 0): Promise<Datastore> {
  return bookMember(vc, podId, bytes, ([emptiest]) => emptiest);
}

export function liesIn(vc: Client, podId: string): Clue {
  return async (vm) => {
    const [found, members] = await Promise.all([
      vc.read("VirtualMachine", vm.value, ["datastore"]),
      membersOfPod(vc, podId),
    ]);
    return (found?.datastore ?? []).some((it) => members?.some(({ value }) => value === it.value));
  };
}

/** Throws, at plan time, if no one VM has the id. */
export async function needVm(vc: Client, podId: string | Unknown, id: string | Unknown): Promise<void> {
  if (isKnown(podId) && isKnown(id)) await vmByUuid(vc, id, liesIn(vc, podId));
}
