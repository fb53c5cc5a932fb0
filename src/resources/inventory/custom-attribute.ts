import { outputsOf, string } from "../../schema/attributes.ts";
import { type Client, type MoRef, UnsupportedError } from "../../vsphere/index.ts";
import { dataSource, resource } from "../define.ts";
import { notBlank } from "../shared/checks.ts";
import { createOnce } from "../shared/creation.ts";
import { hasName, pickNamed, propertiesOf } from "../shared/lookup.ts";
import { checkNeeds, free } from "../shared/needs.ts";
import { willExist } from "../shared/planned.ts";
import { requireVCenter } from "../shared/requirements.ts";

const fields = {
  name: string({ doc: "The attribute's name.", required: true, check: notBlank }),
  managed_object_type: string({
    doc: "The one type of object that may have it, such as `VirtualMachine`. Without it, any object may.",
    change: "replace",
  }),
};

export const customAttribute = resource({
  type: "vsphere_custom_attribute",
  doc: "Defines a custom attribute, to which objects give a value in `custom_attributes`.",
  privileges: ["Global.ManageCustomFields"],
  fields,
  async plan(plan, context) {
    await requireVCenter("A custom attribute", context);
    willExist("custom attribute", plan.planned.name, context);
    await checkNeeds("custom attribute", plan, context, {
      name: free((name, vc, it) => findAttribute(vc, name, it.managed_object_type)),
    });
  },
  read: async ({ id }, { vc }) => (await customAttributes(vc)).find((it) => it.id === id),
  create: ({ name, managed_object_type }, { vc }) =>
    createOnce({
      find: () => findAttribute(vc, name, managed_object_type),
      async create() {
        const moType = managed_object_type || undefined;
        return String((await vc.call("AddCustomFieldDef", await customFieldsManager(vc), { name, moType })).key);
      },
      importId: (id) => id,
    }),
  async update({ id, name }, _, { vc }) {
    await vc.call("RenameCustomFieldDef", await customFieldsManager(vc), { key: Number(id), name });
  },
  async delete({ id }, { vc, gate }) {
    // The fault for an unknown key is a plain InvalidArgument, which does not say that it is gone.
    if (!(await customAttributes(vc)).some((it) => it.id === id)) return;
    await gate.call("RemoveCustomFieldDef", await customFieldsManager(vc), { key: Number(id) });
  },
  import: {
    syntax: "owner",
    async find(nameOrId, { vc }) {
      const all = await customAttributes(vc);
      const isId = !all.some(hasName(nameOrId)) && all.some(({ id }) => id === nameOrId);
      return isId ? nameOrId : pickNamed("custom attribute", nameOrId, all).id;
    },
  },
});

export const customAttributeLookup = dataSource({
  type: "vsphere_custom_attribute",
  doc: "Finds a custom attribute by name.",
  fields: { name: fields.name, ...outputsOf(fields, ["managed_object_type"]) },
  read: async ({ name }, { vc }) => pickNamed("custom attribute", name, await customAttributes(vc)),
});

async function findAttribute(vc: Client, name: string, type: string | null): Promise<string | undefined> {
  return (await customAttributes(vc)).filter(hasName(name)).find((it) => it.managed_object_type === (type ?? ""))?.id;
}

export async function customFieldsManager(vc: Client): Promise<MoRef> {
  const { isVCenter, content } = await vc.about();
  if (isVCenter && content.customFieldsManager) return content.customFieldsManager;
  throw new UnsupportedError("A custom attribute", "vCenter", content.about.fullName);
}

export async function customAttributes(
  vc: Client,
): Promise<{ id: string; name: string; managed_object_type: string }[]> {
  const manager = await customFieldsManager(vc);
  const { field = [] } = await propertiesOf(vc, "CustomFieldsManager", manager.value, ["field"]);
  return field.map(({ key, name, managedObjectType = "" }) => ({
    id: String(key),
    name,
    managed_object_type: managedObjectType,
  }));
}
