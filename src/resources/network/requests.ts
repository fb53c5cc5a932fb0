const queues = new Map<string, Promise<unknown>>();

/** Runs work after all earlier work with the same key, so that parallel resources do not race for one object. */
export function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
  const result = (queues.get(key) ?? Promise.resolve()).then(work, work);
  queues.set(key, result);
  return result;
}

/** Whether a request would change nothing. */
export function isBlank(spec: object): boolean {
  return Object.values(spec).every((value) => value === undefined || (Array.isArray(value) && value.length === 0));
}
