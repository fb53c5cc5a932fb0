import type { MoRef } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { deployTemplateItem } from "../../content/library/deploy.ts";
import type { Context } from "../../define.ts";
import { markedAnnotation } from "../apply/mark.ts";
import { warningIfSlow } from "../edit/slow-task.ts";
import type { VmEdit } from "../fields.ts";
import { bindDisks } from "../parts/disks/bind.ts";
import { requestedFormat } from "../parts/disks/format.ts";
import { homeFor } from "./home.ts";
import type { Source } from "./source.ts";
import { templateSource } from "./template.ts";

/** A VM template in a content library, which stands for a template in the inventory. */
export function libraryTemplateSource(context: Context, itemId: string, template: LiveVm): Source {
  const { vc } = context;
  const direct = templateSource(context, template);
  return {
    ...direct,
    identity: itemId,
    async create(edit, folder, mark): Promise<MoRef> {
      if (needsDirectClone(edit, template)) return direct.create(withPolicyOnDisks(edit), folder, mark);
      const { wanted, found } = edit;
      const home = await homeFor(vc, edit, folder, liveDisks(template.config), template.ref);
      const policy = wanted.storage_policy_id || undefined;
      // Storage that names no policy gets its datastore's default one.
      const storage_policy = { type: policy ? "USE_SPECIFIED_POLICY" : "USE_SOURCE_POLICY", policy } as const;
      const storage = home || policy ? { datastore: home?.ref.value, storage_policy } : undefined;
      const deploying = deployTemplateItem(vc, itemId, {
        name: unescapeName(wanted.name),
        description: await markedAnnotation(template.config.annotation, mark, edit, folder, vc),
        placement: { resource_pool: wanted.resource_pool_id, host: found.host?.value, folder: folder.value },
        vm_home_storage: storage,
        disk_storage: storage,
      });
      return warningIfSlow(deploying, ["clone", 0, "timeout"], wanted.clone[0]?.timeout ?? 0, wanted.name, context);
    },
  };
}

/** As the library's own call would. */
function withPolicyOnDisks(edit: VmEdit): VmEdit {
  const { wanted } = edit;
  const disk = wanted.disk.map((it) => ({
    ...it,
    storage_policy_id: it.storage_policy_id || wanted.storage_policy_id,
  }));
  return { ...edit, wanted: { ...wanted, disk } };
}

/** The library's own call has no word for a link or a disk format, and only eager zeroing can be done afterwards. */
function needsDirectClone(edit: VmEdit, { config }: LiveVm): boolean {
  const converts = bindDisks(edit, liveDisks(config)).bound.some(
    ({ wanted, live }) => live && ![live.format, "eager"].includes(requestedFormat(wanted, live.format)),
  );
  return converts || edit.wanted.clone[0]?.linked_clone === true;
}
