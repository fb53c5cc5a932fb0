import { bool, string, stringList } from "../../schema/attributes.ts";
import { blaming } from "../../schema/diagnostics.ts";
import { isA } from "../../vsphere/index.ts";
import { dataSource } from "../define.ts";
import { propertiesOf } from "../shared/lookup.ts";
import { checkPattern, compilePattern } from "../shared/pattern.ts";
import { stateTimestamp } from "../shared/timestamp.ts";

export const vmfsDisksLookup = dataSource({
  type: "vsphere_vmfs_disks",
  doc: "Lists a host's disks, whether or not they are in use.",
  fields: {
    host_system_id: string({ doc: "The host.", required: true }),
    rescan: bool({
      doc: "Has the host look for new disks first, which can take minutes.",
      privileges: ["Host.Config.Storage"],
    }),
    filter: string({ doc: "A regular expression that a disk's canonical name must match.", check: checkPattern }),
    disks: stringList({ doc: "The canonical names, sorted.", computed: true }),
  },
  async read({ host_system_id: hostId, rescan, filter }, { vc }) {
    const host = await blaming(
      "host_system_id",
      propertiesOf(vc, "HostSystem", hostId, ["configManager.storageSystem"]),
    );
    const system = host["configManager.storageSystem"];
    if (!system) throw new Error(`The host ${hostId} reports no storage. Check that it is connected.`);
    if (rescan) await vc.call("RescanAllHba", system, {}, { repeatable: true });
    const { storageDeviceInfo } = await propertiesOf(vc, "HostStorageSystem", system.value, ["storageDeviceInfo"]);
    const pattern = compilePattern(filter ?? "");
    const disks = (storageDeviceInfo?.scsiLun ?? [])
      .flatMap((lun) => (isA(lun, "HostScsiDisk") && lun.canonicalName) || [])
      .filter((name) => pattern.test(name));
    return { id: stateTimestamp(new Date()), disks: disks.sort() };
  },
});
