/** Turns many concurrent requests for one thing each into a few requests for many. */
import { isConnectionTrouble } from "../errors.ts";

/** Long enough for calls that the CLI sent together to arrive, and short beside any round trip. */
const WINDOW_MS = 2;
/** Further requests wait and pile up, so batches grow when the server is slow. */
const MAX_IN_FLIGHT = 2;
const MAX_BATCH = 200;

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * `load` gives a function that picks out one item's result; that may throw for its item alone.
 * `concernsAll` names failures that no single item is to blame for.
 * A request never joins a batch that has left, so its answer is never older than the request.
 */
export function gatherer<Item, Result>(
  load: (items: Item[]) => Promise<(item: Item) => Result>,
  concernsAll: (error: unknown) => boolean = () => false,
): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let inFlight = 0;
  let timer: NodeJS.Timeout | undefined;

  async function answer(batch: Waiting<Item, Result>[]): Promise<void> {
    let pick: (item: Item) => Result;
    try {
      pick = await load(batch.map(({ item }) => item));
    } catch (error) {
      if (batch.length === 1 || isConnectionTrouble(error) || concernsAll(error)) {
        for (const { reject } of batch) reject(error);
        return;
      }
      // One bad item can fail a whole call, and its neighbours must not share the blame.
      const half = batch.length >> 1;
      await Promise.all([answer(batch.slice(0, half)), answer(batch.slice(half))]);
      return;
    }
    for (const { item, resolve, reject } of batch) {
      try {
        resolve(pick(item));
      } catch (error) {
        reject(error);
      }
    }
  }

  function schedule(): void {
    if (timer || queue.length === 0 || inFlight >= MAX_IN_FLIGHT) return;
    timer = setTimeout(async () => {
      timer = undefined;
      inFlight++;
      const answered = answer(queue.splice(0, MAX_BATCH));
      schedule();
      await answered;
      inFlight--;
      schedule();
    }, WINDOW_MS);
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      schedule();
    });
}

/** Gives each owner, such as a client, one value of its own, made on first use. */
export function onePer<Owner extends object, Value>(create: (owner: Owner) => Value): (owner: Owner) => Value {
  const values = new WeakMap<Owner, Value>();
  return (owner) => {
    const value = values.get(owner) ?? create(owner);
    values.set(owner, value);
    return value;
  };
}
