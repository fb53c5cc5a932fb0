/** Sees tasks through to their end. A task outlives its client, so nothing here stops waiting for one that runs. */
import { messageOf, OutcomeUnknownError } from "./errors.ts";
import { Fault, isFault } from "./fault.ts";
import type * as vim from "./generated/vim.ts";
import type { Values } from "./reads/properties.ts";
import type { Watcher } from "./reads/watcher.ts";
import type { Session } from "./session/session.ts";
import { isA } from "./types.ts";
import type { MoRef } from "./values.ts";

/** With back-off, about a minute and a half. */
export const BUSY_ATTEMPTS = 12;

/** Progress is left out, since each change of it would cost a request. */
const TASK_PATHS = ["info.state", "info.error", "info.result"];

export interface TaskOptions {
  /** Asks the server to cancel. The wait goes on, and a task that succeeds anyway gives its result. */
  signal?: AbortSignal | undefined;
}

/** Whether the server turned a call down, unperformed, only because of other work on the same object. */
export function isBusy(error: unknown, args: unknown): boolean {
  if (!(error instanceof Fault)) return false;
  // A spec that names the version it was made for can never succeed once that has moved on.
  const spec = (args as { spec?: { changeVersion?: string; configVersion?: string } } | undefined)?.spec;
  const isPinned = Boolean(spec?.changeVersion || spec?.configVersion);
  return isA(error.fault, "TaskInProgress") || (isA(error.fault, "ConcurrentAccess") && !isPinned);
}

export async function awaitTask(
  session: Session,
  watcher: Watcher,
  task: MoRef,
  operation: string,
  { signal }: TaskOptions,
): Promise<unknown> {
  const cancel = (): void => {
    session.call("CancelTask", task, {}, { repeatable: true }).catch((error) => {
      if (isFault(error, "InvalidState")) return;
      session.link.settings.log?.("warn", `${operation} cannot be cancelled; waiting for it. ${messageOf(error)}`);
    });
  };
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  const whenFinished = (values: Values): Values | undefined =>
    values["info.state"] === "success" || values["info.state"] === "error" ? values : undefined;
  const outcome = await watcher
    .watch(task, TASK_PATHS, whenFinished)
    .catch((error) => {
      // The cause is kept as text: a task that the server forgot must not read as "the VM is gone".
      throw new OutcomeUnknownError(`${operation} (${task.value})`, messageOf(error));
    })
    .finally(() => signal?.removeEventListener("abort", cancel));
  if (outcome?.["info.state"] === "success") return outcome["info.result"];
  const error = outcome?.["info.error"] as vim.LocalizedMethodFault | undefined;
  throw new Fault(error ?? { fault: { _type: "MethodFault" } }, operation);
}
