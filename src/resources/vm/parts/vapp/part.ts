import { isEmpty } from "../../../../schema/value.ts";
import { workingValues } from "../../../../schema/working.ts";
import { part } from "../../part.ts";
import { vappChanges } from "./changes.ts";
import type { VappValues } from "./fields.ts";
import { vappBlock, vappReads } from "./fields.ts";
import { checkSourceProperties, planSecretProperties, planVapp, validateVapp } from "./plan.ts";
import { observeVapp } from "./properties.ts";

const fields = { vapp: vappBlock };

export const vapp = part({
  topic: "Guest configuration",
  fields,
  reads: vappReads,
  validate: validateVapp,
  async plan(planning, context) {
    const { planned, prior } = planning;
    if (!prior || (isEmpty(planned.vapp) && isEmpty(prior.vapp))) return;
    planSecretProperties(planning, prior);
    await planVapp(planning, prior, workingValues({ ...fields, ...vappReads }, planned) as VappValues, context);
  },
  checkSource: ({ properties }, wanted, planning) => checkSourceProperties(properties, wanted, planning),
  observe: ({ config }, like, { server }) => ({
    vapp: observeVapp(config, like, server.isVCenter),
    vapp_transport: config.vAppConfig?.ovfEnvironmentTransport ?? [],
  }),
  // Its plan compares with the VM by itself, since a password cannot be read.
  adopt: () => ({}),
  write: (edit, request) => request.set(vappChanges(edit, request.vm.config)),
  record({ notes }, _, { config }) {
    notes.declaresVapp = config.vapp.length > 0 || undefined;
    return {};
  },
});
