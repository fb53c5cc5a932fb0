/** The kinds of system traffic that a VMkernel adapter carries. */

import { quoteAll } from "../../../schema/diagnostics.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { propertiesOf } from "../../shared/lookup.ts";

export const SERVICES = ["management", "vmotion", "vsan"];

export function checkServices(services: string[]): string | undefined {
  const unknown = services.filter((service) => !SERVICES.includes(service));
  return unknown.length === 0 ? undefined : `may hold ${quoteAll(SERVICES)}, not ${quoteAll(unknown)}`;
}

async function managerOf(vc: Client, hostId: string): Promise<MoRef> {
  const path = "configManager.virtualNicManager";
  const manager = (await propertiesOf(vc, "HostSystem", hostId, [path]))[path];
  if (!manager) throw new Error(`The host ${hostId} cannot assign services to adapters.`);
  return manager;
}

export async function readServices(vc: Client, hostId: string, device: string): Promise<string[]> {
  const { info } = await propertiesOf(vc, "HostVirtualNicManager", (await managerOf(vc, hostId)).value, ["info"]);
  return (info?.netConfig ?? [])
    .filter(({ candidateVnic = [], selectedVnic = [] }) =>
      candidateVnic.some((adapter) => adapter.device === device && selectedVnic.includes(adapter.key)),
    )
    .map(({ nicType }) => nicType)
    .filter((service) => SERVICES.includes(service));
}

/** A service that stays is not touched, since turning it off even briefly interrupts it. */
export async function writeServices(
  { vc, gate }: Context,
  hostId: string,
  device: string,
  wanted: string[],
  prior: string[],
): Promise<void> {
  for (const nicType of SERVICES.filter((service) => wanted.includes(service) !== prior.includes(service))) {
    const method = wanted.includes(nicType) ? "SelectVnicForNicType" : "DeselectVnicForNicType";
    await gate.call(method, await managerOf(vc, hostId), { nicType, device }, { repeatable: true });
  }
}
