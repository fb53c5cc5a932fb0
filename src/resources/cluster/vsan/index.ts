/** A cluster's vSAN. Its service is asked nothing unless the configuration uses it. */
import { changedArguments } from "../../../schema/compare.ts";
import { quoteAll, type Report } from "../../../schema/diagnostics.ts";
import type { Draft, Observed, Values } from "../../../schema/fields.ts";
import { isEmpty, isKnown, isWhollyKnown } from "../../../schema/value.ts";
import { workingValues } from "../../../schema/working.ts";
import type { ClusterConfigInfoEx } from "../../../vsphere/generated/vim.ts";
import type { Client } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { hostsIn } from "../hosts.ts";
import { diskGroupBlock, readDiskGroups, writeDiskGroups } from "./disk-groups.ts";
import { readVsanServices, vsanServiceFields, writeVsanServices } from "./services.ts";
import { membershipsOf, readSites, siteFields, writeSites } from "./sites.ts";

const diskFields = { vsan_disk_group: diskGroupBlock };
export const vsanFields = { ...vsanServiceFields, ...diskFields, ...siteFields };

type Vsan = Values<typeof vsanFields>;
type Name = keyof Vsan;

const PREREQUISITES: [Name, Name][] = [
  ["vsan_esa_enabled", "vsan_enabled"],
  ["vsan_esa_enabled", "vsan_unmap_enabled"],
  ["vsan_compression_enabled", "vsan_enabled"],
  ["vsan_dedup_enabled", "vsan_compression_enabled"],
  ["vsan_verbose_mode_enabled", "vsan_performance_enabled"],
  ["vsan_network_diagnostic_mode_enabled", "vsan_performance_enabled"],
  ["vsan_stretched_cluster", "vsan_enabled"],
];

export function validateVsan(config: Draft<typeof vsanFields>, report: Report): void {
  for (const [name, needed] of PREREQUISITES) {
    if (isKnown(config[name]) && !isEmpty(config[name]) && !config[needed]) {
      report.error("Missing required argument", `${name} is set, so ${needed} must be true.`, [name]);
    }
  }
  for (const [index, group] of (isKnown(config.vsan_disk_group) ? config.vsan_disk_group : []).entries()) {
    if (isWhollyKnown(group) && (!group.cache || isEmpty(group.storage))) {
      report.error("Incomplete disk group", "A disk group needs cache, and at least one disk in storage.", [
        "vsan_disk_group",
        index,
      ]);
    }
  }
  if (!isWhollyKnown([config.vsan_fault_domains, config.vsan_stretched_cluster])) return;
  const hosts = membershipsOf(workingValues(siteFields, config)).map(([host]) => host);
  const repeated = new Set(hosts.filter((host, index) => hosts.indexOf(host) !== index));
  if (repeated.size > 0)
    report.error("Overlapping fault domains", `A host can be in only one, so list ${quoteAll(repeated)} once.`);
}

export function planVsan(planned: Draft<typeof vsanFields>, prior: Vsan & { name: string }, report: Report): void {
  if (prior.vsan_enabled && planned.vsan_enabled === false) {
    report.warn(
      `vSAN will be turned off in the cluster "${prior.name}"`,
      "VMs on its vSAN datastore become inaccessible.",
      ["vsan_enabled"],
    );
  }
  const esa = planned.vsan_esa_enabled;
  if (prior.vsan_enabled && planned.vsan_enabled === true && isKnown(esa) && esa !== Boolean(prior.vsan_esa_enabled)) {
    report.error(
      "The vSAN architecture cannot change",
      "Turn vSAN off in one apply, and on again with the other architecture in the next.",
      ["vsan_esa_enabled"],
    );
  }
  if (!isWhollyKnown(planned.vsan_disk_group)) return;
  const disksOf = ({ vsan_disk_group }: Values<typeof diskFields>): string[] =>
    vsan_disk_group.flatMap(({ cache, storage }) => [cache ?? "", ...(storage ?? [])]);
  const kept = disksOf(workingValues(diskFields, planned));
  const dropped = disksOf(prior).filter((disk) => !kept.includes(disk));
  if (dropped.length > 0) {
    report.warn(
      `${quoteAll(dropped)} will leave vSAN in the cluster "${prior.name}"`,
      "Their data moves to other disks first, and they are then erased.",
      ["vsan_disk_group"],
    );
  }
}

export async function readVsan(
  vc: Client,
  id: string,
  it: Vsan,
  live: ClusterConfigInfoEx,
  hostIds: string[],
): Promise<Observed<typeof vsanFields>> {
  const switches = Object.keys(vsanServiceFields) as Name[];
  // Inherited state holds a rekey interval even where vSAN was never on.
  const isUsed = switches.some((name) => name !== "vsan_dit_rekey_interval" && !isEmpty(it[name]));
  const [services, sites, vsan_disk_group] = await Promise.all([
    isUsed ? readVsanServices(vc, id) : { vsan_dit_rekey_interval: it.vsan_dit_rekey_interval ?? 0 },
    readSites(vc, id, it, live),
    readDiskGroups(vc, hostIds, it.vsan_disk_group),
  ]);
  return { ...services, ...sites, vsan_disk_group };
}

export async function writeVsan(id: string, it: Vsan, prior: Vsan | null, context: Context): Promise<void> {
  const before = prior ?? workingValues(vsanFields, {});
  // Disks and sites can be changed only while vSAN is on.
  const turnsOff = before.vsan_enabled && !it.vsan_enabled;
  if (!turnsOff) await writeVsanServices(id, it, prior, context);
  if (changedArguments(diskFields, it, before).length > 0) {
    await writeDiskGroups(await hostsIn(context, id), it.vsan_disk_group, before.vsan_disk_group, context);
  }
  if (changedArguments(siteFields, it, before).length > 0) await writeSites(id, it, prior, context);
  if (turnsOff) await writeVsanServices(id, it, prior, context);
}
