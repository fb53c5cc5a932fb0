import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import { findByUuid } from "../../../vsphere/vm/find.ts";
import { propertiesOf } from "../../shared/lookup.ts";
import { createItemOnce, type ItemSpec } from "./api.ts";
import { createOvfItem, createTemplateItem, type TemplateSpec } from "./deploy.ts";

/** The item's template needs a place in the inventory. It goes beside its source. */
async function placementBeside(vc: Client, vm: MoRef): Promise<TemplateSpec["placement"]> {
  const { parent, "runtime.host": host } = await propertiesOf(vc, "VirtualMachine", vm.value, [
    "parent",
    "runtime.host",
  ]);
  const owner = host && (await propertiesOf(vc, "HostSystem", host.value, ["parent"])).parent;
  const pool = owner && (await propertiesOf(vc, owner.type as "ComputeResource", owner.value, ["resourcePool"]));
  return { folder: parent?.value, host: host?.value, resource_pool: pool?.resourcePool?.value };
}

export async function requireSourceVm(vc: Client, uuid: string): Promise<MoRef> {
  const vm = (await findByUuid(vc, uuid))?.ref;
  if (!vm) throw new ArgumentError("source_uuid", `no VM or template has the UUID ${JSON.stringify(uuid)}.`);
  return vm;
}

/** Copies a VM or template into a library, and returns the item's id. */
export async function captureItem(vc: Client, spec: ItemSpec, uuid: string): Promise<string> {
  const vm = await requireSourceVm(vc, uuid);
  if (spec.type === "ovf") return createItemOnce(vc, spec, () => createOvfItem(vc, spec, vm));
  const { name, description, library_id: library } = spec;
  const template = { name, description, library, source_vm: vm.value, placement: await placementBeside(vc, vm) };
  return createItemOnce(vc, spec, () => createTemplateItem(vc, template));
}
