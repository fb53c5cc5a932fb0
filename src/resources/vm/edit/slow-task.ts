import type { Call } from "../../../schema/definition.ts";
import type { Path } from "../../../schema/diagnostics.ts";
import { formatPath } from "../../../schema/diagnostics.ts";
import { MINUTE_MS } from "../../../vsphere/repeat.ts";

/** A task outlives its client, so giving up on one would lose track of a VM. Its time limit only warns. */
export async function warningIfSlow<T>(
  task: Promise<T>,
  argument: Path,
  minutes: number,
  name: string,
  { report, log }: Call,
): Promise<T> {
  const timer = setTimeout(
    () => {
      const summary = `${JSON.stringify(name)} took longer than ${formatPath(argument)}`;
      log("warn", `${summary}; still waiting.`);
      report.warn(summary, `Its task ran for more than ${minutes} minutes, and was followed to its end.`, argument);
    },
    Math.min(minutes * MINUTE_MS, 2 ** 31 - 1),
  );
  try {
    return await task;
  } finally {
    clearTimeout(timer);
  }
}
