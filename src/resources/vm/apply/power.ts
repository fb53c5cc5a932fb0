import { ArgumentError } from "../../../schema/diagnostics.ts";
import { messageOf } from "../../../vsphere/errors.ts";
import type { MoRef } from "../../../vsphere/index.ts";
import { type Client, faultOf, isFault } from "../../../vsphere/index.ts";
import { MINUTE_MS, poll, repeatWrite } from "../../../vsphere/repeat.ts";
import { isUnready, repeatOnVm } from "../../../vsphere/vm/busy.ts";
import type { LiveVm } from "../../../vsphere/vm/live-vm.ts";
import { rereadLiveVm } from "../../../vsphere/vm/live-vm.ts";
import { heedingQuestions } from "../../../vsphere/vm/questions.ts";
import type { Context, Server } from "../../define.ts";
import { notesOf } from "../edit/notes.ts";
import type { VmValues } from "../fields.ts";
import { provideEnvironment } from "../guest/ovf-environment.ts";
import { withGuestinfoRestored } from "./guestinfo.ts";

const RETRY_MS = 1000;
const OUTCOMES = { PowerOnVM_Task: "poweredOn", PowerOffVM_Task: "poweredOff", SuspendVM_Task: "suspended" } as const;
const NO_FORCE = "and this forbids cutting its power. Shut it down yourself, or allow that.";

/** The guest was asked to shut down and still runs, so it may go off at any time. */
export class ShutdownPendingError extends ArgumentError {}

async function powerStateOf(vc: Client, vm: MoRef): Promise<string | undefined> {
  return (await vc.read("VirtualMachine", vm.value, ["runtime.powerState"]))?.["runtime.powerState"];
}

/** Being in the wanted state already counts as success. A start with no `host` lets DRS choose one. */
export async function changePower(
  { vc, gate }: Server,
  vm: MoRef,
  method: keyof typeof OUTCOMES,
  seconds: number,
  signal?: AbortSignal,
  host?: MoRef,
): Promise<void> {
  const goal = OUTCOMES[method];
  const attempt = (isLast: boolean): Promise<true | undefined> =>
    heedingQuestions(vc, vm, gate.task(method, vm, host ? { host } : {}, { signal })).then(
      () => true,
      (error: unknown) => {
        if (faultOf(error, "InvalidPowerState")?.existingState === goal) return true;
        if (isLast || !isUnready(error)) throw error;
        return undefined;
      },
    );
  await repeatOnVm(vc, vm, async (again) => {
    if (!again || (await powerStateOf(vc, vm)) !== goal)
      await poll(attempt, { signal, everyMs: RETRY_MS, withinMs: seconds * 1000 });
  });
}

export async function powerOn(
  vm: MoRef,
  settings: VmValues,
  context: Context,
  signal?: AbortSignal,
  host?: MoRef,
): Promise<void> {
  await provideEnvironment(context, vm, settings, notesOf(context));
  await changePower(context, vm, "PowerOnVM_Task", settings.poweron_timeout, signal, host);
}

/** Starts a VM that was stopped for work that failed. Nothing may keep it down, so any host will do. */
export async function powerOnAfterFailure(vm: MoRef, settings: VmValues, context: Context): Promise<void> {
  const { vc, gate, report } = context;
  await repeatOnVm(vc, vm, async () => {
    const spec = withGuestinfoRestored({}, settings, await rereadLiveVm(vc, vm));
    if (spec.extraConfig) await gate.task("ReconfigVM_Task", vm, { spec });
  }).catch((error: unknown) =>
    report.warn(`VM ${JSON.stringify(settings.name)} may start without some guestinfo keys`, messageOf(error)),
  );
  await powerOn(vm, settings, context);
}

export function suspend(server: Server, vm: MoRef, signal: AbortSignal): Promise<void> {
  return changePower(server, vm, "SuspendVM_Task", 0, signal);
}

/** Asks the guest to shut down, and cuts the power only if `force_power_off` allows. */
export async function shutDown(
  server: Server,
  machine: LiveVm,
  settings: Pick<VmValues, "shutdown_wait_timeout" | "force_power_off">,
  signal: AbortSignal,
): Promise<void> {
  const { shutdown_wait_timeout: minutes, force_power_off: force } = settings;
  const { vc } = server;
  const { ref } = machine;
  if (
    machine.power === "on" &&
    machine.guest["guest.toolsRunningStatus"] === "guestToolsRunning" &&
    (await askToShutDown(server, ref))
  ) {
    const isOff = (vm: { "runtime.powerState"?: string | undefined }): true | undefined =>
      vm["runtime.powerState"] === "poweredOff" || undefined;
    // A shutdown cannot be called off, so an interrupt waits too: only a VM that is off can be started again.
    const timeoutMs = minutes * MINUTE_MS;
    if (await vc.watch("VirtualMachine", ref.value, ["runtime.powerState"], isOff, { timeoutMs }))
      return signal.throwIfAborted();
    const late = `the guest did not shut down within shutdown_wait_timeout (${minutes} minutes)`;
    if (signal.aborted) throw new ShutdownPendingError("shutdown_wait_timeout", `${late}, and the run is interrupted.`);
    if (!force) throw new ShutdownPendingError("force_power_off", `${late}, ${NO_FORCE}`);
  } else if (!force) {
    const obstacle = "VMware Tools are not running, so the guest cannot be asked to shut down";
    throw new ArgumentError("force_power_off", `${obstacle}, ${NO_FORCE}`);
  }
  await changePower(server, ref, "PowerOffVM_Task", 0, signal);
}

/** Whether the guest may have heard the request. */
function askToShutDown({ vc, gate }: Server, vm: MoRef): Promise<boolean> {
  return repeatWrite(async (again) => {
    try {
      if (!again || (await powerStateOf(vc, vm)) !== "poweredOff") await gate.call("ShutdownGuest", vm);
      return true;
    } catch (error) {
      if (isFault(error, "InvalidPowerState")) return true;
      // Tools stop early in a shutdown, which a request whose reply was lost may have begun.
      if (isFault(error, "ToolsUnavailable")) return again;
      throw error;
    }
  });
}
