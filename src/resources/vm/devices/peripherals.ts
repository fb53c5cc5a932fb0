import type { ObservedVm, Vm } from "../fields.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import type { Planning } from "../planning.ts";
import { bootOrderFields, observeBootOrder } from "./boot-order.ts";
import type { DeviceEdits } from "./edits.ts";
import { editSerialPorts, observeSerialPorts, planSerialPorts, serialBlock } from "./serial.ts";
import { editUsb, observeUsb, planUsb, usbFields } from "./usb.ts";
import { editVgpus, observeVgpus, planVgpus, vgpuFields } from "./vgpu.ts";

/** What enters state only by being declared, so that an import or a source brings none of it. */
export const peripheralFields = { ...usbFields, ...vgpuFields, ...bootOrderFields, serial_port: serialBlock };

export function planPeripherals(planning: Planning): void {
  planSerialPorts(planning);
  planUsb(planning);
  planVgpus(planning);
}

export function editPeripherals(edits: DeviceEdits, job: Job): void {
  editSerialPorts(edits, job);
  editUsb(edits, job);
  editVgpus(edits, job);
}

export function observePeripherals({ config, devices }: Machine, stored: Vm): ObservedVm {
  return {
    serial_port: observeSerialPorts(devices, stored.serial_port),
    usb_controllers: observeUsb(devices, stored.usb_controllers),
    vgpu_profiles: observeVgpus(devices, stored.vgpu_profiles),
    boot_order: observeBootOrder(config, stored.boot_order),
  };
}
