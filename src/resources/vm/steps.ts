import type * as vim from "../../vsphere/generated/vim.ts";
import type { MoRef } from "../../vsphere/index.ts";
import { bootOrderChange } from "./devices/boot-order.ts";
import { editCdroms } from "./devices/cdrom.ts";
import { controllerSwaps, editControllers } from "./devices/controllers.ts";
import { DeviceEdits } from "./devices/edits.ts";
import { editPci, passedThroughIds } from "./devices/pci.ts";
import { editPeripherals } from "./devices/peripherals.ts";
import { editTpm } from "./devices/tpm.ts";
import { editVideo } from "./devices/video.ts";
import { editDisks } from "./disks/changes.ts";
import { diskLocators, disksToZero } from "./disks/convert.ts";
import { type LiveDisk, liveDisks } from "./disks/live.ts";
import { assertSlotsFit, slotOfDisk } from "./disks/position.ts";
import { withCloudInit } from "./guest/cloud-init.ts";
import type { Job } from "./job.ts";
import type { Machine } from "./machine.ts";
import { withMarkMoved } from "./mark.ts";
import { editNics, networkChanges } from "./nics/changes.ts";
import { connectionChanges } from "./nics/connection.ts";
import { adapterTypeOf, liveCards } from "./nics/live.ts";
import { profileOf } from "./placement/policy.ts";
import { hardwareVersionId, hardwareVersionOf } from "./settings/general.ts";
import { settingsChanges } from "./settings/index.ts";
import { vappChanges } from "./vapp/changes.ts";

/** One write to the server. */
export type Step =
  | { do: "shut down" }
  | { do: "move to pool"; pool: MoRef }
  | { do: "relocate"; spec: vim.VirtualMachineRelocateSpec }
  | { do: "upgrade"; version: string }
  | { do: "reconfigure"; spec: vim.VirtualMachineConfigSpec }
  | { do: "apply EVC"; masks: vim.HostFeatureMask[] }
  | { do: "zero"; disk: LiveDisk };

/**
 * The steps that are still needed for one concern. A stage is pure, and looks at the VM as it is by then, so
 * running it again after a lost reply does only what is left.
 */
export type Stage = (job: Job, machine: Machine) => Step[];

const shutDown: Stage = ({ wanted }, { power }) =>
  wanted.reboot_required && power === "on" ? [{ do: "shut down" }] : [];

const relocate: Stage = (job, machine) => {
  const { wanted, prior, targets, server } = job;
  const asked = (name: "resource_pool_id" | "host_system_id"): boolean => wanted[name] !== prior?.[name];
  const pool =
    asked("resource_pool_id") && targets.pool?.ref.value !== machine.pool?.value ? targets.pool?.ref : undefined;
  const host = asked("host_system_id") && targets.host?.value !== machine.host?.value ? targets.host : undefined;
  const datastore = targets.home && targets.home.ref.value !== machine.home.ref.value ? targets.home.ref : undefined;
  const disks = liveDisks(machine.config);
  const locators = diskLocators(job, disks, "migration");
  const movesFiles =
    datastore !== undefined ||
    locators.some(
      (locator) =>
        locator.datastore.value !== disks.find(({ device }) => device.key === locator.diskId)?.backing.datastore?.value,
    );

  // A relocation neither enters nor leaves a vApp, and a standalone host has none at all.
  const byPool = pool && (!server.isVCenter || pool.type === "VirtualApp" || machine.pool?.type === "VirtualApp");
  const steps: Step[] = byPool ? [{ do: "move to pool", pool }] : [];
  if (!host && !movesFiles && (!pool || byPool)) return steps;
  const spec: vim.VirtualMachineRelocateSpec = {
    pool: pool || host ? targets.pool?.ref : undefined,
    host: pool || host ? targets.host : undefined,
    deviceChange: pool || host ? networkChanges(job, machine.devices) : undefined,
    ...(movesFiles && { datastore: datastore ?? machine.home.ref, disk: locators }),
  };
  return [...steps, { do: "relocate", spec }];
};

const upgrade: Stage = ({ wanted: { hardware_version: version } }, { config }) =>
  version && version > hardwareVersionOf(config) ? [{ do: "upgrade", version: hardwareVersionId(version) }] : [];

/** With the version that it was made for, a request cannot undo someone's concurrent edit. */
function reconfiguration(spec: vim.VirtualMachineConfigSpec, { config }: Machine): Step[] {
  const needed = Object.values(spec).some(
    (value) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  return needed ? [{ do: "reconfigure", spec: { ...spec, changeVersion: config.changeVersion } }] : [];
}

const swapControllers: Stage = ({ wanted, prior }, machine) =>
  reconfiguration({ deviceChange: controllerSwaps(machine.devices, wanted, prior) }, machine);

const reconfigure: Stage = (job, machine) => {
  const { wanted, prior, server } = job;
  assertSlotsFit(wanted.disk, hardwareVersionOf(machine.config));
  const edits = new DeviceEdits(machine.devices);
  editControllers(edits, wanted, prior, wanted.disk.map(slotOfDisk));
  editDisks(edits, job, machine);
  editCdroms(edits, job, machine);
  editNics(edits, job);
  editPci(edits, job);
  editTpm(edits, job);
  editPeripherals(edits, job);
  editVideo(edits, wanted.video_card, prior?.video_card ?? []);
  const vmProfile =
    wanted.storage_policy_id === prior?.storage_policy_id ? undefined : profileOf(wanted.storage_policy_id);
  const settings = { ...settingsChanges(wanted, prior, machine.config, server), ...vappChanges(job, machine.config) };
  const spec = withCloudInit({ ...settings, vmProfile, deviceChange: edits.changes }, job, machine.config);
  return reconfiguration(withMarkMoved(spec, machine), machine);
};

const orderBoot: Stage = (job, machine) => reconfiguration(bootOrderChange(job, machine), machine);

/** The one stage that follows the VM's start. */
export const connectCards: Stage = (job, machine) =>
  reconfiguration({ deviceChange: connectionChanges(job, machine) }, machine);

const applyEvc: Stage = ({ targets: { evcMasks }, prior }, { power }) =>
  // An import's first plan asks for no restart when the VM already has the mode.
  evcMasks && (power === "off" || !prior?.imported) ? [{ do: "apply EVC", masks: evcMasks }] : [];

const zeroDisks: Stage = (job, { config, power }) =>
  power === "off" ? disksToZero(job, liveDisks(config)).map((disk) => ({ do: "zero", disk })) : [];

/** The stages that give the VM its place and its devices. It migrates while it runs if it can, to be down less long. */
export function shapingStages({ devices }: Machine): Stage[] {
  const pinned =
    passedThroughIds(devices).length > 0 || liveCards(devices).some((card) => adapterTypeOf(card) === "sriov");
  return [...(pinned ? [shutDown, relocate] : [relocate, shutDown]), upgrade, swapControllers, reconfigure];
}

/** The stages that need the devices to be in place. */
export const finishingStages: Stage[] = [orderBoot, applyEvc, zeroDisks];
