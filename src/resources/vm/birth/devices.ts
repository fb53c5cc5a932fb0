/** Which devices of a VM that is not finished came from its source. Only those are a creation's to take away. */
import type * as vim from "../../../vsphere/generated/vim.ts";
import { isA } from "../../../vsphere/index.ts";
import { identityOfDevice } from "../../../vsphere/strikes.ts";
import { liveDisks, looksNative } from "../disks/live.ts";
import type { Vm } from "../fields.ts";
import type { Machine } from "../machine.ts";
import { liveCards } from "../nics/live.ts";
import type { VmNotes } from "../notes.ts";

export function noteBirth({ ref }: Machine, brought: vim.VirtualDevice[], notes: VmNotes): void {
  const identified = brought.map((device) => ({ key: device.key, identity: identityOfDevice(device) }));
  const disks = brought.filter((device) => isA(device, "VirtualDisk")).map(identityOfDevice);
  Object.assign(notes, { unfinished: "birth", birth: { moid: ref.value, brought: identified }, sourceDisks: disks });
}

/** Nobody saw an adopted VM as it was made. Its disks are the source's only if it has just as many of its own. */
export function provenDevices({ config, devices, power }: Machine, wanted: Vm, diskCount: number): vim.VirtualDevice[] {
  const native = liveDisks(config).filter(looksNative);
  return [
    ...(native.length === diskCount ? native.map(({ device }) => device) : []),
    // A VM is started only once it has its network interfaces.
    ...(power === "off" ? liveCards(devices).slice(0, wanted.network_interface.length) : []),
  ];
}

/** Returns the keys of the devices that may be someone else's. */
export function resumeBirth({ ref, devices }: Machine, notes: VmNotes): ReadonlySet<number> {
  const { brought = [] } = notes.birth ?? {};
  notes.birth = { moid: ref.value, brought };
  const isBrought = (device: vim.VirtualDevice): boolean =>
    brought.some(({ key, identity }) => key === device.key && identity === identityOfDevice(device));
  return new Set(devices.filter((device) => !isBrought(device)).map(({ key }) => key));
}
