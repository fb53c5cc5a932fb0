import { bool, int, oneOf, string } from "../../schema/attributes.ts";
import type { Values } from "../../schema/fields.ts";
import { fieldsOf, fromApi, toApi } from "../../schema/mapping.ts";
import { isEmpty, isKnown } from "../../schema/value.ts";
import type { VAppEntityConfigInfo } from "../../vsphere/generated/vim.ts";
import { type Client, type MoRef, moRef } from "../../vsphere/index.ts";
import { type Context, resource } from "../define.ts";
import { labelFields } from "../inventory/tags-and-attributes.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { anObject, checkNeeds } from "../shared/needs.ts";
import { unlessGone } from "../shared/removal.ts";
import { requireVCenter } from "../shared/requirements.ts";
import { claim, claimed, inTurn } from "../shared/turns.ts";
import { isVApp, poolRef } from "./pools.ts";

const field = fieldsOf<VAppEntityConfigInfo>();

/** A nested vApp has no use for these. */
const timingFields = {
  start_delay: int({ doc: "Seconds until the next group starts.", default: 120, min: 0, api: field("startDelay") }),
  stop_delay: int({ doc: "Seconds that a guest shutdown may take.", default: 120, min: 0, api: field("stopDelay") }),
  wait_for_guest: bool({
    doc: "Starts the next group once VMware Tools answers.",
    default: false,
    api: field("waitingForGuest"),
  }),
};

const orderFields = {
  start_order: int({
    doc: "Its group. Lower groups start first and stop last.",
    default: 1,
    min: 0,
    api: field("startOrder"),
  }),
  start_action: oneOf(["powerOn", "none"], { doc: "How it starts.", default: "powerOn", api: field("startAction") }),
  stop_action: oneOf(["powerOff", "guestShutdown", "suspend", "none"], {
    doc: "How it stops. A nested vApp takes only `powerOff` and `none`.",
    default: "powerOff",
    api: field("stopAction"),
  }),
};

const NO_LABELS = "Has no effect. Set it on the VM or vApp itself.";

const fields = {
  container_id: string({ doc: "The vApp.", required: true, change: "replace" }),
  target_id: string({ doc: "The member: a VM's `moid`, or a nested vApp's id.", required: true, change: "replace" }),
  ...orderFields,
  ...timingFields,
  tags: { ...labelFields.tags, doc: NO_LABELS, privileges: [] },
  custom_attributes: { ...labelFields.custom_attributes, doc: NO_LABELS, privileges: [] },
};

type Entity = Values<typeof fields>;

const SERVER_DEFAULTS: VAppEntityConfigInfo = {
  startAction: "powerOn",
  startDelay: 120,
  waitingForGuest: false,
  stopAction: "powerOff",
  stopDelay: 120,
};

export const vAppEntity = resource({
  type: "vsphere_vapp_entity",
  doc: "How one member of a vApp starts and stops. Destroying it restores the default actions and delays.",
  privileges: ["VApp.ApplicationConfig"],
  fields,
  validate(config, report) {
    for (const name of ["tags", "custom_attributes"] as const) {
      if (!isEmpty(config[name])) report.warn(`${name} has no effect`, "Set it on the VM or vApp itself.", [name]);
    }
  },
  async plan(plan, context) {
    const { config } = plan;
    const { target_id, stop_action } = plan.planned;
    await requireVCenter("A vApp", context);
    await checkNeeds("vApp member", plan, context, {
      container_id: anObject("VirtualApp"),
      target_id: (id, vc) => anObject(isVApp(id) ? "VirtualApp" : "VirtualMachine")(id, vc),
    });
    if (!isKnown(target_id) || !isVApp(target_id)) return;
    if (stop_action === "guestShutdown" || stop_action === "suspend") {
      context.report.error("Invalid stop_action", 'A nested vApp takes only "powerOff" and "none".', ["stop_action"]);
    }
    for (const name of Object.keys(timingFields) as (keyof typeof timingFields)[]) {
      if (config[name] === null || config[name] === timingFields[name].default) continue;
      context.report.warn(`${name} has no effect`, "vSphere does not use it for a nested vApp.", [name]);
    }
  },
  async read({ id }, { vc }) {
    const [container_id = "", target_id = ""] = id.split(":");
    const entry = (await entriesOf(vc, container_id)).find(({ key }) => key?.value === target_id);
    if (!entry) return undefined;
    // Servers that are built on govmomi leave out a delay of 0.
    const timing = isVApp(target_id) ? {} : fromApi(timingFields, { startDelay: 0, stopDelay: 0, ...entry });
    return { container_id, target_id, ...fromApi(orderFields, entry), ...timing };
  },
  async create(it, context) {
    await warnIfOutside(it, context);
    claim(context.vc, it.container_id, [it.target_id]);
    await configure(context.vc, it, toApi(fields, it));
    return `${it.container_id}:${it.target_id}`;
  },
  update: (it, prior, { vc }) => configure(vc, it, toApi(fields, it, prior)),
  async delete(it, { vc }) {
    const entries = await entriesOf(vc, it.container_id);
    if (claimed(vc, it.container_id).includes(it.target_id)) return;
    // Every member has an entry. Its group stays, since changing that would reorder the others.
    if (entries.some(({ key }) => key?.value === it.target_id)) await unlessGone(configure(vc, it, SERVER_DEFAULTS));
  },
  import: { syntax: "resgroup-v12:vm-34", find: async (id) => id },
});

function targetOf({ target_id }: Entity): MoRef {
  return moRef(isVApp(target_id) ? "VirtualApp" : "VirtualMachine", target_id);
}

async function entriesOf(vc: Client, vAppId: string): Promise<VAppEntityConfigInfo[]> {
  return (await vc.read("VirtualApp", vAppId, ["vAppConfig"]))?.vAppConfig?.entityConfig ?? [];
}

async function warnIfOutside(it: Entity, { vc, report }: Context): Promise<void> {
  const { vm = [], resourcePool = [] } = await propertiesOf(vc, "VirtualApp", it.container_id, ["vm", "resourcePool"]);
  if ([...vm, ...resourcePool].some(({ value }) => value === it.target_id)) return;
  const detail = "Give a VM's moid, not its UUID, and make the vApp its resource_pool_id.";
  report.warn(`${it.target_id} is not a member of the vApp`, detail, ["target_id"]);
}

/** The request carries every member's entry, so edits take turns lest one undo another. */
function configure(vc: Client, it: Entity, changes: VAppEntityConfigInfo): Promise<unknown> {
  return inTurn(vc, it.container_id, async () => {
    const entries = await entriesOf(vc, it.container_id);
    const own = entries.find(({ key }) => key?.value === it.target_id);
    const entityConfig = [...entries.filter((entry) => entry !== own), { ...own, ...changes, key: targetOf(it) }];
    await vc.call("UpdateVAppConfig", poolRef(it.container_id), { spec: { entityConfig } }, { repeatable: true });
  });
}
