import { describeAppliance } from "../../../ovf/index.ts";
import { outputsOf, string } from "../../../schema/attributes.ts";
import { ArgumentError, blaming } from "../../../schema/diagnostics.ts";
import { isConnectionTrouble, messageOf } from "../../../vsphere/errors.ts";
import { type Context, dataSource } from "../../define.ts";
import { notBlank } from "../../shared/checks.ts";
import { applianceOutputs, type HardwareOutputs, hardwareOutputs, templateOutputs } from "../hardware-outputs.ts";
import { type Item, itemType } from "./api.ts";
import { templateOfItem } from "./deploy.ts";
import { readItemDescriptor } from "./descriptor.ts";
import { itemFields } from "./item-fields.ts";
import { itemNamed, requireLibrary } from "./names.ts";

/** A subscription may have to ask its publisher, which must not hold up a plan for ever. */
const DESCRIPTOR_LIMIT_MS = 60_000;

async function hardwareOf({ id, type }: Item, { vc, signal }: Context): Promise<HardwareOutputs> {
  if (itemType(type) === "ovf") {
    const limited = AbortSignal.any([signal, AbortSignal.timeout(DESCRIPTOR_LIMIT_MS)]);
    return applianceOutputs(describeAppliance(await readItemDescriptor(vc, id, limited)));
  }
  if (itemType(type) !== "vm-template") return {};
  const template = await templateOfItem(vc, id);
  if (!template) throw new Error("Its template has not been copied to this vCenter yet.");
  return templateOutputs(vc, template);
}

export const libraryItemLookup = dataSource({
  type: "vsphere_content_library_item",
  doc: "Finds an item of a content library. For an appliance, in its default deployment option, or a VM template, it also describes the hardware.",
  fields: {
    name: string({ doc: "The item's name.", required: true, check: notBlank }),
    library_id: string({ doc: "The library that holds it.", required: true }),
    type: string({ doc: "Its type, such as `ovf`, `iso` or `vm-template`. If set, it must match.", inherited: true }),
    ...outputsOf(itemFields, ["description"]),
    ...hardwareOutputs,
  },
  async read({ name, library_id, type }, context) {
    const { vc, signal, report } = context;
    await blaming("library_id", requireLibrary(vc, library_id));
    const item = await blaming("name", itemNamed(vc, library_id, name, signal));
    if (type && itemType(type) !== itemType(item.type)) {
      throw new ArgumentError("type", `${item.name} has the type "${item.type}". Set that, or leave type out.`);
    }
    // Most configurations want only the id, which a role that may not download files can have.
    const hardware = await hardwareOf(item, context).catch((error: unknown) => {
      if (signal.aborted || isConnectionTrouble(error)) throw error;
      const detail = `${messageOf(error)}\n\nIts id can be used. Attributes such as guest_id and disks are null.`;
      report.warn(`Could not read the hardware of the library item ${item.name}`, detail);
    });
    return { ...hardware, id: item.id, type: type ?? item.type ?? "", description: item.description ?? "" };
  },
});
