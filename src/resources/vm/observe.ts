import type { Context } from "../define.ts";
import { relativeFolderPath } from "../inventory/folders.ts";
import { readLabels } from "../inventory/labels.ts";
import { observeCdroms } from "./devices/cdrom.ts";
import { liveScsi, observeControllers } from "./devices/controllers.ts";
import { passedThroughIds } from "./devices/pci.ts";
import { observePeripherals } from "./devices/peripherals.ts";
import { hasTpm } from "./devices/tpm.ts";
import { describeVideo } from "./devices/video.ts";
import { liveDisks, splitDatastorePath } from "./disks/live.ts";
import { observeDisks } from "./disks/observe.ts";
import { NO_CHANGE } from "./effects/entries.ts";
import type { ObservedVm, Vm, VmState } from "./fields.ts";
import { observeAddresses } from "./guest/addresses.ts";
import { observeCloudInit } from "./guest/cloud-init.ts";
import { observePending } from "./guest/customization-plan.ts";
import { hasPendingCustomization } from "./guest/customize.ts";
import { takeOver } from "./import.ts";
import { observeProtection } from "./lifecycle/protection.ts";
import { locate } from "./locate.ts";
import { type Machine, NoConfigurationError } from "./machine.ts";
import { CUSTOMIZATION_MARK, isBirthMark, markOf, RESTART_MARK } from "./mark.ts";
import { observeNics } from "./nics/observe.ts";
import { notesOf } from "./notes.ts";
import { datastoreById } from "./placement/lookups.ts";
import { policiesOfMachine, type Reading, readingOf, usesPolicies } from "./reading.ts";
import { observeSettings } from "./settings/index.ts";
import { observeVapp } from "./vapp/properties.ts";

export async function readVm(stored: VmState, context: Context): Promise<(ObservedVm & { id?: string }) | undefined> {
  const reading = await readingOf(stored, context);
  let machine: Machine | undefined;
  try {
    machine = await locate(stored, context, reading?.machine);
  } catch (error) {
    if (!(error instanceof NoConfigurationError)) throw error;
    context.report.warn(`${JSON.stringify(stored.name)} cannot be read`, `${error.message} Its state is kept.`);
    return NO_CHANGE;
  }
  if (!machine) return undefined;
  takeNotes(machine, context);
  // The oldest state versions keep nothing but the UUID.
  const found = stored.imported && !stored.moid ? await takeOver(machine, context) : {};
  return {
    ...(await observe(machine, stored, reading?.moid === machine.ref.value ? reading : undefined, context)),
    ...found,
    ...(await observeProtection(machine, context)),
    customization_pending: observePending(stored, context),
    id: machine.config.uuid,
  };
}

function takeNotes(machine: Machine, context: Context): void {
  const notes = notesOf(context);
  const {
    instanceUuid,
    hotPlugMemoryLimit: limit,
    hotPlugMemoryIncrementSize: step,
    memoryHotAddEnabled,
  } = machine.config;
  notes.instanceUuid = instanceUuid;
  notes.scsi = liveScsi(machine.devices, null);
  notes.hotAdd = memoryHotAddEnabled && limit ? { limit, step: step || 1 } : undefined;
  const mark = markOf(machine);
  const awaitsBoot = mark === RESTART_MARK && machine.power === "off" && hasPendingCustomization(machine);
  notes.staged = mark === CUSTOMIZATION_MARK || awaitsBoot || undefined;
  if (mark === RESTART_MARK) notes.unfinished ??= "start";
  const isLeftOver = context.refreshing && isBirthMark(mark) && !notes.unfinished && !machine.config.template;
  notes.marked = isLeftOver || undefined;
}

/** What the server says about the things that `stored` manages, and nothing else. */
async function observe(
  machine: Machine,
  stored: Vm,
  reading: Reading | undefined,
  { vc }: Context,
): Promise<ObservedVm> {
  const { config, devices, ref } = machine;
  const disks = liveDisks(config);

  const [server, folder, nics, labels, policies, home] = await Promise.all([
    vc.about(),
    machine.folder && relativeFolderPath(vc, machine.folder),
    observeNics(vc, machine, stored.network_interface),
    readLabels(vc, ref, stored, machine.customValue, reading?.tags),
    usesPolicies(stored) ? (reading?.policies ?? policiesOfMachine(vc, machine)) : undefined,
    stored.datastore_cluster_id ? datastoreById(vc, machine.home.ref.value) : undefined,
  ]);
  const passedThrough = passedThroughIds(devices);
  return {
    ...observeSettings(config, stored, server),
    ...observeControllers(devices, stored),
    ...observeAddresses(machine.guest, stored.ignored_guest_ips ?? []),
    ...observePeripherals(machine, stored),
    ...labels,
    folder,
    resource_pool_id: machine.pool?.value,
    host_system_id: machine.host?.value,
    datastore_id: machine.home.ref.value || undefined,
    datastore_cluster_id: home && (home.pod ?? ""),
    storage_policy_id: policies ? (policies.home ?? "") : (stored.storage_policy_id ?? ""),
    disk: observeDisks(stored.disk, disks, policies?.disks),
    network_interface: nics,
    cdrom: observeCdroms(devices, stored.cdrom),
    video_card: stored.video_card.length > 0 ? describeVideo(devices) : [],
    vapp: observeVapp(config, stored, server.isVCenter),
    vtpm: hasTpm(devices) ? stored.vtpm : [],
    pci_device_id: stored.pci_device_id?.filter((id) => passedThrough.includes(id)),
    uuid: config.uuid,
    moid: ref.value,
    change_version: config.changeVersion,
    vmx_path: splitDatastorePath(config.files.vmPathName ?? "").path,
    power_state: machine.power,
    template: stored.template === null ? undefined : config.template,
    cloud_init: observeCloudInit(config, stored.cloud_init),
    vmware_tools_status: machine.guest["guest.toolsRunningStatus"] ?? "",
    vapp_transport: config.vAppConfig?.ovfEnvironmentTransport ?? [],
    ...NO_CHANGE,
  };
}
