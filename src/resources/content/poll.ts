import { setTimeout as sleep } from "node:timers/promises";

const FIRST_DELAY_MS = 25;
const MAX_DELAY_MS = 3000;

/** Asks until there is an answer, for the library's sessions, which have no task to watch. */
export async function poll<T>(ask: () => Promise<T | undefined>, signal: AbortSignal | undefined): Promise<T> {
  for (let delay = FIRST_DELAY_MS; ; delay = Math.min(delay * 2, MAX_DELAY_MS)) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await sleep(delay, undefined, { signal });
  }
}
