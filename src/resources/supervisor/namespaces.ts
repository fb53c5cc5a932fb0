/** The namespace service, which `vsphere_namespace` and the `namespace` blocks of `vsphere_supervisor` share. */

import { stringList } from "../../schema/attributes.ts";
import type { Values } from "../../schema/fields.ts";
import type { Client } from "../../vsphere/index.ts";
import { getLibrary } from "../content/library/api.ts";
import type { Context } from "../define.ts";
import { admitList, dropped, merged, sameMembers, stillThere } from "../shared/members.ts";
import { aNamed } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { findClass } from "./machine-class.ts";
import { at, fetchObject, type Progress, REPEATABLE, untilGone, untilRunning } from "./service.ts";

export const NAMESPACES = "/api/vcenter/namespaces/instances";
const WAIT_MINUTES = 15;

export const vmServiceFields = {
  content_libraries: stringList({ doc: "The ids of libraries whose images its VMs may use.", same: sameMembers }),
  vm_classes: stringList({ doc: "The names of classes that its VMs may have.", same: sameMembers }),
};

export type VmService = Partial<Values<typeof vmServiceFields>>;

export interface Namespace extends Progress {
  /** The first version of the service gives the cluster, and the second the Supervisor. */
  cluster?: string;
  supervisor?: string;
  stats?: { cpu_used?: number; memory_used?: number; storage_used?: number };
  storage_specs?: { policy: string; limit?: number }[];
  vm_service_spec?: VmService;
}

export function findNamespace(vc: Client, name: string): Promise<Namespace | undefined> {
  return fetchObject(vc, at(NAMESPACES, name));
}

/** The stored libraries and classes that the namespace still has. */
export function ownVmService(stored: VmService, { vm_service_spec: live }: Namespace): Values<typeof vmServiceFields> {
  return {
    content_libraries: stillThere(stored.content_libraries, live?.content_libraries),
    vm_classes: stillThere(stored.vm_classes, live?.vm_classes),
  };
}

export function vmServiceSpec({ content_libraries, vm_classes }: VmService): VmService {
  return { content_libraries: content_libraries ?? [], vm_classes: vm_classes ?? [] };
}

/** The spec of an update, with what others added; undefined if nothing changes. */
export function vmServiceUpdate(
  name: string,
  { wanted = {}, prior = {}, live = {} }: Record<"wanted" | "prior" | "live", VmService | undefined>,
  context: Context,
): VmService | undefined {
  const list = (key: keyof VmService): string[] =>
    merged(live[key], wanted[key], dropped(`${key} of the namespace ${name}`, prior[key], wanted[key], context));
  const spec = { content_libraries: list("content_libraries"), vm_classes: list("vm_classes") };
  const isSame =
    sameMembers(spec.content_libraries, live.content_libraries) && sameMembers(spec.vm_classes, live.vm_classes);
  return isSame ? undefined : spec;
}

export function namespaceReady(name: string, context: Context): Promise<void> {
  const look = (): Promise<Progress | undefined> => findNamespace(context.vc, name);
  return untilRunning({ subject: `The namespace ${name}`, minutes: WAIT_MINUTES, look }, context);
}

export async function requireOffers(service: VmService, vc: Client): Promise<void> {
  for (const name of service.vm_classes ?? []) await aNamed("VM class", () => findClass(vc, name))(name, vc, undefined);
  for (const id of service.content_libraries ?? []) {
    if (!(await getLibrary(vc, id))) throw new Error(`No content library has the id ${JSON.stringify(id)}.`);
  }
}

export function offersOf(service: VmService | undefined): string[] {
  return [...(service?.content_libraries ?? []), ...(service?.vm_classes ?? [])];
}

export function policiesOf({ storage_specs = [] }: Update): string[] {
  return storage_specs.map(({ policy }) => policy);
}

/** Each list that it holds replaces the namespace's own. */
interface Update {
  storage_specs?: Namespace["storage_specs"] | undefined;
  vm_service_spec?: VmService | undefined;
}

export async function updateNamespace(name: string, spec: Update, live: Namespace, context: Context): Promise<void> {
  if (Object.values(spec).every((part) => part === undefined)) return;
  if (spec.storage_specs) await admitList(context.gate, policiesOf(live), policiesOf(spec));
  if (spec.vm_service_spec)
    await admitList(context.gate, offersOf(live.vm_service_spec), offersOf(spec.vm_service_spec));
  await context.vc.rest.patch(at(NAMESPACES, name), spec, REPEATABLE);
  await namespaceReady(name, context);
}

export async function deleteNamespace(name: string, context: Context): Promise<void> {
  const look = (): Promise<Namespace | undefined> => findNamespace(context.vc, name);
  const live = await look();
  if (!live) return;
  if (live.config_status !== "REMOVING") {
    const { memory_used = 0, storage_used = 0 } = live.stats ?? {};
    if (memory_used > 0 || storage_used > 0) {
      throw new Error(
        `The namespace ${name} still holds workloads or volumes (${memory_used} MiB of memory, ${storage_used} MiB of storage), which would be deleted with it. Delete them first.`,
      );
    }
    await unlessGone(context.gate.rest.delete(at(NAMESPACES, name), undefined, REPEATABLE));
  }
  await untilGone({ subject: `The namespace ${name}`, minutes: WAIT_MINUTES, look }, context);
}
