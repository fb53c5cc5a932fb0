import type { Client } from "../client.ts";
import { escapeName } from "../names.ts";
import { type MoRef, moRef } from "../values.ts";

/** About what listing the names of 5,000 VMs costs. Past this, one shared list is the cheaper way. */
const MAX_QUESTIONS = 50;

async function holdersOfVms(vc: Client, container: MoRef): Promise<MoRef[]> {
  const [folders, vApps] = await Promise.all([
    vc.list(container, "Folder", ["childType"], { tolerateForbidden: true }),
    vc.list(container, "VirtualApp", ["name"], { tolerateForbidden: true }),
  ]);
  return [...folders.filter(({ childType }) => childType?.includes("VirtualMachine") ?? true), ...vApps].map(
    ({ ref }) => ref,
  );
}

/** Asks each folder for a name, which spares listing every VM. Undefined unless that finds exactly one. */
export async function findVmByName(vc: Client, container: MoRef, name: string): Promise<MoRef | undefined> {
  const { searchIndex = moRef("SearchIndex", "SearchIndex") } = (await vc.about()).content;
  const holders = await vc.shared(`holders of VMs in ${container.value}`, () => holdersOfVms(vc, container));
  const budget = await vc.shared("questions about VM names", async () => ({ left: MAX_QUESTIONS }));
  budget.left -= holders.length;
  if (budget.left < 0) return undefined;
  const answers = await Promise.allSettled(
    holders.map((entity) => vc.call("FindChild", searchIndex, { entity, name: escapeName(name) })),
  );
  if (answers.some(({ status }) => status === "rejected")) return undefined;
  const found = answers.flatMap((answer) =>
    answer.status === "fulfilled" && answer.value?.type === "VirtualMachine" ? [answer.value] : [],
  );
  return found.length === 1 ? found[0] : undefined;
}
