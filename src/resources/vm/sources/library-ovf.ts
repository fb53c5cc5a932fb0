import type { Appliance } from "../../../ovf/index.ts";
import { describeAppliance, soleMachine } from "../../../ovf/index.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { HttpError } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import { addressOf } from "../../../vsphere/vm/slots.ts";
import type { OvfDeployment } from "../../content/library/deploy.ts";
import { deployOvfItem, filterOvfItem } from "../../content/library/deploy.ts";
import { readItemDescriptor } from "../../content/library/descriptor.ts";
import type { Context } from "../../define.ts";
import { markedAnnotation } from "../apply/mark.ts";
import { warningIfSlow } from "../edit/slow-task.ts";
import type { VmPlanning, VmValues } from "../fields.ts";
import { requestedFormat } from "../parts/disks/format.ts";
import { inUnitOrder, slotOfDisk } from "../parts/disks/position.ts";
import { requireProperties } from "../parts/vapp/properties.ts";
import { checkAppliance, disksOf, findNetworks } from "./appliance.ts";
import { homeFor } from "./home.ts";
import type { Source } from "./source.ts";

/** An appliance in a content library. */
export function libraryOvfSource(context: Context, itemId: string): Source {
  const { vc, gate, signal } = context;
  /** Undefined for a user who may deploy the item but not download from it. */
  const describe = (): Promise<Appliance | undefined> =>
    vc
      .shared(`item descriptor:${itemId}`, () => readItemDescriptor(vc, itemId, signal))
      .then(describeAppliance, (error: unknown) => {
        if (error instanceof HttpError && error.isForbidden) return undefined;
        throw error;
      });
  const checkStorageGroups = async (
    { clone, resource_pool_id }: VmValues,
    { report, name }: VmPlanning,
  ): Promise<void> => {
    const keys = Object.keys(clone[0]?.ovf_storage_map ?? {});
    if (keys.length === 0) return;
    const { storage_groups: groups = [] } = await filterOvfItem(vc, itemId, { resource_pool_id });
    for (const key of keys.filter((it) => !groups.includes(it))) {
      const detail = `The appliance has no storage group ${JSON.stringify(key)}. It has ${quoteAll(groups) || "none"}. A disk block's datastore_id places any disk.`;
      report.warn(`clone.ovf_storage_map of ${name} has no effect`, detail, ["clone", 0, "ovf_storage_map", { key }]);
    }
  };
  return {
    origin: "appliance",
    identity: itemId,
    async diskCount(): Promise<number> {
      const appliance = await describe();
      return appliance ? disksOf(appliance).length : 0;
    },
    async check(wanted, planning): Promise<void> {
      if (wanted.clone[0]?.linked_clone) {
        throw new ArgumentError(
          ["clone", 0, "linked_clone"],
          "an appliance has no snapshot to link to. Remove linked_clone.",
        );
      }
      if (wanted.resource_pool_id) await checkStorageGroups(wanted, planning);
      const appliance = await describe();
      if (!appliance) return;
      checkAppliance(appliance, wanted, "clone", planning);
      const lazy = formatsOf(wanted, appliance).indexOf("lazy");
      if (lazy < 0 || provisioningOf(wanted, appliance) !== "thin") return;
      const detail =
        "A library deploys all of an appliance's disks in one format, and only eager zeroing can follow. Ask for no thin disk beside a lazy one.";
      planning.report.error(`Cannot give ${planning.name} both thin and lazy disks`, detail, ["disk"]);
    },
    async create(edit, folder, mark): Promise<MoRef> {
      const { wanted, found } = edit;
      const target = {
        resource_pool_id: wanted.resource_pool_id,
        host_id: found.host?.value,
        folder_id: folder.value,
      };
      const appliance = await describe();
      const machine = appliance && soleMachine(appliance);
      const summary = appliance ? undefined : await filterOvfItem(vc, itemId, target);
      const networks = await findNetworks(vc, appliance?.networks ?? summary?.networks ?? [], wanted, "clone");
      // Hidden and new properties are set on the VM afterwards.
      const properties = (machine ? requireProperties(machine.properties, wanted) : []).flatMap(
        ({ property, value }) => (property && !property.hidden ? [{ property, value: value ?? "" }] : []),
      );
      const deploying = deployOvfItem(vc, itemId, {
        name: unescapeName(wanted.name),
        annotation: await markedAnnotation(machine?.annotation ?? summary?.annotation, mark, edit, folder, vc),
        target,
        datastoreId: (await homeFor(vc, edit, folder, appliance ? disksOf(appliance) : []))?.ref.value,
        storagePolicyId: wanted.storage_policy_id ?? undefined,
        provisioning: provisioningOf(wanted, appliance),
        networks: new Map([...networks].map(([name, { value }]) => [name, value])),
        storageGroups: new Map(Object.entries(wanted.clone[0]?.ovf_storage_map ?? {})),
        properties,
      });
      const made = await warningIfSlow(
        deploying,
        ["clone", 0, "timeout"],
        wanted.clone[0]?.timeout ?? 0,
        wanted.name,
        context,
      );
      if (made.type === "VirtualMachine") return made;
      gate.made(made.value);
      await gate.task("Destroy_Task", made, {});
      throw new ArgumentError(
        ["clone", 0, "template_uuid"],
        "the item is a vApp of several VMs. Use an item that holds one.",
      );
    },
  };
}

/** What is asked of the disks that the appliance brings. */
function formatsOf({ disk }: VmValues, appliance: Appliance | undefined): string[] {
  const own = inUnitOrder(disk.filter(({ attach, rdm_lun }) => !attach && !rdm_lun));
  const brought = appliance && disksOf(appliance);
  // As when they are bound, the blocks on the slots of the appliance's disks come first.
  const onItsSlots = own.filter((it) => brought?.some(({ slot }) => addressOf(slot) === addressOf(slotOfDisk(it))));
  return [...new Set([...onItsSlots, ...own])].slice(0, brought?.length ?? 1).map((it) => requestedFormat(it, "thin"));
}

/** The thinnest format asked for, since a disk can be zeroed afterwards but never thinned. */
function provisioningOf(wanted: VmValues, appliance: Appliance | undefined): OvfDeployment["provisioning"] {
  const formats = formatsOf(wanted, appliance);
  if (formats.length === 0 || formats.includes("thin")) return "thin";
  return formats.includes("lazy") ? "thick" : "eagerZeroedThick";
}
