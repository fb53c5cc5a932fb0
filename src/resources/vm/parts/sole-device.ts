/** Makes the part of a device that a VM has at most one of, and that changes only while the VM is off. */

import { block } from "../../../schema/attributes.ts";
import { changedArguments, sameArguments } from "../../../schema/compare.ts";
import type { Report } from "../../../schema/diagnostics.ts";
import type { Attribute, Block, Field, Fields, Values } from "../../../schema/fields.ts";
import { fromApi } from "../../../schema/mapping.ts";
import { entriesOf } from "../../../schema/records.ts";
import type { ObjectValue } from "../../../schema/value.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Keyless } from "../../../vsphere/vm/device-edits.ts";
import type { Defined } from "../part.ts";
import { only, part } from "../part.ts";
import { generalFields } from "./settings/general.ts";

interface SoleDevice<F extends Fields> {
  doc: string;
  /** Each with an `api` mapping into the device. */
  fields: F;
  /** A new one, before its fields are written. */
  blank: Keyless<vim.SomeVirtualDevice> & { _type: string };
  hardwareVersion: number;
}

export function soleDevice<Name extends string, F extends Fields>(
  name: Name,
  { doc, fields, blank, hardwareVersion }: SoleDevice<F>,
): Defined<Record<Name, Block<F>>, object> {
  const own = block({
    doc: `${doc} It needs hardware version ${hardwareVersion}. One that no block has declared is left alone.`,
    max: 1,
    change: "restart",
    requires: blank._type,
    fields,
  });
  const find = (devices: vim.SomeVirtualDevice[]): vim.SomeVirtualDevice | undefined =>
    devices.find(({ _type }) => _type === blank._type);
  const blocksOf = (vm: object | null): Values<F>[] => (vm as Record<string, Values<F>[]> | null)?.[name] ?? [];
  const refuseOlder = (version: unknown, vm: object, report: Report): void => {
    if (!blocksOf(vm).length || typeof version !== "number" || version >= hardwareVersion) return;
    report.error(`${name} needs newer hardware`, `Set hardware_version to ${hardwareVersion} or more.`, [name]);
  };
  const defined = part({
    fields: { [name]: own } as object as Record<never, Field>,
    reads: only(generalFields, "hardware_version"),
    plan: ({ planned, report }) => refuseOlder(planned.hardware_version, planned, report),
    checkSource(source, wanted, { config, report }) {
      if (config.hardware_version === null) refuseOlder(source.hardwareVersion, wanted, report);
    },
    needsPowerOff({ devices }, wanted) {
      const [[values], live] = [blocksOf(wanted), find(devices)];
      return !values || (live && sameArguments(fields, values as ObjectValue, fromApi(fields, live) as ObjectValue))
        ? []
        : [name];
    },
    observe({ devices }, like) {
      const live = blocksOf(like).length > 0 && find(devices);
      return { [name]: live ? [fromApi(fields, live)] : [] };
    },
    write({ wanted, prior }, { devices: edits }) {
      const [[values], [stored], live] = [blocksOf(wanted), blocksOf(prior), find(edits.devices)];
      if (!values && stored && live) edits.remove(live);
      if (!values || (live && changedArguments(fields, values, stored, fromApi(fields, live)).length === 0)) return;
      const device = structuredClone(live ?? blank);
      for (const [argument, field] of entriesOf(fields))
        (field as Attribute).api?.write(
          device as never,
          (values[argument] === "" ? null : values[argument]) ?? (undefined as never),
        );
      if (live) edits.edit(device as vim.SomeVirtualDevice);
      else edits.add(device);
    },
  });
  return defined as Defined<Record<Name, Block<F>>, object>;
}
