import type { MoRef } from "../../../vsphere/index.ts";
import { unescapeName } from "../../../vsphere/inventory.ts";
import { deployTemplateItem } from "../../content/library-deploy.ts";
import type { Context } from "../../define.ts";
import { bindDisks } from "../disks/bind.ts";
import { requestedFormat } from "../disks/format.ts";
import { liveDisks } from "../disks/live.ts";
import type { Job } from "../job.ts";
import type { Machine } from "../machine.ts";
import { markedAnnotation } from "../mark.ts";
import { patiently } from "../patience.ts";
import { homeFor } from "./appliance.ts";
import type { Source } from "./source.ts";
import { templateSource } from "./template.ts";

/** A VM template in a content library, which stands for a template in the inventory. */
export function libraryTemplateSource(context: Context, itemId: string, template: Machine): Source {
  const { vc } = context;
  const direct = templateSource(context, template);
  return {
    ...direct,
    identity: itemId,
    async create(job, folder, mark): Promise<MoRef> {
      if (needsDirectClone(job, template)) return direct.create(job, folder, mark);
      const { wanted, targets } = job;
      const home = await homeFor(vc, job, folder, liveDisks(template.config));
      const storage = home && { datastore: home.ref.value };
      const deploying = deployTemplateItem(vc, itemId, {
        name: unescapeName(wanted.name),
        description: markedAnnotation(template.config.annotation, mark),
        placement: { resource_pool: wanted.resource_pool_id, host: targets.host?.value, folder: folder.value },
        vm_home_storage: storage,
        disk_storage: storage,
      });
      return patiently(deploying, ["clone", 0, "timeout"], wanted.clone[0]?.timeout ?? 0, wanted.name, context);
    },
  };
}

/** The library's own call has no word for a link or a disk format, and only eager zeroing can be done afterwards. */
function needsDirectClone(job: Job, { config }: Machine): boolean {
  const converts = bindDisks(job, liveDisks(config)).bound.some(
    ({ wanted, live }) => live && ![live.format, "eager"].includes(requestedFormat(wanted, live.format)),
  );
  return converts || job.wanted.clone[0]?.linked_clone === true;
}
