import { changedArguments } from "../../../schema/compare.ts";
import { ArgumentError } from "../../../schema/diagnostics.ts";
import { isEmpty } from "../../../schema/value.ts";
import type { About, MoRef } from "../../../vsphere/index.ts";
import { escapeName } from "../../../vsphere/inventory.ts";
import type { Context } from "../../define.ts";
import { liveDrives } from "../devices/cdrom.ts";
import { controllerFields, observeControllers } from "../devices/controllers.ts";
import type { Vm } from "../fields.ts";
import { withCloudInit } from "../guest/cloud-init.ts";
import type { Machine } from "../machine.ts";
import { markOption } from "../mark.ts";
import { networkChanges } from "../nics/changes.ts";
import { patiently } from "../patience.ts";
import { extraConfigChanges } from "../settings/extra-config.ts";
import { observeSettings, settingFields } from "../settings/index.ts";
import { checkAgainstTemplate } from "./checks.ts";
import type { Source } from "./source.ts";

export const INSTANT_CLONE = ["clone", 0, "instant_clone"];

const COLD = [
  "datastore_cluster_id",
  "vapp",
  "vtpm",
  "video_card",
  "pci_device_id",
  "serial_port",
  "vgpu_profiles",
] as const;

/** The arguments that a VM can be given only while it is off, where they differ from the source. */
function coldDifferences(wanted: Vm, { config, devices }: Machine, server: About): string[] {
  const settings = changedArguments(settingFields, wanted, observeSettings(config, wanted, server)).filter(
    (name) => settingFields[name].change === "restart" || name === "num_cpus" || name === "memory",
  );
  return [
    ...settings,
    ...changedArguments(controllerFields, wanted, observeControllers(devices, wanted)),
    ...COLD.filter((name) => !isEmpty(wanted[name])),
    ...(wanted.cdrom.length > liveDrives(devices).length ? ["cdrom"] : []),
  ];
}

/** A copy of a running VM, memory included. It is the one source whose VM is born running. */
export function instantSource(context: Context, parent: Machine): Source {
  const { vc, signal } = context;
  return {
    origin: "template",
    identity: parent.config.uuid,
    async check(wanted, planning): Promise<void> {
      const cold = coldDifferences(wanted, parent, await vc.about());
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
        name: escapeName(wanted.name),
        location: {
          folder,
          pool: targets.pool?.ref,
          datastore: targets.home?.ref,
          deviceChange: networkChanges(job, parent.devices),
        },
        config: withCloudInit({ extraConfig }, job, parent.config).extraConfig,
      };
      const cloning = vc.task("InstantClone_Task", parent.ref, { spec }, { signal });
      return patiently(cloning, ["clone", 0, "timeout"], wanted.clone[0]?.timeout ?? 0, wanted.name, context);
    },
  };
}
