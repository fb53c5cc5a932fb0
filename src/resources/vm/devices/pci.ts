import { stringSet } from "../../../schema/attributes.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { type Client, isA, type MoRef } from "../../../vsphere/index.ts";
import type { Job } from "../job.ts";
import type { DeviceEdits } from "./edits.ts";

export const pciFields = {
  pci_device_id: stringSet({
    doc: "PCI addresses of the host's devices to pass through to the VM.",
    change: "restart",
    needs: ["host_system_id"],
  }),
};

export type PciBacking = vim.VirtualPCIPassthroughDeviceBackingInfo;

function passedThroughId({ backing }: vim.VirtualDevice): string | undefined {
  return backing && isA(backing, "VirtualPCIPassthroughDeviceBackingInfo") ? backing.id : undefined;
}

export function passedThroughIds(devices: readonly vim.VirtualDevice[]): string[] {
  return devices.flatMap((device) => passedThroughId(device) ?? []);
}

/** Looks up host devices among those that are enabled for passthrough. */
export async function findPciBackings(vc: Client, browser: MoRef, host: MoRef, ids: string[]): Promise<PciBacking[]> {
  const offered = (await vc.call("QueryConfigTarget", browser, { host }))?.pciPassthrough ?? [];
  return ids.map((id): PciBacking => {
    const found = offered.find(({ pciDevice }) => pciDevice.id === id);
    if (!found) {
      const choices = quoteAll(offered.map(({ pciDevice }) => pciDevice.id)) || "none";
      throw new ArgumentError(
        "pci_device_id",
        `host ${host.value} does not offer ${id} for passthrough. It offers: ${choices}.`,
      );
    }
    const { pciDevice, systemId } = found;
    // The device id is a signed short on the host, and unsigned hexadecimal here.
    const deviceId = (pciDevice.deviceId & 0xffff).toString(16);
    const { deviceName, vendorId } = pciDevice;
    return { _type: "VirtualPCIPassthroughDeviceBackingInfo", id, deviceName, deviceId, vendorId, systemId };
  });
}

export function editPci(edits: DeviceEdits, { wanted, prior, targets }: Job): void {
  const removed = prior?.imported
    ? []
    : (prior?.pci_device_id ?? []).filter((id) => !wanted.pci_device_id?.includes(id));
  for (const device of edits.devices) if (removed.includes(passedThroughId(device) ?? "")) edits.remove(device);
  const present = passedThroughIds(edits.devices);
  for (const backing of targets.pci)
    if (!present.includes(backing.id)) edits.add({ _type: "VirtualPCIPassthrough", backing });
}
