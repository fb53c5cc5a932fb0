import { ArgumentError, blaming } from "../../../schema/diagnostics.ts";
import type { Context } from "../../define.ts";
import type { Vm } from "../fields.ts";
import { findByUuid } from "../locate.ts";
import { blankSource } from "./blank.ts";
import type { Source } from "./source.ts";
import { templateSource } from "./template.ts";

const TEMPLATE_UUID = ["clone", 0, "template_uuid"];

/** Finds what the VM is to be made from. It is never looked up again once the VM exists. */
export async function findSource(wanted: Vm, context: Context): Promise<Source> {
  const { vc } = context;
  const [clone] = wanted.clone;
  if (!clone) return blankSource(context);
  const uuid = clone.template_uuid;
  const template = await blaming(
    TEMPLATE_UUID,
    vc.shared(`template:${uuid}`, () => findByUuid(vc, uuid)),
  );
  if (template) return templateSource(context, template);
  throw new ArgumentError(
    TEMPLATE_UUID,
    `no template or VM has the UUID ${JSON.stringify(uuid)}. Take it from the id of a vsphere_virtual_machine data source.`,
  );
}
