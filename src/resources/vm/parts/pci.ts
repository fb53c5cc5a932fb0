import { stringSet } from "../../../schema/attributes.ts";
import { changedArguments } from "../../../schema/compare.ts";
import { ArgumentError, quoteAll } from "../../../schema/diagnostics.ts";
import { isKnown } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import { passedThroughId, passedThroughIds } from "../../../vsphere/vm/host-devices.ts";
import { computeResourceOf } from "../../../vsphere/vm/placement.ts";
import { part } from "../part.ts";

export const pciFields = {
  pci_device_id: stringSet({
    doc: "PCI addresses of the host's devices to pass through to the VM. A change restarts it, unless that only leaves out devices that an import found.",
    change: "may restart",
    needs: ["host_system_id"],
  }),
};

type PciBacking = vim.VirtualPCIPassthroughDeviceBackingInfo;

/** Looks up host devices among those that are enabled for passthrough. */
async function findPciBackings(vc: Client, browser: MoRef, host: MoRef, ids: string[]): Promise<PciBacking[]> {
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

export const pci = part({
  fields: pciFields,
  plan({ planned, prior, restarts }) {
    const { pci_device_id: ids } = planned;
    const onlyReleases =
      prior?.imported && isKnown(ids) && (ids ?? []).every((id) => prior.pci_device_id?.includes(id as string));
    if (prior && !onlyReleases && changedArguments(pciFields, planned, prior).length > 0)
      restarts.add(["pci_device_id"], ids);
  },
  async lookUp({ wanted, prior, place }, vc) {
    const added = (wanted.pci_device_id ?? []).filter((id) => !prior?.pci_device_id?.includes(id));
    const { pool, host } = await place;
    const browser = pool && added.length > 0 && (await computeResourceOf(vc, pool)).browser;
    return { pci: browser && host ? await findPciBackings(vc, browser, host, added) : [] };
  },
  observe: ({ devices }, like) => ({
    pci_device_id: like.pci_device_id?.filter((id) => passedThroughIds(devices).includes(id)),
  }),
  adopt: ({ devices }) => ({ pci_device_id: passedThroughIds(devices) }),
  write({ wanted, prior, found }, { devices: edits }) {
    const removed = prior?.imported
      ? []
      : (prior?.pci_device_id ?? []).filter((id) => !wanted.pci_device_id?.includes(id));
    for (const device of edits.devices) if (removed.includes(passedThroughId(device) ?? "")) edits.remove(device);
    const present = passedThroughIds(edits.devices);
    for (const backing of found.pci)
      if (!present.includes(backing.id)) edits.add({ _type: "VirtualPCIPassthrough", backing });
  },
});
