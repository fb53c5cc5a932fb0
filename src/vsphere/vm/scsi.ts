import type * as vim from "../generated/vim.ts";
import { controllersOf } from "./slots.ts";

export const SCSI_TYPES = {
  pvscsi: "ParaVirtualSCSIController",
  lsilogic: "VirtualLsiLogicController",
  "lsilogic-sas": "VirtualLsiLogicSASController",
  buslogic: "VirtualBusLogicController",
} as const;

export interface ScsiSetup {
  type: string | undefined;
  sharing: string | undefined;
}

export function scsiControllers(
  devices: readonly vim.VirtualDevice[],
  count: number | null,
): vim.VirtualSCSIController[] {
  const all = controllersOf(devices, "scsi") as vim.VirtualSCSIController[];
  return all.filter(({ busNumber }) => count === null || busNumber < count);
}

export function scsiTypeOf(controller: vim.VirtualSCSIController): string {
  return Object.entries(SCSI_TYPES).find(([, type]) => type === controller._type)?.[0] ?? "unknown";
}

export function liveScsi(devices: readonly vim.VirtualDevice[], count: number | null): (ScsiSetup & { bus: number })[] {
  return scsiControllers(devices, count).map((it) => ({
    bus: it.busNumber,
    type: scsiTypeOf(it),
    sharing: it.sharedBus,
  }));
}
