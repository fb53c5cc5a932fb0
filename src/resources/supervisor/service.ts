/** What the Supervisor's REST services have in common. */

import { type Client, RestError } from "../../vsphere/index.ts";
import { listPolicies } from "../../vsphere/policies.ts";
import { poll } from "../../vsphere/repeat.ts";
import type { Context } from "../define.ts";
import { isGone } from "../shared/removal.ts";

export const MANAGEMENT = "/api/vcenter/namespace-management";
export const REPEATABLE = { repeatable: true };

/** The service retries a failed step by itself, so an error counts only once it has lasted. */
const ERROR_PATIENCE_MS = 5 * 60_000;

export function at(collection: string, id: string): string {
  return `${collection}/${encodeURIComponent(id)}`;
}

/**
 * Reads an object, or gives undefined if it is gone. Keys come back in lower case: VMware's SDK and govmomi spell
 * acronyms differently (`memory_MB`, `memory_mb`), and govmomi accepts either.
 */
export async function fetchObject<T>(vc: Client, path: string): Promise<T | undefined> {
  try {
    return lowerKeys(await vc.rest.get(path)) as T;
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

function lowerKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(lowerKeys);
  if (typeof value !== "object" || value === null) return value ?? undefined;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toLowerCase(), lowerKeys(inner)]));
}

export async function requirePolicy(id: string, vc: Client): Promise<void> {
  if ((await listPolicies(vc)).some((policy) => policy.id === id)) return;
  throw new Error(`No storage policy has the id ${JSON.stringify(id)}.`);
}

export function isRestError(error: unknown, type: string): boolean {
  return error instanceof RestError && error.type === type;
}

export interface Progress {
  config_status: "CONFIGURING" | "REMOVING" | "RUNNING" | "ERROR";
  messages?: { details?: { default_message?: string } }[];
}

export interface Wait {
  /** Names the object in messages. */
  subject: string;
  minutes: number;
  look(): Promise<Progress | undefined>;
}

async function waitUntil(
  goal: "RUNNING" | "gone",
  { subject, minutes, look }: Wait,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + minutes * 60_000;
  let lastHealthy = Date.now();
  await poll(
    async () => {
      const progress = await look();
      const status = progress?.config_status ?? "gone";
      if (status === goal) return true;
      if (!progress) throw new Error(`${subject} disappeared while it was being configured.`);
      if (status !== "ERROR") lastHealthy = Date.now();
      if (Date.now() < Math.min(deadline, lastHealthy + ERROR_PATIENCE_MS)) return undefined;
      const reasons = (progress.messages ?? []).flatMap(({ details }) => details?.default_message ?? []);
      throw new Error([`${subject} stays in the state ${status}.`, ...reasons].join("\n"));
    },
    { signal },
  );
}

/** An interrupt only warns, since an error would taint an object that vCenter goes on to finish. */
export async function untilRunning(wait: Wait, { signal, report }: Context): Promise<void> {
  try {
    await waitUntil("RUNNING", wait, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    report.warn(`${wait.subject} is not ready yet`, "The wait was interrupted. vCenter goes on configuring it.");
  }
}

export function untilGone(wait: Wait, { signal }: Context): Promise<void> {
  return waitUntil("gone", wait, signal);
}
