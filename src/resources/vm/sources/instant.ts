import { ArgumentError } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { storedName } from "../../shared/placement.ts";
import { liveDisks } from "../disks/live.ts";
import { withCloudInit } from "../guest/cloud-init.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { markOption } from "../mark.ts";
import { networkChanges } from "../nics/changes.ts";
import { bindNics, type Card, liveCards } from "../nics/live.ts";
import { patiently } from "../patience.ts";
import { extraConfigChanges } from "../settings/extra-config.ts";
import { checkAgainstTemplate } from "./checks.ts";
import { coldDifferences } from "./instant-limits.ts";
import type { Source } from "./source.ts";

export const INSTANT_CLONE = ["clone", 0, "instant_clone"];

/** The copy resumes with its source's addresses, so a card that is to be disconnected or removed must be born so. */
function cardChanges(job: Job, { devices }: Machine): vim.VirtualDeviceConfigSpec[] {
  const { bound, dropped } = bindNics(job, liveCards(devices), job.targets.networks);
  const unplugged = bound.filter(({ wanted }) => (wanted.connected ?? wanted.start_connected) === false);
  const moved = networkChanges(job, devices);
  return liveCards(devices).flatMap((card): vim.VirtualDeviceConfigSpec[] => {
    const move = moved.find(({ device }) => device.key === card.key);
    if (!dropped.includes(card) && !unplugged.some((nic) => nic.card === card)) return move ? [move] : [];
    const device = (move?.device as Card | undefined) ?? { ...card, addressType: "generated", macAddress: undefined };
    const connectable = card.connectable && { ...card.connectable, migrateConnect: "disconnect" };
    return [{ operation: "edit", device: { ...device, connectable } }];
  });
}

/** A copy of a running VM, memory included. It is the one source whose VM is born running. */
export function instantSource(context: Context, parent: Machine): Source {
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
    create(job, folder, mark): Promise<MoRef> {
      const { wanted, targets } = job;
      if (parent.power !== "on") throw new ArgumentError(INSTANT_CLONE, "the source is not running. Start it.");
      // The guest resumes at once, so what tells it apart from its source must come with it.
      const extraConfig = [...extraConfigChanges(wanted.extra_config, null, parent.config), ...markOption(mark)];
      const spec = {
        name: storedName(wanted.name),
        location: {
          folder,
          pool: targets.pool?.ref,
          datastore: targets.home?.ref,
          deviceChange: cardChanges(job, parent),
        },
        config: withCloudInit({ extraConfig }, job, parent.config).extraConfig,
      };
      const cloning = vc.task("InstantClone_Task", parent.ref, { spec }, { signal });
      return patiently(cloning, ["clone", 0, "timeout"], wanted.clone[0]?.timeout ?? 0, wanted.name, context);
    },
  };
}
