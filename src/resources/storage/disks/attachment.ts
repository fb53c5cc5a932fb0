import { ArgumentError } from "../../../schema/diagnostics.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Client } from "../../../vsphere/index.ts";
import { repeatOnVm } from "../../../vsphere/vm/busy.ts";
import { reportedPath } from "../../../vsphere/vm/datastore-paths.ts";
import { type LiveDisk, liveDisks, splitDatastorePath } from "../../../vsphere/vm/disks.ts";
import { findByUuid } from "../../../vsphere/vm/find.ts";
import { type LiveVm, NoConfigurationError, readLiveVm } from "../../../vsphere/vm/live-vm.ts";
import { datastoreById } from "../../../vsphere/vm/placement.ts";
import { addressOf, controllerAt, formatSlot, parseSlot, unitProblem } from "../../../vsphere/vm/slots.ts";
import { type Context, resource } from "../../define.ts";
import { jsonImport } from "../../shared/import-id.ts";
import { privileges } from "../../shared/privileges.ts";
import { inTurn } from "../../shared/turns.ts";
import { findNotedVm } from "../../shared/vm/ids.ts";
import { markAsVm, restoreTemplate } from "../../shared/vm/template.ts";
import { plainPath } from "../datastore-files.ts";
import { type Attachment, fields } from "./attachment-fields.ts";
import { chooseSlot, diskWithFile, refuseOwnDirectory } from "./attachment-place.ts";
import { planAttachment } from "./attachment-plan.ts";

export const diskAttachment = resource({
  type: "vsphere_virtual_disk_attachment",
  doc: "Attaches an existing disk to a VM, which may be running. Destroying it detaches the disk and keeps the file.",
  privileges: privileges("VirtualMachine.Config", "AddExistingDisk RemoveDisk"),
  privilegesIf: {
    "the plan is to check the file": ["Datastore.Browse"],
    "the VM is a template": [
      "VirtualMachine.Provisioning.MarkAsVM",
      "VirtualMachine.Provisioning.MarkAsTemplate",
      "Resource.AssignVMToPool",
    ],
  },
  fields,
  validate({ controller_type: kind, slot }, report) {
    const problem = isKnown(kind) && isKnown(slot) && slot && unitProblem(parseSlot(kind ?? "scsi", slot));
    if (problem) report.error("Invalid slot", `slot is ${slot}, but ${problem}. Choose another unit.`, ["slot"]);
  },
  plan: planAttachment,
  async read(it, context) {
    const { vc, report, notes } = context;
    const isVmCertain = notes.moid !== undefined;
    const vm = await findNotedVm(it.virtual_machine_uuid, context);
    let machine: LiveVm | undefined;
    try {
      machine = vm && (await readLiveVm(vc, vm.value));
    } catch (error) {
      if (!(error instanceof NoConfigurationError)) throw error;
      report.warn(`The attachment of ${it.path} cannot be read`, `${error.message} Its state is kept.`);
      return {};
    }
    const disk = machine && (await findDisk(vc, it, machine, isVmCertain));
    if (!disk) return undefined;
    const { backing, slot } = disk;
    // Reporting the new place would plan to detach the disk, and then to attach a file that is gone.
    notes.movedTo = (await diskWithFile(vc, it, [disk])) ? undefined : backing.fileName;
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
    const path = await reportedPath(vc, it.datastore_id, plainPath(it.path));
    const backing: vim.VirtualDiskFlatVer2BackingInfo = {
      _type: "VirtualDiskFlatVer2BackingInfo",
      fileName: `[${datastore.name}] ${path}`,
      datastore: datastore.ref,
      diskMode: it.disk_mode,
      sharing: it.disk_sharing === "sharingNone" ? undefined : it.disk_sharing,
    };
    let device_address: string | null = null;
    const found = await changeDevice(it, context, async (machine, again) => {
      if (await findDisk(vc, { ...it, device_address }, machine, false)) {
        if (again) return undefined;
        const id = JSON.stringify({
          virtual_machine_uuid: it.virtual_machine_uuid,
          file: `[${datastore.name}] ${plainPath(it.path)}`,
        });
        throw new Error(`It is already attached. Manage that with an import block that has id = ${JSON.stringify(id)}`);
      }
      await refuseOwnDirectory(vc, it, machine);
      const slot = chooseSlot(it, machine.devices);
      device_address = addressOf(slot);
      const position = { controllerKey: controllerAt(machine.devices, slot)?.key, unitNumber: slot.unit };
      return { operation: "add", device: { _type: "VirtualDisk", key: -1, capacityInKB: 0, backing, ...position } };
    });
    if (!found) throw new ArgumentError("virtual_machine_uuid", `no VM has the UUID ${it.virtual_machine_uuid}.`);
    return { id: idOf(it), device_address };
  },
  // A disk without a UUID goes by its file.
  async effects({ prior, planned }, { vc }) {
    if (!prior || planned) return [];
    const file = async (): Promise<string> =>
      `[${(await datastoreById(vc, prior.datastore_id))?.name}] ${await reportedPath(vc, prior.datastore_id, plainPath(prior.path))}`;
    return [{ harm: "detach", target: prior.uuid || (await file()) }];
  },
  delete(it, context) {
    const isVmCertain = context.notes.moid !== undefined;
    return changeDevice(it, context, async (machine) => {
      const disk = await findDisk(context.vc, it, machine, isVmCertain);
      // A backup, or an instant clone of the VM, can leave a delta with no snapshot.
      if (disk?.backing.parent) {
        const [holder, remedy] = machine.snapshot
          ? ["A snapshot", "Delete the VM's snapshots"]
          : [disk.backing.fileName, "Consolidate the VM's disks"];
        throw new Error(`${holder} holds the newest data of ${it.path}. ${remedy}, then detach it.`);
      }
      return disk && { operation: "remove", device: disk.device };
    });
  },
  import: jsonImport(
    { virtual_machine_uuid: "42051c3e-…", file: "[datastore1] volumes/data.vmdk" },
    async ({ virtual_machine_uuid, file }, { vc }) => {
      const { datastore, path } = splitDatastorePath(file);
      const machine = await findByUuid(vc, virtual_machine_uuid);
      const there = (machine ? liveDisks(machine.config) : []).filter(
        ({ backing }) => splitDatastorePath(backing.fileName).datastore === datastore,
      );
      const disk = await diskWithFile(vc, { datastore_id: there[0]?.backing.datastore?.value ?? "", path }, there);
      if (!disk) throw new Error(`No VM with the UUID ${virtual_machine_uuid} has the disk ${file}.`);
      const located = { virtual_machine_uuid, datastore_id: disk.backing.datastore?.value ?? "", path };
      return { id: idOf(located), ...located };
    },
  ),
});

function idOf(it: Pick<Attachment, "virtual_machine_uuid" | "datastore_id" | "path">): string {
  return `${it.virtual_machine_uuid}:${it.datastore_id}:${plainPath(it.path)}`;
}

/** A copied file keeps its UUID, so that tells a moved disk only with the slot, and on no VM that may be a replica. */
async function findDisk(
  vc: Client,
  it: Attachment,
  { config }: LiveVm,
  isVmCertain: boolean,
): Promise<LiveDisk | undefined> {
  const disks = liveDisks(config);
  const hasMoved = ({ backing, slot }: LiveDisk): boolean =>
    isVmCertain && Boolean(it.uuid) && backing.uuid === it.uuid && addressOf(slot) === it.device_address;
  return (await diskWithFile(vc, it, disks)) ?? disks.find(hasMoved);
}

/** Makes the change that is still needed, if any. Gives false if the VM does not exist. */
async function changeDevice(
  { virtual_machine_uuid: uuid }: Attachment,
  context: Context,
  changeFor: (machine: LiveVm, again: boolean) => Promise<vim.VirtualDeviceConfigSpec | undefined>,
): Promise<boolean> {
  const { vc, gate, signal } = context;
  const ref = await findNotedVm(uuid, context);
  if (!ref) return false;
  // Each edit of a VM spoils the version that the others' requests are made for.
  return inTurn(vc, ref.value, async () => {
    const found = await readLiveVm(vc, ref.value);
    if (!found) return false;
    const changing = repeatOnVm(vc, ref, async (again) => {
      const machine = again ? await readLiveVm(vc, ref.value) : found;
      if (!machine) return false;
      const change = await changeFor(machine, again);
      if (!change) return true;
      const { changeVersion } = (machine.config.template ? await markAsVm(vc, machine) : machine).config;
      await gate.task("ReconfigVM_Task", ref, { spec: { deviceChange: [change], changeVersion } }, { signal });
      return true;
    });
    return found.config.template ? changing.finally(() => restoreTemplate(ref, found.config.name, context)) : changing;
  });
}
