import type { Log } from "../engine/server.ts";

/** Writes the JSON lines that the CLI files under their level in its own log, which `TF_LOG` shows. */
export const logToStderr: Log = (level, message) => {
  process.stderr.write(`${JSON.stringify({ "@level": level, "@message": message })}\n`);
};

export function describeError(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}
