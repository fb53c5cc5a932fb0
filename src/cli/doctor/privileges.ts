import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { findByPath } from "../../vsphere/inventory.ts";
import { grantedOn } from "../../vsphere/privileges.ts";

/** The kinds of object on which permissions are commonly granted. */
const PLACES = [
  "Datacenter",
  "Folder",
  "ComputeResource",
  "HostSystem",
  "ResourcePool",
  "Datastore",
  "Network",
  "VirtualMachine",
] as const;
const BATCH = 100;

export interface Verdict {
  lacking: string[];
  /** Those that this server does not have at all. */
  undefinedHere: string[];
}

/** Which privileges the user holds on none of the objects at `paths` or, given none, nowhere in the inventory. */
export async function judgePrivileges(vc: Client, privileges: string[], paths: string[]): Promise<Verdict> {
  const { content } = await vc.about();
  const manager = content.authorizationManager ?? moRef("AuthorizationManager", "AuthorizationManager");
  const authorization = await vc.read("AuthorizationManager", manager.value, ["privilegeList"]);
  const defined = new Set(authorization?.privilegeList?.map(({ privId }) => privId));
  let lacking = privileges.filter((id) => defined.has(id));

  async function lookOn(entities: MoRef[]): Promise<void> {
    for (let start = 0; start < entities.length && lacking.length > 0; start += BATCH) {
      const granted = await grantedOn(vc, lacking, entities.slice(start, start + BATCH));
      lacking = lacking.filter((id) => !granted.includes(id));
    }
  }

  if (paths.length > 0) await lookOn(await Promise.all(paths.map((path) => objectAt(vc, path))));
  else {
    // Asking about an object takes System.Read on it, as its status does. The way to a user's objects is only visible.
    const options = { tolerateForbidden: true };
    const root = await vc.read("Folder", content.rootFolder.value, ["overallStatus"], options);
    if (root?.overallStatus) await lookOn([content.rootFolder]);
    for (const type of PLACES) {
      const found = lacking.length > 0 ? await vc.list(content.rootFolder, type, ["overallStatus"], options) : [];
      await lookOn(found.filter(({ overallStatus }) => overallStatus).map(({ ref }) => ref));
    }
  }
  return { lacking, undefinedHere: privileges.filter((id) => !defined.has(id)) };
}

async function objectAt(vc: Client, path: string): Promise<MoRef> {
  const found = await findByPath(vc, path);
  if (found) return found;
  throw new Error(`--on: this user sees nothing at ${path}. Give an absolute path, such as /dc1/vm/team.`);
}
