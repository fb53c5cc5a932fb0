/** What a replacement must know of the VM that it destroys. */

import type { Plan } from "../../../schema/definition.ts";
import { ArgumentError, Report } from "../../../schema/diagnostics.ts";
import type { ObjectValue } from "../../../schema/value.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import { poolById } from "../../../vsphere/vm/placement.ts";
import type { Context } from "../../define.ts";
import { meantFolderPath, sameFolderPath } from "../../shared/folders.ts";
import type { VmFields, VmPlanning } from "../fields.ts";
import { checkWithServer, plannedSource } from "./server-checks.ts";

/** A namesake in another place, which has had no plan yet, is most likely another resource's. */
export async function isInPlaceOf(
  { config: { resource_pool_id: pool, folder }, predecessor, offline }: Plan<VmFields>,
  { vc }: Context,
): Promise<boolean> {
  if (pool !== predecessor?.resource_pool_id || !isKnown(folder)) return false;
  if (sameFolderPath(folder ?? "", predecessor.folder ?? "")) return true;
  const datacenter = offline || !folder ? undefined : (await poolById(vc, pool))?.datacenter;
  const meant = datacenter && (await meantFolderPath(vc, datacenter, "vm", folder ?? ""));
  return meant !== undefined && sameFolderPath(meant, predecessor.folder ?? "");
}

/** By the time that an unknown id is known, the predecessor is gone. Most often it proves to be the one that was. */
export async function checkWithFormerIds(planning: VmPlanning, context: Context): Promise<void> {
  const { planned, predecessor, isDoomed, name, report } = planning;
  const presumed = new Set<string>();
  const likely = {
    ...planning,
    planned: withFormerIds(planned, predecessor as ObjectValue, isDoomed, presumed) as VmPlanning["planned"],
  };
  if (presumed.size === 0) return;
  const aside = { ...context, report: new Report() };
  const check = async (): Promise<void> =>
    checkWithServer({ ...likely, report: aside.report }, await plannedSource(likely, aside), aside);
  // A former id that names nothing any more says nothing about the new one.
  const failure = await check().catch((error: unknown) => {
    if (!(error instanceof ArgumentError)) throw error;
    return presumed.has(String(error.path.at(-1))) ? undefined : { detail: error.message, path: error.path };
  });
  const problem = failure ?? aside.report.diagnostics.find(({ severity }) => severity === "error");
  if (!problem) return;
  const doubt = `That holds if ${[...presumed].join(" and ")}, which is not known yet, stays as it is. If it does not, first apply what it depends on, with -target.`;
  report.error(`Cannot replace ${name}`, `${problem.detail}\n\n${doubt}`, problem.path);
}

/** The draft, with the predecessor's id in place of each that is not known yet. `presumed` collects their names. */
function withFormerIds(
  draft: ObjectValue,
  former: ObjectValue,
  isDoomed: (id: unknown) => boolean,
  presumed: Set<string>,
  home: unknown = former.datastore_id,
): ObjectValue {
  const entries = Object.entries(draft).map(([name, value]) => {
    if (Array.isArray(value) && typeof value[0] === "object")
      return [
        name,
        value.map((it, index) =>
          withFormerIds(
            it as ObjectValue,
            (former[name] as ObjectValue[] | undefined)?.[index] ?? {},
            isDoomed,
            presumed,
            home,
          ),
        ),
      ];
    // Only a datastore that comes with a path is looked at.
    const id =
      name === "datastore_id"
        ? typeof draft.path === "string" && (former[name] || home)
        : /^(template_uuid|resource_pool_id)$/.test(name) && former[name];
    if (value !== UNKNOWN || !id || isDoomed(id)) return [name, value];
    presumed.add(name);
    return [name, id];
  });
  return Object.fromEntries(entries);
}
