import { ArgumentError } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import { faultOf, type MoRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { storedName } from "../../shared/placement.ts";
import { diskLocators } from "../disks/convert.ts";
import { liveDisks } from "../disks/live.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { markOption } from "../mark.ts";
import { networkChanges } from "../nics/changes.ts";
import { patiently } from "../patience.ts";
import { profileOf } from "../placement/policy.ts";
import { recommendDatastore } from "../placement/storage-drs.ts";
import { hardwareVersionOf } from "../settings/general.ts";
import { settingsChanges } from "../settings/index.ts";
import { additionsToClone } from "./additions.ts";
import { checkAgainstTemplate } from "./checks.ts";
import type { Source } from "./source.ts";

/** A full or linked clone of a template or VM in the inventory. */
export function templateSource(context: Context, template: Machine): Source {
  const { vc, signal } = context;
  return {
    origin: "template",
    identity: template.config.uuid,
    diskCount: () => liveDisks(template.config).length,
    check: (wanted, planning) => checkAgainstTemplate(template, wanted, planning),
    async create(job, folder, mark): Promise<MoRef> {
      const { wanted, targets } = job;
      const name = storedName(wanted.name);
      let { home } = targets;
      if (wanted.datastore_cluster_id) {
        const cloneSpec = {
          location: { pool: targets.pool?.ref, host: targets.host },
          template: false,
          powerOn: false,
        };
        const request = { type: "clone", vm: template.ref, cloneName: name, cloneSpec, folder };
        home = await recommendDatastore(vc, wanted.datastore_cluster_id, request);
      }
      const spec = cloneSpecOf({ ...job, targets: { ...targets, home } }, template, mark);
      const copy = (spec: vim.VirtualMachineCloneSpec): Promise<MoRef> =>
        vc.task("CloneVM_Task", template.ref, { folder, name, spec }, { signal });
      const cloning = copy(spec).catch((error: unknown) => {
        // A policy that encrypts cannot be given to a disk as it is copied. The reconfiguration that follows gives it.
        const encrypts = faultOf(error, "InvalidArgument")?.invalidProperty?.endsWith("backing.crypto");
        if (!encrypts || !spec.location.disk?.some(({ profile }) => profile)) throw error;
        const disk = spec.location.disk.map((locator) => ({ ...locator, profile: undefined }));
        return copy({ ...spec, location: { ...spec.location, disk } });
      });
      return patiently(cloning, ["clone", 0, "timeout"], wanted.clone[0]?.timeout ?? 0, wanted.name, context);
    },
  };
}

/** Disk formats can only be chosen here. Settings and new devices ride along, which often spares a reconfiguration. */
function cloneSpecOf(job: Job, template: Machine, mark: string | undefined): vim.VirtualMachineCloneSpec {
  const { wanted, targets, server } = job;
  const linked = wanted.clone[0]?.linked_clone;
  if (linked && !template.snapshot)
    throw new ArgumentError(["clone", 0, "linked_clone"], "the source has no snapshot.");
  // Some settings need the newer hardware, which only a later step can give.
  const upgrades = (wanted.hardware_version ?? 0) > hardwareVersionOf(template.config);
  const { name: _, ...settings } = upgrades ? { name: "" } : settingsChanges(wanted, null, template.config, server);
  const { extraConfig = [] } = settings as vim.VirtualMachineConfigSpec;
  return {
    location: {
      pool: targets.pool?.ref,
      host: targets.host,
      datastore: targets.home?.ref,
      diskMoveType: linked ? "createNewChildDiskBacking" : undefined,
      disk: linked ? undefined : diskLocators(job, liveDisks(template.config), "clone"),
      deviceChange: networkChanges(job, template.devices),
      profile: profileOf(wanted.storage_policy_id),
    },
    config: {
      ...settings,
      deviceChange: upgrades ? undefined : additionsToClone(job, template),
      extraConfig: [...extraConfig, ...markOption(mark)],
    },
    snapshot: linked || wanted.clone[0]?.snapshot_name ? template.snapshot : undefined,
    template: false,
    powerOn: false,
  };
}
