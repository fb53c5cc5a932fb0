import { setTimeout as sleep } from "node:timers/promises";
import { NoAnswerError, OutcomeUnknownError, UnreachableError } from "../errors.ts";
import type { HttpResponse } from "./transport.ts";

const NETWORK_ATTEMPTS = 7;

export interface RetryPolicy {
  attempts: number;
  when(error: unknown): boolean;
  signal?: AbortSignal | undefined;
  onRetry?(error: unknown): void;
  /** What to wait for between attempts, in place of backing off. */
  pause?(): Promise<unknown>;
}

/** Waits about 0.2 s after the first failure, doubling up to 15 s. Jitter keeps parallel callers apart. */
export async function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  const delay = Math.min(100 * 2 ** failures, 15_000) * (0.75 + Math.random() / 2);
  await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

export async function retry<Result>(attempt: () => Promise<Result>, policy: RetryPolicy): Promise<Result> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (count >= policy.attempts || !policy.when(error)) throw error;
      policy.onRetry?.(error);
      await (policy.pause?.() ?? backOff(count, policy.signal));
    }
  }
}

/** A gateway's 502, 503 or 504 does not say whether the service behind it got the request. */
export function rejectGatewayError({ status, body }: HttpResponse<string>, host: string): void {
  if (status < 502 || status > 504) return;
  const detail = excerpt(body);
  throw new NoAnswerError(`${host} answered HTTP ${status}${detail && ` (${detail})`}. It may be busy or restarting.`);
}

/** The start of a reply that is not in the expected form, without its markup. */
export function excerpt(body: string): string {
  return body
    .slice(0, 4000)
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 300);
}

export interface Delivery extends Pick<RetryPolicy, "signal" | "onRetry"> {
  operation: string;
  /** Whether sending it twice does no harm. */
  repeatable: boolean;
}

/** Sends a request again when that is safe: if it never left, or if it is repeatable. */
export async function deliver<Result>(send: () => Promise<Result>, delivery: Delivery): Promise<Result> {
  const when = (error: unknown): boolean =>
    error instanceof UnreachableError || (delivery.repeatable && error instanceof NoAnswerError && !error.timedOut);
  try {
    return await retry(send, { ...delivery, attempts: NETWORK_ATTEMPTS, when });
  } catch (error) {
    throw error instanceof NoAnswerError && !delivery.repeatable
      ? new OutcomeUnknownError(delivery.operation, error)
      : error;
  }
}
