/** Keeps the resources of one apply from undoing each other's work on an object that they share. */
import { type Client, onePer } from "../../vsphere/index.ts";

const queuesOf = onePer((_: Client) => new Map<string, Promise<unknown>>());

/** Runs work after all earlier work with the same key. Work that waits for its own key never ends. */
export function inTurn<T>(vc: Client, key: string, work: () => Promise<T>): Promise<T> {
  const queues = queuesOf(vc);
  const result = (queues.get(key) ?? Promise.resolve()).then(work, work);
  queues.set(key, result);
  return result;
}

const claimsOf = onePer((_: Client) => new Map<string, string[]>());

/**
 * Notes that a resource of this apply wants these members in `holder`. Another that gives them up, such as its own
 * predecessor under `create_before_destroy`, must then leave them there.
 */
export function claim(vc: Client, holder: string, members: readonly string[]): void {
  claimsOf(vc).set(holder, [...claimed(vc, holder), ...members]);
}

export function claimed(vc: Client, holder: string): string[] {
  return claimsOf(vc).get(holder) ?? [];
}
