import type * as vim from "../generated/vim.ts";
import { isA } from "../types.ts";
import { adapterTypeOf, liveCards } from "./cards.ts";

export function passedThroughId({ backing }: vim.VirtualDevice): string | undefined {
  return backing && isA(backing, "VirtualPCIPassthroughDeviceBackingInfo") ? backing.id : undefined;
}

export function passedThroughIds(devices: readonly vim.VirtualDevice[]): string[] {
  return devices.flatMap((device) => passedThroughId(device) ?? []);
}

/** A VM that holds one of its host's devices cannot migrate while it runs. */
export function holdsHostDevice(devices: readonly vim.VirtualDevice[]): boolean {
  return passedThroughIds(devices).length > 0 || liveCards(devices).some((card) => adapterTypeOf(card) === "sriov");
}
