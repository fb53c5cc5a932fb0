import { setTimeout as sleep } from "node:timers/promises";
import { ArgumentError } from "../../schema/diagnostics.ts";
import { type Client, Fault, faultOf, isFault, type MoRef, OutcomeUnknownError } from "../../vsphere/index.ts";
import { backOff } from "../../vsphere/net/retry.ts";
import type { Context, Server } from "../define.ts";
import type { Vm } from "./fields.ts";
import { MINUTE_MS } from "./guest/wait.ts";
import type { Machine } from "./machine.ts";
import { notesOf } from "./notes.ts";
import { awaitRunningTasks } from "./settle.ts";
import { provideEnvironment } from "./vapp/environment.ts";

const RETRY_MS = 1000;
const ATTEMPTS = 4;
const OUTCOMES = { PowerOnVM_Task: "poweredOn", PowerOffVM_Task: "poweredOff", SuspendVM_Task: "suspended" } as const;
const NO_FORCE = "and this forbids cutting its power. Shut it down yourself, or allow that.";

/** The guest was asked to shut down and still runs, so it may go off at any time. */
export class ShutdownPendingError extends ArgumentError {}

async function powerStateOf(vc: Client, vm: MoRef): Promise<string | undefined> {
  return (await vc.read("VirtualMachine", vm.value, ["runtime.powerState"]))?.["runtime.powerState"];
}

/** Being in the wanted state already counts as success. */
export async function changePower(
  { vc, gate }: Server,
  vm: MoRef,
  method: keyof typeof OUTCOMES,
  seconds: number,
  signal?: AbortSignal,
): Promise<void> {
  const goal = OUTCOMES[method];
  const deadline = Date.now() + seconds * 1000;
  for (let losses = 0; ; ) {
    try {
      await gate.task(method, vm, {}, { signal });
      return;
    } catch (error) {
      if (faultOf(error, "InvalidPowerState")?.existingState === goal) return;
      // A VM that was just made or changed refuses with a bare InvalidState for a moment.
      const notReady = error instanceof Fault && error.fault._type === "InvalidState" && Date.now() < deadline;
      if (notReady) await sleep(RETRY_MS, undefined, { signal });
      else if (error instanceof OutcomeUnknownError && ++losses < ATTEMPTS) {
        await awaitRunningTasks(vc, vm);
        if ((await powerStateOf(vc, vm)) === goal) return;
      } else throw error;
    }
  }
}

export async function powerOn(vm: MoRef, settings: Vm, context: Context, signal?: AbortSignal): Promise<void> {
  await provideEnvironment(context, vm, settings, notesOf(context));
  await changePower(context, vm, "PowerOnVM_Task", settings.poweron_timeout, signal);
}

export function suspend(server: Server, vm: MoRef, signal: AbortSignal): Promise<void> {
  return changePower(server, vm, "SuspendVM_Task", 0, signal);
}

/** Asks the guest to shut down, and cuts the power only if `force_power_off` allows. */
export async function shutDown(
  server: Server,
  machine: Machine,
  settings: Pick<Vm, "shutdown_wait_timeout" | "force_power_off">,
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
async function askToShutDown({ vc, gate }: Server, vm: MoRef): Promise<boolean> {
  for (let losses = 0; ; ) {
    try {
      await gate.call("ShutdownGuest", vm);
      return true;
    } catch (error) {
      if (isFault(error, "InvalidPowerState")) return true;
      // Tools stop early in a shutdown, which a request whose reply was lost may have begun.
      if (isFault(error, "ToolsUnavailable")) return losses > 0;
      if (!(error instanceof OutcomeUnknownError) || ++losses === ATTEMPTS) throw error;
      await backOff(losses);
      if ((await powerStateOf(vc, vm)) === "poweredOff") return true;
    }
  }
}
