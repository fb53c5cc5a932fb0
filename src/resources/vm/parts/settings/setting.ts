/** The parts whose arguments are plain values in the VM's configuration. Their `api` mappings do the work. */

import { changedArguments } from "../../../../schema/compare.ts";
import type { Attribute, Field, Fields, Observed, Values } from "../../../../schema/fields.ts";
import type { FieldMapper } from "../../../../schema/mapping.ts";
import { fieldsOf, fromApi, toApi } from "../../../../schema/mapping.ts";
import { entriesOf } from "../../../../schema/records.ts";
import type * as vim from "../../../../vsphere/generated/vim.ts";
import type { About } from "../../../../vsphere/index.ts";
import { keepUnset } from "../../edit/planning.ts";
import type { Defined, Definition, Part, View } from "../../part.ts";
import { canRestart } from "../../part.ts";
import { planFromVmxKeys } from "./vmx-keys.ts";

export const vm: FieldMapper<vim.VirtualMachineConfigInfo, vim.VirtualMachineConfigSpec> = fieldsOf();

export const AN_ALLOCATION = {
  privilegesIf: { "it is edited, or differs from the source's": ["VirtualMachine.Config.Resource"] },
};

/** With no `config` there is no VM yet. */
export interface Writing<F extends Fields> {
  wanted: Values<F>;
  prior: Values<F> | null;
  config: vim.VirtualMachineConfigInfo | undefined;
  server: About;
}

interface Corrections<Own extends Fields, F extends Fields> {
  /** The fields, where an older server maps them otherwise. */
  fieldsOn?(server: About): Own;
  /** Where the mappings alone would show drift. */
  corrected?(live: Observed<Own>, config: vim.VirtualMachineConfigInfo, stored: Values<F>): Observed<Own>;
  /** In place of the stored values that never reached the server and now can. */
  unapplied?(prior: Values<F>, wanted: Values<F>): Observed<Own>;
  /** Edits the request that the mappings gave. */
  adjust?(spec: vim.VirtualMachineConfigSpec, writing: Writing<F>): void;
}

export interface Settings<Own extends Fields> extends Defined<Own, object> {
  read(config: vim.VirtualMachineConfigInfo, server: About): Observed<Own>;
  /** What the plan changes and the VM does not have yet. With no VM yet, all that is set. */
  changes(writing: Writing<Fields>): vim.VirtualMachineConfigSpec;
}

export function settings<Own extends Fields, Reads extends Fields = Record<never, Field>>(
  definition: Omit<Definition<Own, Reads, object>, "observe"> & NoInfer<Corrections<Own, View<Own, Reads>>>,
): Settings<Own> {
  const own = definition as unknown as Part<Fields, Fields, object> & Corrections<Fields, Fields>;
  const fieldsOn = (server: About): Fields => own.fieldsOn?.(server) ?? own.fields;
  const mapped = Object.fromEntries(entriesOf(own.fields).filter(([, field]) => "api" in field));
  const read: Settings<Fields>["read"] = (config, server) => fromApi(fieldsOn(server), config);
  const observe = (config: vim.VirtualMachineConfigInfo, stored: Values<Fields>, server: About): Observed<Fields> => {
    const live = read(config, server);
    return Object.assign(live, own.corrected?.(live, config, stored));
  };
  const changes: Settings<Fields>["changes"] = (writing) => {
    const { wanted, prior, config, server } = writing;
    const live = config && read(config, server);
    const stored = prior && { ...prior, ...own.unapplied?.(prior, wanted) };
    const spec = toApi<vim.VirtualMachineConfigSpec>(fieldsOn(server), wanted, stored, live);
    if (config) stateUnstated(fieldsOn(server), writing, spec);
    own.adjust?.(spec, writing);
    return spec;
  };
  const whole: Part<Fields, Fields, object> = {
    needsPowerOff: ({ config }, wanted, _, server) =>
      changedArguments(mapped, wanted, observe(config, wanted, server)).filter((name) =>
        canRestart(mapped[name] as Field),
      ),
    ...own,
    observe: ({ config }, stored, { server }) => observe(config, stored, server),
    write: (edit, request) => request.set(changes({ ...edit, config: request.vm.config })),
    plan(planning, context) {
      const { config, planned, prior, origin } = planning;
      if (prior && origin === "import") keepUnset(mapped, config, planned, prior);
      planFromVmxKeys(mapped, planning);
      return own.plan?.(planning, context);
    },
  };
  return { ...whole, read, changes } as unknown as Settings<Own>;
}

/** What a source leaves unset reads as our default. A new VM is given it explicitly, so that every client sees it. */
function stateUnstated(fields: Fields, { wanted, prior, config }: Writing<Fields>, spec: object): void {
  if (prior) return;
  for (const [name, { default: usual, api }] of entriesOf(fields as Record<string, Attribute>)) {
    const value = wanted[name] ?? null;
    if (usual && value !== null && api?.read(config as never) === undefined) api?.write(spec as never, value);
  }
}
