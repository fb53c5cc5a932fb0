/** The pure part of an apply: from the wanted, stored and live VM to the calls that are still needed. */

import type * as vim from "../../../vsphere/generated/vim.ts";
import { liveDisks } from "../../../vsphere/vm/disks.ts";
import { holdsHostDevice } from "../../../vsphere/vm/host-devices.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import type { Context } from "../../define.ts";
import type { SeparateCall } from "../edit/request.ts";
import { mergedSpec, VmRequest } from "../edit/request.ts";
import { warningIfSlow } from "../edit/slow-task.ts";
import type { VmEdit, VmPart } from "../fields.ts";
import { parts } from "../fields.ts";
import { withGuestinfoRestored } from "./guestinfo.ts";
import { withMarkMoved } from "./mark.ts";
import { keepingPolicies } from "./moved-policies.ts";
import { reconfigure, shutDownToRestart } from "./writes.ts";

/** It looks at the VM as it is by then, so running it again after a lost reply does only what is left. */
export type Stage = (edit: VmEdit, vm: LiveVm) => Step[];

export interface Step extends SeparateCall {
  /** A template takes a new name and new notes. For anything else it has to be a VM. */
  suitsTemplate?: boolean;
}

type Hook = "before" | "write" | "after" | "whileRunning";

export function requestOf(hook: Hook, writers: readonly VmPart[], edit: VmEdit, vm: LiveVm): VmRequest {
  const request = new VmRequest(vm);
  for (const part of writers) part[hook]?.(edit, request);
  return request;
}

function stageOf(hook: Hook, writers: readonly VmPart[]): Stage {
  return (edit, vm) => {
    const { spec: settings, devices, calls } = requestOf(hook, writers, edit, vm);
    const asked = { ...settings, deviceChange: devices.changes };
    const spec = hook === "write" ? withGuestinfoRestored(withMarkMoved(asked, vm), edit.wanted, vm) : asked;
    const sent = Object.entries(spec).flatMap(([name, it]) =>
      (Array.isArray(it) ? it.length > 0 : it !== undefined) ? name : [],
    );
    if (sent.length === 0) return calls;
    // With the version that it was made for, a request cannot undo someone's concurrent edit. A VM that was just made
    // has had none, and a template refuses the field.
    const isPinned = (edit.prior || edit.foreign?.size) && !vm.config.template;
    const changeVersion = isPinned ? vm.config.changeVersion : undefined;
    const send = (context: Context): Promise<void> => reconfigure(vm, { ...spec, changeVersion }, context);
    return [
      { does: "reconfigure", send, suitsTemplate: sent.every((it) => it === "name" || it === "annotation") },
      ...calls,
    ];
  };
}

/** Each in a request of its own. */
function stagesOf(hook: Hook): Stage[] {
  return parts.filter((part) => part[hook]).map((part) => stageOf(hook, [part]));
}

const stop: Stage = ({ wanted }, vm) =>
  wanted.reboot_required && vm.power === "on"
    ? [{ does: "shut down", send: (context) => shutDownToRestart(vm, wanted, context) }]
    : [];

const relocate: Stage = (edit, vm) => {
  const { wanted, prior, found, server } = edit;
  const asked = (name: "resource_pool_id" | "host_system_id"): boolean => wanted[name] !== prior?.[name];
  const pool = asked("resource_pool_id") && found.pool?.ref.value !== vm.pool?.value ? found.pool?.ref : undefined;
  const host = asked("host_system_id") && found.host?.value !== vm.host?.value ? found.host : undefined;
  const datastore = found.home && found.home.ref.value !== vm.home.ref.value ? found.home.ref : undefined;
  const shares = parts.map((part) => part.relocate?.(edit, vm) ?? {}).reduce(mergedSpec);
  const liesOn = (key: number): string | undefined =>
    liveDisks(vm.config).find(({ device }) => device.key === key)?.backing.datastore?.value;
  const movesFiles =
    datastore !== undefined || shares.disk?.some((locator) => locator.datastore.value !== liesOn(locator.diskId));

  // A relocation neither enters nor leaves a vApp, and a standalone host has none at all.
  const byPool = pool && (!server.isVCenter || pool.type === "VirtualApp" || vm.pool?.type === "VirtualApp");
  const steps: Step[] = byPool
    ? [{ does: "move to pool", send: ({ gate }) => gate.call("MoveIntoResourcePool", pool, { list: [vm.ref] }) }]
    : [];
  if (!host && !movesFiles && (!pool || byPool)) return steps;
  const spec: vim.VirtualMachineRelocateSpec = {
    ...((pool || host) && { pool: found.pool?.ref, host: found.host, deviceChange: shares.deviceChange }),
    ...(movesFiles && { datastore: datastore ?? vm.home.ref, disk: shares.disk }),
  };
  const send = async (context: Context): Promise<unknown> => {
    const request = { spec: await keepingPolicies(spec, wanted, vm, context.vc) };
    const migration = context.gate.task("RelocateVM_Task", vm.ref, request, { signal: context.signal });
    return warningIfSlow(migration, ["migrate_wait_timeout"], wanted.migrate_wait_timeout, wanted.name, context);
  };
  return [...steps, { does: "relocate", send }];
};

/** The stages that give the VM its place and its devices. It migrates while it runs if it can, to be down less long. */
export function shapingStages({ devices }: LiveVm): Stage[] {
  return [
    ...(holdsHostDevice(devices) ? [stop, relocate] : [relocate, stop]),
    ...stagesOf("before"),
    stageOf("write", parts),
  ];
}

export const finishingStages: Stage[] = stagesOf("after");
export const runningStages: Stage[] = stagesOf("whileRunning");
