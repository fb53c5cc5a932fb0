import type { Appliance } from "../../../ovf/index.ts";
import { mapNetworks, soleMachine } from "../../../ovf/index.ts";
import type { Path } from "../../../schema/diagnostics.ts";
import { ArgumentError } from "../../../schema/diagnostics.ts";
import type { Unknown } from "../../../schema/value.ts";
import { isKnown, UNKNOWN } from "../../../schema/value.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import type { LiveDisk } from "../../../vsphere/vm/disks.ts";
import { GIB } from "../../../vsphere/vm/disks.ts";
import { networkById } from "../../../vsphere/vm/networks.ts";
import type { BusKind } from "../../../vsphere/vm/slots.ts";
import type { VmDraft, VmPlanning, VmValues } from "../fields.ts";
import { parts } from "../fields.ts";
import { checkGuestFamily } from "./checks.ts";

/** What an appliance has in common, whether it comes from a file or from a library. */

type Block = "clone" | "ovf_deploy";
type Mapping = ReturnType<typeof mapNetworks<string | Unknown>>;

/** Undefined while the map's keys or the cards' count are not known. */
function mappingOf(networks: readonly string[], vm: VmValues | VmDraft, block: Block): Mapping | undefined {
  const [blocks, nics] = [vm[block], vm.network_interface] as const;
  const map = isKnown(blocks) ? (blocks[0]?.ovf_network_map ?? {}) : UNKNOWN;
  if (!isKnown(map) || !isKnown(nics)) return undefined;
  const interfaces = nics.map(({ network_id: network, ovf_mapping: name }) => ({
    network: network as string | Unknown,
    ovfMapping: (isKnown(name) && name) || undefined,
  }));
  return mapNetworks<string | Unknown>({ networks, map, interfaces });
}

function pathOf({ mapKey, interfaceIndex }: Mapping["errors"][number], block: Block): Path {
  if (interfaceIndex !== undefined) return ["network_interface", interfaceIndex, "ovf_mapping"];
  return mapKey === undefined ? [block, 0] : [block, 0, "ovf_network_map", { key: mapKey }];
}

function checkNetworks(networks: readonly string[], block: Block, { config, report, name }: VmPlanning): void {
  const { warnings = [], errors = [] } = mappingOf(networks, config, block) ?? {};
  for (const problem of warnings)
    report.warn(`The networks of ${name} are not mapped as written`, problem.message, pathOf(problem, block));
  for (const problem of errors)
    report.error(`Cannot map the networks of ${name}`, problem.message, pathOf(problem, block));
}

/** A network for each of the appliance's, by its name. */
export async function findNetworks(
  vc: Client,
  networks: readonly string[],
  wanted: VmValues,
  block: Block,
): Promise<Map<string, MoRef>> {
  const { mapping, errors } = mappingOf(networks, wanted, block) as Mapping;
  if (errors[0]) throw new ArgumentError(pathOf(errors[0], block), errors[0].message);
  const found = [...mapping].map(async ([name, id]): Promise<[string, MoRef]> => {
    const network = await networkById(vc, id as string);
    if (!network)
      throw new ArgumentError([block, 0, "ovf_network_map"], `no network has the id ${JSON.stringify(id)}.`);
    return [name, network.ref];
  });
  return new Map(await Promise.all(found));
}

/** The appliance's disks, as far as its descriptor tells, in the form that the checks on a template's disks take. */
export function disksOf(appliance: Appliance): LiveDisk[] {
  return soleMachine(appliance).hardware.disks.map(({ capacityBytes: bytes = 0, controller, unit }) => {
    const slot = { kind: (controller?.kind ?? "scsi") as BusKind, bus: controller?.bus ?? 0, unit };
    return {
      slot,
      bytes,
      size: Math.ceil(bytes / GIB),
      format: "thin",
      basePath: "",
      backing: { fileName: "one of the appliance's disks" },
    } as LiveDisk;
  });
}

export function checkAppliance(appliance: Appliance, wanted: VmValues, block: Block, planning: VmPlanning): void {
  const { properties, hardware } = soleMachine(appliance);
  checkNetworks(appliance.networks, block, planning);
  checkGuestFamily(wanted, hardware.guestId, planning);
  const { hardwareVersion, firmware } = hardware;
  const source = { hardwareVersion, isAppliance: true, firmware, disks: disksOf(appliance), properties };
  for (const part of parts) part.checkSource?.(source, wanted, planning);
}
