import { ArgumentError, type Report } from "../schema/diagnostics.ts";

/** Runs one call's work, so that whatever it throws fails that call with a diagnostic and nothing else. */
export async function attempt<T>(report: Report, summary: string, work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    report.error(summary, describe(error), error instanceof ArgumentError ? error.path : undefined);
    return undefined;
  }
}

export function describe(error: unknown): string {
  if (error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError) {
    return `This is a bug in Holdfast; please report it.\n\n${error.stack}`;
  }
  if (!(error instanceof Error)) return String(error);
  return error.name === "AbortError" ? "The operation was interrupted." : error.message;
}
