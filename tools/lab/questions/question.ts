import type * as vim from "../../../src/vsphere/generated/vim.ts";
import { Fault, isA, isFault } from "../../../src/vsphere/index.ts";
import { liveCards } from "../../../src/vsphere/vm/cards.ts";
import type { OptionalSetting } from "../settings.ts";
import type { Bench } from "./bench.ts";

export interface Answer {
  yes: boolean;
  /** What the server refused with. */
  fault?: Fault;
}

/** Something about vSphere that no source settles. It throws if the server's replies prove neither answer. */
export interface Question {
  text: string;
  needs?: OptionalSetting;
  ask(bench: Bench, setting: string): Promise<Answer>;
}

/** A missing privilege says nothing of the request, and a refusal counts only if the `control` is accepted. */
export async function isAccepted(trial: Promise<unknown>, control: () => Promise<unknown>): Promise<Answer> {
  try {
    await trial;
    return { yes: true };
  } catch (fault) {
    if (!(fault instanceof Fault) || isFault(fault, "NoPermission")) throw fault;
    await control();
    return { yes: false, fault };
  }
}

/** Of 16 MiB, in the VM's own directory. */
export function newDisk(
  controllerKey: number,
  unitNumber: number,
  thinProvisioned = true,
): vim.VirtualDeviceConfigSpec {
  const backing = {
    _type: "VirtualDiskFlatVer2BackingInfo",
    fileName: "",
    diskMode: "persistent",
    thinProvisioned,
  } as const;
  const device = {
    _type: "VirtualDisk",
    key: -2,
    controllerKey,
    unitNumber,
    capacityInKB: 16 * 1024,
    backing,
  } as const;
  return { operation: "add", fileOperation: "create", device };
}

/** On the lab's network. */
export async function newCard(bench: Bench, key: number): Promise<vim.VirtualDeviceConfigSpec> {
  const backing = structuredClone(liveCards((await bench.model()).vm.devices)[0]?.backing);
  if (isA(backing, "VirtualEthernetCardDistributedVirtualPortBackingInfo")) {
    backing.port = { switchUuid: backing.port.switchUuid, portgroupKey: backing.port.portgroupKey };
  }
  const connectable = { startConnected: true, allowGuestControl: true, connected: false };
  return { operation: "add", device: { _type: "VirtualVmxnet3", key, backing, connectable } };
}
