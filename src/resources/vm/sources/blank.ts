import type { MoRef } from "../../../vsphere/index.ts";
import { hardwareVersionId } from "../../../vsphere/vm/configuration.ts";
import { reportedPath } from "../../../vsphere/vm/datastore-paths.ts";
import type { Datastore } from "../../../vsphere/vm/placement.ts";
import type { Context } from "../../define.ts";
import { markOption } from "../apply/mark.ts";
import { profileOf } from "../edit/storage-policy.ts";
import { settingsOfNewVm } from "../parts/settings/all.ts";
import { homeFor } from "./home.ts";
import type { Source } from "./source.ts";

/** With nothing to inherit from, these arguments take the incumbent's defaults. */
export const BLANK_DEFAULTS = {
  guest_id: "otherGuest64",
  firmware: "bios",
  efi_secure_boot_enabled: false,
  num_cpus: 1,
  num_cores_per_socket: 1,
  memory: 1024,
  scsi_type: "pvscsi",
  scsi_controller_count: 1,
  sata_controller_count: 0,
  nvme_controller_count: 0,
  ide_controller_count: 2,
} as const;

export function blankSource({ vc, signal }: Context): Source {
  return {
    origin: "blank",
    identity: "",
    diskCount: () => 0,
    check: (): void => {},
    async create(edit, folder, mark): Promise<MoRef> {
      const { wanted, found, server } = edit;
      const home = (await homeFor(vc, edit, folder, [])) as Datastore;
      const settings = settingsOfNewVm(wanted, undefined, server);
      const directory = wanted.datastore_path?.trim().replace(/^\/+|\/+$/g, "");
      // Given an existing vSAN directory by its name, the server makes another.
      const path = directory && (await reportedPath(vc, home.ref.value, `${directory}/`));
      const config = {
        ...settings,
        version: wanted.hardware_version ? hardwareVersionId(wanted.hardware_version) : undefined,
        files: { vmPathName: path ? `[${home.name}] ${path}` : `[${home.name}]` },
        vmProfile: profileOf(wanted.storage_policy_id),
        extraConfig: [...(settings.extraConfig ?? []), ...markOption(mark)],
      };
      const pool = found.pool?.ref as MoRef;
      return pool.type === "VirtualApp"
        ? vc.task("CreateChildVM_Task", pool, { config, host: found.host }, { signal })
        : vc.task("CreateVM_Task", folder, { config, pool, host: found.host }, { signal });
    },
  };
}
