/** Asks no more of a server than it can take. */
import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { NoAnswerError, ThrottledError } from "../errors.ts";
import { backOff, type RetryPolicy } from "./retry.ts";
import type { HttpResponse } from "./transport.ts";

/** Above Terraform's default parallelism of 10, and far below the 550 that all of a vCenter's clients share. */
export const MAX_IN_FLIGHT = 12;

/** A queue of requests, of which only a few are under way at once. */
export class Lane {
  readonly #limit = pLimit(MAX_IN_FLIGHT);
  #answers = 0;
  #stall: Error | undefined;

  /** `send` must not wait for another request of the lane. */
  run<Reply>(send: () => Promise<Reply>, signal?: AbortSignal): Promise<Reply> {
    const earlierStall = this.#stall;
    return new Promise((resolve, reject) => {
      const listener = signal && addAbortListener(signal, () => reject(signal.reason));
      // Behind a server that has stopped answering, each dozen would otherwise wait out a time-out of its own.
      this.#limit(() => (this.#stall === earlierStall ? this.#watching(send) : Promise.reject(this.#stall)))
        .then(resolve, reject)
        .finally(() => listener?.[Symbol.dispose]());
    });
  }

  async #watching<Reply>(send: () => Promise<Reply>): Promise<Reply> {
    const answersBefore = this.#answers;
    try {
      const reply = await send();
      this.#answers++;
      return reply;
    } catch (error) {
      const waitedOut = error instanceof ThrottledError || (error instanceof NoAnswerError && error.timedOut);
      if (waitedOut && this.#answers === answersBefore) this.#stall = error;
      throw error;
    }
  }
}

/** Retry-After holds seconds or a date (RFC 9110, 10.2.3). */
export function retryAfterMs(header: string | string[] = "", now = Date.now()): number {
  const text = String(header).trim();
  return Math.max(0, (/^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now) || 0);
}

export interface Patience extends Pick<RetryPolicy, "signal" | "onRetry"> {
  host: string;
  withinMs: number;
}

/** Sends a request until it is not turned away with HTTP 429. The server has done nothing then, so a write may go again too. */
export async function untilAdmitted<Reply extends HttpResponse<string> | HttpResponse>(
  send: () => Promise<Reply>,
  { host, withinMs, signal, onRetry }: Patience,
): Promise<Reply> {
  const deadline = Date.now() + withinMs;
  for (let refusals = 1; ; refusals++) {
    const reply = await send();
    if (reply.status !== 429) return reply;
    if (typeof reply.body !== "string") reply.body.destroy();
    const askedMs = retryAfterMs(reply.headers["retry-after"]);
    const refusal = `${host} is getting too many requests (HTTP 429)${askedMs ? `, and asks for a pause of ${Math.ceil(askedMs / 1000)} s` : ""}.`;
    if (Date.now() + askedMs >= deadline) {
      throw new ThrottledError(`${refusal} Try again later, lower -parallelism, or raise api_timeout to wait longer.`);
    }
    onRetry?.(new ThrottledError(refusal));
    await sleep(askedMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
    await backOff(refusals, signal);
  }
}
