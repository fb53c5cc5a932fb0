import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Field } from "../../../schema/fields.ts";
import { isEmpty, isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { About, MoRef } from "../../../vsphere/index.ts";
import type { Card } from "../../../vsphere/vm/cards.ts";
import { hasStaticMac, liveCards } from "../../../vsphere/vm/cards.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import { storedName } from "../../shared/placement.ts";
import { markOption } from "../apply/mark.ts";
import { warningIfSlow } from "../edit/slow-task.ts";
import type { VmEdit, VmPlanning, VmValues } from "../fields.ts";
import { parts } from "../fields.ts";
import { canRestart } from "../part.ts";
import { withCloudInit } from "../parts/cloud-init.ts";
import { NEW_ADDRESS, networkChanges } from "../parts/nics/changes.ts";
import { bindNics } from "../parts/nics/live.ts";
import { extraConfigChanges } from "../parts/settings/extra-config.ts";
import { checkAgainstTemplate } from "./checks.ts";
import type { Source } from "./source.ts";

export const INSTANT_CLONE = ["clone", 0, "instant_clone"];

/**
 * The copy resumes with its source's IP addresses, so a card that is to be disconnected or removed must be born so. It
 * must also be born with its MAC address, which cannot change while it runs.
 */
function cardChanges(edit: VmEdit, { devices }: LiveVm): vim.VirtualDeviceConfigSpec[] {
  const { bound, dropped } = bindNics(edit, liveCards(devices), edit.found.networks);
  const moved = networkChanges(edit, devices);
  return liveCards(devices).flatMap((card): vim.VirtualDeviceConfigSpec[] => {
    const wanted = bound.find((nic) => nic.card === card)?.wanted;
    const move = moved.find(({ device }) => device.key === card.key);
    const isUnplugged = dropped.includes(card) || (wanted?.connected ?? wanted?.start_connected) === false;
    const pinned = wanted?.use_static_mac && wanted.mac_address;
    if (!move && !isUnplugged && !pinned && !hasStaticMac(card)) return [];
    const address = pinned ? { addressType: "manual", macAddress: pinned } : NEW_ADDRESS;
    const device = { ...((move?.device as Card | undefined) ?? card), ...address };
    if (isUnplugged && card.connectable) device.connectable = { ...card.connectable, migrateConnect: "disconnect" };
    return [{ operation: "edit", device }];
  });
}

/** A copy of a running VM, memory included. It is the one source whose VM is born running. */
export function instantSource(context: Context, parent: LiveVm): Source {
  const { vc, signal } = context;
  return {
    origin: "template",
    identity: parent.config.uuid,
    diskCount: () => liveDisks(parent.config).length,
    async check(wanted, planning): Promise<void> {
      const cold = coldDifferences(wanted, parent, await vc.about(), planning);
      const { report, name } = planning;
      if (cold.length > 0) {
        const detail = `An instant clone runs from the start, so these must be as on its source, or left out: ${cold.join(", ")}. A later apply can change them.`;
        report.error(`Cannot make ${name} an instant clone`, detail, INSTANT_CLONE);
      } else if (parent.power !== "on") {
        report.warn(
          `The source of ${name} is not running`,
          "Unless this run starts it, the apply fails.",
          INSTANT_CLONE,
        );
      }
      checkAgainstTemplate(parent, wanted, planning);
    },
    create(edit, folder, mark): Promise<MoRef> {
      const { wanted, found } = edit;
      if (parent.power !== "on") throw new ArgumentError(INSTANT_CLONE, "the source is not running. Start it.");
      // The guest resumes at once, so what tells it apart from its source must come with it.
      const extraConfig = [...extraConfigChanges(wanted.extra_config, null, parent.config), ...markOption(mark)];
      const spec = {
        name: storedName(wanted.name),
        location: {
          folder,
          pool: found.pool?.ref,
          datastore: found.home?.ref,
          deviceChange: cardChanges(edit, parent),
        },
        config: withCloudInit({ extraConfig }, edit, parent.config).extraConfig,
      };
      const cloning = vc.task("InstantClone_Task", parent.ref, { spec }, { signal });
      return warningIfSlow(cloning, ["clone", 0, "timeout"], wanted.clone[0]?.timeout ?? 0, wanted.name, context);
    },
  };
}

/** What a VM can be given only while it is off. What is not known yet is judged when the apply plans again. */
function coldDifferences(wanted: VmValues, source: LiveVm, server: About, planning: VmPlanning): string[] {
  const isSet = ([name, field]: [string, Field]): boolean =>
    canRestart(field) && !isEmpty(wanted[name as keyof VmValues]);
  return parts
    .flatMap(
      (part) =>
        part.needsPowerOff?.(source, wanted, planning, server) ??
        Object.entries(part.fields)
          .filter(isSet)
          .map(([name]) => name),
    )
    .filter((name) => isKnown(planning.config[name as keyof VmValues]));
}
