import { setTimeout as sleep } from "node:timers/promises";
import { OutcomeUnknownError } from "./errors.ts";
import { isFault } from "./fault.ts";
import type { RetryPolicy } from "./net/retry.ts";
import { retry } from "./net/retry.ts";

export const MINUTE_MS = 60_000;

const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 3000;

export interface Polling {
  signal?: AbortSignal | undefined;
  /** Left out, the pause starts short and doubles. */
  everyMs?: number;
  withinMs?: number;
}

/** Asks until there is an answer, where there is no task or property to watch. `isLast` is true once the time is up. */
export async function poll<T>(
  ask: (isLast: boolean) => Promise<T | undefined>,
  { signal, everyMs, withinMs = Number.POSITIVE_INFINITY }: Polling,
): Promise<T> {
  const deadline = Date.now() + withinMs;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const isLast = Date.now() >= deadline;
    const answer = await ask(isLast);
    if (answer !== undefined || isLast) return answer as T;
    await sleep(Math.min(everyMs ?? pause, Math.max(0, deadline - Date.now())), undefined, { signal });
  }
}

export interface Repeating extends Partial<RetryPolicy> {
  /** Another failure that a new attempt can mend. */
  when?(error: unknown): boolean;
}

/**
 * Runs a write again when its reply was lost or it met a concurrent edit. With `again`, `write` must look at the
 * object afresh and do only what is left.
 */
export function repeatWrite<T>(write: (again: boolean) => Promise<T>, { when, ...policy }: Repeating = {}): Promise<T> {
  let attempts = 0;
  return retry(() => write(attempts++ > 0), {
    attempts: 4,
    ...policy,
    when: (error) =>
      error instanceof OutcomeUnknownError || isFault(error, "ConcurrentAccess") || when?.(error) === true,
  });
}
