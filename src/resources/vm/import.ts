import type { Located } from "../../schema/definition.ts";
import { isKnown } from "../../schema/value.ts";
import { workingValues } from "../../schema/working.ts";
import type { Client } from "../../vsphere/index.ts";
import { findOne } from "../../vsphere/inventory.ts";
import type { Context } from "../define.ts";
import { readAllLabels } from "../inventory/labels.ts";
import { describeDrive, liveDrives } from "./devices/cdrom.ts";
import { controllerFields } from "./devices/controllers.ts";
import { passedThroughIds } from "./devices/pci.ts";
import { peripheralFields } from "./devices/peripherals.ts";
import { observeSerialPorts } from "./devices/serial.ts";
import { hasTpm } from "./devices/tpm.ts";
import { observeVgpus } from "./devices/vgpu.ts";
import { describeVideo } from "./devices/video.ts";
import { liveDisks } from "./disks/live.ts";
import { takeOverDisks } from "./disks/observe.ts";
import type { VmDraft, VmFields, VmState } from "./fields.ts";
import { rootPoolOf } from "./lifecycle/template.ts";
import { findByInstanceUuid, findByUuid, locate } from "./locate.ts";
import { type Machine, readMachine, rereadMachine } from "./machine.ts";
import { takeOverNics } from "./nics/observe.ts";
import { notesOf } from "./notes.ts";
import { keepUnset, type Planning } from "./planning.ts";
import { observeExtraConfig } from "./settings/extra-config.ts";
import { settingFields } from "./settings/index.ts";

async function findForImport(vc: Client, id: string): Promise<Machine> {
  let found: Machine | undefined;
  if (/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(id))
    found = (await findByUuid(vc, id)) ?? (await findByInstanceUuid(vc, id));
  else if (/^(vm-)?\d+$/.test(id)) found = await readMachine(vc, id);
  return found ?? rereadMachine(vc, await findOne(vc, { types: ["VirtualMachine"], name: id, root: "vm", what: "VM" }));
}

/** Takes in the VM's devices, apart from volumes that belong to someone else. */
export async function importVm(id: string, context: Context): Promise<Located<VmFields>> {
  return takeOver(await findForImport(context.vc, id), context);
}

export async function takeOver(machine: Machine, context: Context): Promise<Located<VmFields>> {
  const { vc } = context;
  const { config, devices, ref } = machine;
  notesOf(context).origin = "import";
  return {
    ...(await readAllLabels(vc, ref, machine.customValue)),
    id: config.uuid,
    moid: ref.value,
    imported: true,
    ...(config.template && { template: true, resource_pool_id: (await rootPoolOf(vc, machine))?.value }),
    disk: takeOverDisks(liveDisks(config), ({ device }, index) => device.deviceInfo?.label || `disk${index}`),
    network_interface: await takeOverNics(vc, machine),
    cdrom: liveDrives(devices)
      .slice(0, 2)
      .map((drive) => describeDrive(devices, drive)),
    vtpm: hasTpm(devices) ? [{}] : [],
    pci_device_id: passedThroughIds(devices),
  };
}

/** An import stores only some settings. Before the first plan restarts the VM over the others, it looks them up. */
export async function importBaseline(prior: VmState, planned: VmDraft, context: Context): Promise<VmState> {
  const keys = isKnown(planned.extra_config) ? Object.entries(planned.extra_config ?? {}) : [];
  const asksForVideo = isKnown(planned.video_card) && planned.video_card.length > prior.video_card.length;
  const asksForEvc = planned.evc_mode && !prior.evc_mode;
  const wanted = workingValues(peripheralFields, planned);
  const asksForDevices = wanted.serial_port.length > 0 || wanted.vgpu_profiles?.length;
  const machine =
    keys.length > 0 || asksForVideo || asksForEvc || asksForDevices ? await locate(prior, context) : undefined;
  if (!machine) return prior;
  const configured = Object.fromEntries(
    keys.filter((entry): entry is [string, string] => typeof entry[1] === "string"),
  );
  const runtime = asksForEvc
    ? (await context.vc.read("VirtualMachine", machine.ref.value, ["runtime"]))?.runtime
    : undefined;
  const video = asksForVideo ? (describeVideo(machine.devices) as VmState["video_card"]) : prior.video_card;
  return {
    ...prior,
    extra_config: observeExtraConfig(machine.config, configured),
    video_card: video,
    serial_port: observeSerialPorts(machine.devices, wanted.serial_port),
    vgpu_profiles: observeVgpus(machine.devices, wanted.vgpu_profiles) ?? null,
    evc_mode: runtime?.featureMask?.length ? (runtime.minRequiredEVCModeKey ?? null) : prior.evc_mode,
  };
}

/** The defaults are for VMs that we make. On a VM that we found, they would undo settings and restart it. */
export function planImported({ config, planned, prior }: Planning): void {
  if (!prior) return;
  keepUnset({ ...settingFields, ...controllerFields }, config, planned, prior, [
    "extra_config",
    "extra_config_reboot_required",
    "evc_mode",
  ]);
  if (config.folder === null) planned.folder = prior.folder;
}
