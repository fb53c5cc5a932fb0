import { oneOf, string } from "../../schema/attributes.ts";
import { ArgumentError } from "../../schema/diagnostics.ts";
import type { Values } from "../../schema/fields.ts";
import { isKnown } from "../../schema/value.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import { type Client, isA, onePer } from "../../vsphere/index.ts";
import { type Context, resource } from "../define.ts";
import { jsonImport } from "../shared/import-id.ts";
import {
  addressOf,
  type BusKind,
  controllerAt,
  controllersOf,
  occupantOf,
  type Slot,
  slotOf,
  UNITS_PER_BUS,
} from "../vm/devices/slots.ts";
import { diskFields } from "../vm/disks/fields.ts";
import { type LiveDisk, liveDisks, splitDatastorePath } from "../vm/disks/live.ts";
import { checkSlotSyntax, formatSlot, parseSlot, unitProblem } from "../vm/disks/position.ts";
import { markAsVm, stowAgain } from "../vm/lifecycle/template.ts";
import { findByUuid } from "../vm/locate.ts";
import { type Machine, NoConfigurationError, readMachine } from "../vm/machine.ts";
import { datastoreById } from "../vm/placement/lookups.ts";
import { untilSettled } from "../vm/settle.ts";
import { plainPath } from "./datastore-files.ts";

const fields = {
  virtual_machine_uuid: string({
    doc: "The VM's id.",
    required: true,
    change: "replace",
    same: (a, b) => a.toLowerCase() === b.toLowerCase(),
  }),
  datastore_id: string({ doc: "The datastore of the disk.", required: true, change: "replace" }),
  path: string({
    doc: "The disk's file on that datastore, outside the VM's own directory.",
    required: true,
    change: "replace",
    same: (a, b) => plainPath(a) === plainPath(b),
    check: (path) => (path.endsWith(".vmdk") ? undefined : `must end in ".vmdk"`),
  }),
  controller_type: oneOf(["scsi", "sata", "nvme"], {
    doc: "Kind of controller. The VM must have one.",
    default: "scsi",
    change: "replace",
  }),
  slot: string({
    doc: "Bus and unit, such as `1:0`. Left out, the first free slot after `0:0` on a bus that is not shared.",
    inherited: true,
    change: "replace",
    check: checkSlotSyntax,
  }),
  disk_mode: { ...diskFields.disk_mode, change: "replace" as const },
  disk_sharing: { ...diskFields.disk_sharing, change: "replace" as const },
  uuid: diskFields.uuid,
  device_address: diskFields.device_address,
};
type Attachment = Values<typeof fields>;

export const diskAttachment = resource({
  type: "vsphere_virtual_disk_attachment",
  doc: "Attaches an existing disk to a VM, which may be running. Destroying it detaches the disk and keeps the file.",
  fields,
  validate({ controller_type: kind, slot }, report) {
    const problem = isKnown(kind) && isKnown(slot) && slot && unitProblem(parseSlot(kind ?? "scsi", slot));
    if (problem) report.error("Invalid slot", `slot is ${slot}, but ${problem}. Choose another unit.`, ["slot"]);
  },
  plan({ prior, replace }, { notes, report }) {
    if (!prior || replace.length === 0 || !notes.movedTo) return;
    // A vsphere_virtual_disk whose file has left is made anew, empty, and this would swap the two.
    const detail = `Its data is now in ${notes.movedTo}, and replacing the attachment would detach that. Move the file back, or remove the attachment and its disk from state, and import them from there. To destroy it as it is, add -refresh=false.`;
    report.error(`${prior.path} was moved`, detail, replace[0]);
  },
  async read(it, context) {
    const { report, notes } = context;
    let machine: Machine | undefined;
    try {
      machine = await findVm(it.virtual_machine_uuid, context);
    } catch (error) {
      if (!(error instanceof NoConfigurationError)) throw error;
      report.warn(`The attachment of ${it.path} cannot be read`, `${error.message} Its state is kept.`);
      return {};
    }
    const disk = machine && findDisk(it, machine);
    if (!disk) return undefined;
    const { backing, slot } = disk;
    // Reporting the new place would plan to detach the disk, and then to attach a file that is gone.
    notes.movedTo = isFile(it, disk) ? undefined : backing.fileName;
    if (notes.movedTo) report.warn(`${it.path} was moved`, `It is still attached, as ${backing.fileName}.`);
    return {
      controller_type: slot.kind,
      slot: formatSlot(slot),
      disk_mode: backing.diskMode,
      disk_sharing: backing.sharing || "sharingNone",
      uuid: backing.uuid ?? "",
      device_address: addressOf(slot),
    };
  },
  async create(it, context) {
    const { vc } = context;
    const datastore = await datastoreById(vc, it.datastore_id);
    if (!datastore)
      throw new ArgumentError("datastore_id", `no datastore has the id ${JSON.stringify(it.datastore_id)}.`);
    const backing: vim.VirtualDiskFlatVer2BackingInfo = {
      _type: "VirtualDiskFlatVer2BackingInfo",
      fileName: `[${datastore.name}] ${plainPath(it.path)}`,
      datastore: datastore.ref,
      diskMode: it.disk_mode,
      sharing: it.disk_sharing === "sharingNone" ? undefined : it.disk_sharing,
    };
    const found = await changeDevice(it, context, (machine, again) => {
      if (findDisk(it, machine)) {
        if (again) return undefined;
        const id = JSON.stringify({ virtual_machine_uuid: it.virtual_machine_uuid, file: backing.fileName });
        throw new Error(`It is already attached. Manage that with an import block that has id = ${JSON.stringify(id)}`);
      }
      refuseOwnDirectory(it, machine);
      const slot = chooseSlot(it, machine);
      const position = { controllerKey: controllerAt(machine.devices, slot)?.key, unitNumber: slot.unit };
      return { operation: "add", device: { _type: "VirtualDisk", key: -1, capacityInKB: 0, backing, ...position } };
    });
    if (!found) throw new ArgumentError("virtual_machine_uuid", `no VM has the UUID ${it.virtual_machine_uuid}.`);
    return idOf(it);
  },
  // A disk without a UUID goes by its file.
  async effects({ prior, planned }, { vc }) {
    if (!prior || planned) return [];
    const file = async (): Promise<string> =>
      `[${(await datastoreById(vc, prior.datastore_id))?.name}] ${plainPath(prior.path)}`;
    return [{ harm: "detach", target: prior.uuid || (await file()) }];
  },
  delete: (it, context) =>
    changeDevice(it, context, (machine) => {
      const disk = findDisk(it, machine);
      // A backup, or an instant clone of the VM, can leave a delta with no snapshot.
      if (disk?.backing.parent) {
        const [holder, remedy] = machine.snapshot
          ? ["A snapshot", "Delete the VM's snapshots"]
          : [disk.backing.fileName, "Consolidate the VM's disks"];
        throw new Error(`${holder} holds the newest data of ${it.path}. ${remedy}, then detach it.`);
      }
      return disk && { operation: "remove", device: disk.device };
    }),
  import: jsonImport(
    { virtual_machine_uuid: "42051c3e-…", file: "[datastore1] volumes/data.vmdk" },
    async ({ virtual_machine_uuid, file }, { vc }) => {
      const { datastore, path } = splitDatastorePath(file);
      const machine = await findByUuid(vc, virtual_machine_uuid);
      const disk = (machine ? liveDisks(machine.config) : []).find(
        (it) => it.basePath === path && splitDatastorePath(it.backing.fileName).datastore === datastore,
      );
      if (!disk) throw new Error(`No VM with the UUID ${virtual_machine_uuid} has the disk ${file}.`);
      const located = { virtual_machine_uuid, datastore_id: disk.backing.datastore?.value ?? "", path };
      return { id: idOf(located), ...located };
    },
  ),
});

function idOf(it: Pick<Attachment, "virtual_machine_uuid" | "datastore_id" | "path">): string {
  return `${it.virtual_machine_uuid}:${it.datastore_id}:${plainPath(it.path)}`;
}

/** The id that was noted still names the VM while its host is lost, or once a copy has its UUID. */
async function findVm(uuid: string, { vc, notes }: Context): Promise<Machine | undefined> {
  const known = typeof notes.moid === "string" ? await readMachine(vc, notes.moid) : undefined;
  const machine = known?.config.uuid === uuid.toLowerCase() ? known : await findByUuid(vc, uuid);
  notes.moid = machine?.ref.value;
  return machine;
}

function isFile(it: Attachment, { basePath, backing }: LiveDisk): boolean {
  return plainPath(basePath) === plainPath(it.path) && backing.datastore?.value === it.datastore_id;
}

/** A copied file keeps its UUID, so that tells a moved disk only together with the slot. */
function findDisk(it: Attachment, { config }: Machine): LiveDisk | undefined {
  const disks = liveDisks(config);
  return (
    disks.find((disk) => isFile(it, disk)) ??
    disks.find(({ backing, slot }) => it.uuid && backing.uuid === it.uuid && addressOf(slot) === it.device_address)
  );
}

/** Where state cannot tell, the VM's resource takes a file in the VM's directory for its own, and may delete it. */
function refuseOwnDirectory({ path }: Attachment, { config }: Machine): void {
  const directoryOf = (file: string): string => plainPath(file).replace(/[^/]*$/, "");
  if (
    directoryOf(path) !== directoryOf(config.files.vmPathName ?? "") &&
    !plainPath(path).startsWith(`${config.name}/`)
  )
    return;
  const remedy = "Keep it in another directory, or use a disk block with attach = true.";
  throw new ArgumentError(
    "path",
    `${path} lies in the VM's directory, where it would pass for the VM's own. ${remedy}`,
  );
}

/** Firmware would boot from a disk at 0:0, and a shared bus is for the disks of a cluster. */
function ordinarySlots(kind: BusKind, devices: Machine["devices"]): Slot[] {
  // An NVMe controller has 15 units before hardware version 21.
  const length = UNITS_PER_BUS[kind === "nvme" ? "scsi" : kind];
  return controllersOf(devices, kind)
    .filter((controller) => !isA(controller, "VirtualSCSIController") || controller.sharedBus === "noSharing")
    .flatMap(({ busNumber: bus }) => Array.from({ length }, (_, n) => ({ ...slotOf(kind, n), bus })))
    .filter(({ bus, unit }) => bus > 0 || unit > 0);
}

function chooseSlot({ controller_type: kind, slot: asked }: Attachment, { devices }: Machine): Slot {
  const candidates = asked ? [parseSlot(kind, asked)] : ordinarySlots(kind, devices);
  const existing = candidates.filter((slot) => controllerAt(devices, slot));
  const free = existing.find((slot) => !occupantOf(devices, controllerAt(devices, slot)?.key, slot.unit));
  if (free) return free;
  if (asked && existing.length > 0)
    throw new ArgumentError("slot", `${asked} is taken. Choose another, or remove slot.`);
  const lack = asked ? `no ${kind} controller for ${asked}` : `no free ${kind} slot`;
  throw new ArgumentError("slot", `the VM has ${lack}. Raise its ${kind}_controller_count.`);
}

/** The attachments of one VM take turns, or each would spoil the version that the others' requests are made for. */
const turns = onePer((_: Client) => new Map<string, Promise<unknown>>());

/** Makes the change that is still needed, if any. Gives false if the VM does not exist. */
function changeDevice(
  { virtual_machine_uuid: uuid }: Attachment,
  context: Context,
  changeFor: (machine: Machine, again: boolean) => vim.VirtualDeviceConfigSpec | undefined,
): Promise<boolean> {
  const { vc, gate, signal } = context;
  const run = async (): Promise<boolean> => {
    const found = await findVm(uuid, context);
    if (!found) return false;
    const changing = untilSettled(vc, found.ref, async (again) => {
      const machine = again ? await readMachine(vc, found.ref.value) : found;
      if (!machine) return false;
      const change = changeFor(machine, again);
      if (!change) return true;
      const { changeVersion } = (machine.config.template ? await markAsVm(vc, machine) : machine).config;
      await gate.task("ReconfigVM_Task", machine.ref, { spec: { deviceChange: [change], changeVersion } }, { signal });
      return true;
    });
    return found.config.template ? changing.finally(() => stowAgain(found.ref, found.config.name, context)) : changing;
  };
  const turn = (turns(vc).get(uuid) ?? Promise.resolve()).then(run, run);
  turns(vc).set(uuid, turn);
  return turn;
}
