import type { Client, MoRef } from "../../../../vsphere/index.ts";
import { NotFoundError, nearMatches } from "../../../../vsphere/inventory.ts";
import type { Pool } from "../../../../vsphere/vm/placement.ts";
import { computeResourceOf } from "../../../../vsphere/vm/placement.ts";

/** Each hardware version has its own list, so an id that the default one lacks may be in the newest. */
export async function guestIdProblem(vc: Client, pool: Pool, id: string): Promise<string | undefined> {
  const { browser } = await computeResourceOf(vc, pool);
  if (!browser || !(await vc.about()).supports("EnvironmentBrowserConfigOptionQuerySpec", "guestId")) return undefined;
  const usual = await guestIds(vc, browser, id);
  if (usual.includes(id)) return undefined;
  const versions = (await vc.call("QueryConfigOptionDescriptor", browser)) ?? [];
  const [newest] = versions.map(({ key }) => key).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  const offered = [...new Set([...usual, ...(await guestIds(vc, browser, id, newest))])];
  if (offered.length === 0 || offered.includes(id)) return undefined;
  return new NotFoundError(`The VM's hosts know no guest ${JSON.stringify(id)}.`, nearMatches(id, offered)).message;
}

/** Asked for an id that it does not know, the server lists all that it does. */
function guestIds(vc: Client, browser: MoRef, id: string, key?: string): Promise<string[]> {
  return vc.layout(`guests:${browser.value} ${id} ${key}`, async () => {
    const option = await vc.call("QueryConfigOptionEx", browser, { spec: { key, guestId: [id] } });
    return (option?.guestOSDescriptor ?? []).map((guest) => guest.id);
  });
}
