import type { Client } from "../../vsphere/index.ts";
import { bindDrives, describeDrive } from "./devices/cdrom.ts";
import { isStray, type LiveDisk, liveDisks, onSameSlot } from "./disks/live.ts";
import { takeOverDisks } from "./disks/observe.ts";
import type { ObservedVm, Vm } from "./fields.ts";
import type { Job, WriteContext } from "./job.ts";
import type { Machine } from "./machine.ts";
import { addressOfCard, bindNics, liveCards } from "./nics/live.ts";
import { takeOverNics } from "./nics/observe.ts";
import { declares, notesOf } from "./notes.ts";
import { partnersOf } from "./pairing.ts";

type Devices = Pick<Vm, "disk" | "network_interface" | "cdrom">;

/** The planned devices with the ids that the server gave them, by which every later read finds them. */
function identify(job: Job, machine: Machine, disks: (LiveDisk | undefined)[]): Devices {
  const { wanted, targets } = job;
  const drives = bindDrives(job, machine.devices).bound;
  return {
    disk: wanted.disk.map((disk, index) => ({ ...disk, uuid: disks[index]?.backing.uuid ?? disk.uuid })),
    network_interface: bindNics(job, liveCards(machine.devices), targets.networks).bound.map(({ wanted: nic, card }) =>
      card ? { ...nic, key: card.key, mac_address: card.macAddress ?? null, device_address: addressOfCard(card) } : nic,
    ),
    cdrom: wanted.cdrom.map((cdrom, index) => {
      const drive = drives[index];
      return drive
        ? { ...cdrom, key: drive.key, device_address: describeDrive(machine.devices, drive).device_address ?? null }
        : cdrom;
    }),
  };
}

/** What a source brought, when the configuration declares none of it. */
async function inheritedDevices(vc: Client, job: Job, machine: Machine): Promise<ObservedVm> {
  const { wanted, prior, origin, foreign } = job;
  if (prior) return {};
  const brought = liveDisks(machine.config).filter(({ device }) => !foreign?.has(device.key));
  return {
    ...(wanted.disk.length === 0 && { disk: takeOverDisks(brought, (_, index) => `disk${index}`) }),
    ...(wanted.network_interface.length === 0 &&
      origin === "appliance" && { network_interface: await takeOverNics(vc, machine) }),
  };
}

/** Records that the VM now has its planned devices and settings. Returns the job with those devices identified. */
export async function recordShape(job: Job, machine: Machine, context: WriteContext): Promise<Job> {
  const { wanted, prior, origin } = job;
  const { config } = context;
  const live = liveDisks(machine.config);
  const disks = partnersOf(
    wanted.disk,
    live,
    (disk, candidate) => disk.uuid && disk.uuid === candidate.backing.uuid && onSameSlot(disk, candidate),
    (disk, candidate) => disk.uuid && disk.uuid === candidate.backing.uuid,
    onSameSlot,
  );
  const devices = identify(job, machine, disks);

  const notes = notesOf(context);
  // The incumbent lists other people's volumes among an appliance's disks.
  const isReleased = (disk: LiveDisk): boolean =>
    origin !== "import" &&
    Boolean(prior?.disk.some(({ uuid, attach }) => !attach && uuid === disk.backing.uuid)) &&
    (notes.born === true || !isStray(disk.path, machine.config.files.vmPathName ?? "", machine.config.name));
  const undeclared = live.filter((disk) => wanted.disk.length > 0 && !disks.includes(disk) && !disk.firstClass);
  const uuids = undeclared
    .filter((disk) => notes.sourceDisks?.includes(disk.backing.uuid ?? "") || isReleased(disk))
    .flatMap(({ backing }) => backing.uuid ?? []);
  notes.sourceDisks = uuids.length > 0 ? uuids : undefined;
  if (config.disk.length === 0 || declares(config.disk)) notes.declaresDisks = config.disk.length > 0 || undefined;
  if (config.network_interface.length === 0 || declares(config.network_interface))
    notes.declaresNics = config.network_interface.length > 0 || undefined;
  notes.declaresVapp = config.vapp.length > 0 || undefined;
  notes.declaresAnnotation = Boolean(config.annotation) || undefined;

  // A format is recorded only once it is converted, so that a conversion that fails is planned again.
  const unconverted = devices.disk.map((disk) => {
    const stored = prior?.disk.find(({ uuid }) => uuid === disk.uuid);
    return stored ? { ...disk, thin_provisioned: stored.thin_provisioned, eagerly_scrub: stored.eagerly_scrub } : disk;
  });
  const { extra_config, vapp, pci_device_id, video_card, vtpm, datastore_cluster_id } = wanted;
  const { cloud_init, serial_port, usb_controllers, vgpu_profiles } = wanted;
  context.checkpoint({
    id: machine.config.uuid,
    ...devices,
    extra_config_wo_keys: wanted.extra_config_wo_keys,
    disk: unconverted,
    ...(await inheritedDevices(context.vc, job, machine)),
    ...{ extra_config, vapp, pci_device_id, video_card, vtpm, datastore_cluster_id },
    ...{ cloud_init, serial_port, usb_controllers, vgpu_profiles },
  });
  return { ...job, wanted: { ...wanted, ...devices } };
}
