/** The one update loop that serves every task and every other wait of a session. */
import { LoginError } from "../errors.ts";
import { Fault } from "../fault.ts";
import type * as vim from "../generated/vim.ts";
import { backOff } from "../net/retry.ts";
import type { Session } from "../session/session.ts";
import { apiTimeoutMs, MAX_TIMER_MS } from "../session/settings.ts";
import type { MoRef } from "../values.ts";
import { Feed, filterKey, type Subject, type Update } from "./feed.ts";
import { answersFor, knownPaths, read, type Values } from "./properties.ts";

/** A server that answers, and refuses this many feeds in a row, will not accept the next. */
const MAX_REFUSALS = 5;

export interface WatchOptions {
  /** Ends the wait by throwing the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Ends the wait with undefined. The present state is always looked at first. */
  timeoutMs?: number | undefined;
}

interface Watch extends Subject {
  values: Values;
  /** Counts reports from the feed, to tell whether one overtook a read. */
  reports: number;
  /** Whether the feed should cover it yet. */
  joined: boolean;
  judge(): void;
  fail(error: unknown): void;
}

export class Watcher {
  readonly #session: Session;
  readonly #watches = new Set<Watch>();
  readonly #closing = new AbortController();
  #feed: Feed | undefined;
  #interrupt = new AbortController();
  #running = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Resolves with the first result that `decide` gives for the object's properties. */
  watch<Result>(
    ref: MoRef,
    paths: readonly string[],
    decide: (values: Values) => Result | undefined,
    { signal, timeoutMs }: WatchOptions = {},
  ): Promise<Result | undefined> {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const end = (settle: () => void): void => {
        this.#watches.delete(watch);
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
        settle();
      };
      const abort = (): void => watch.fail(signal?.reason);
      const watch: Watch = {
        ...{ ref, paths: knownPaths(this.#session, ref.type, paths), values: {}, reports: 0, joined: false },
        fail: (error) => end(() => reject(error)),
        judge: () => {
          try {
            const result = this.#watches.has(watch) ? decide({ ...watch.values }) : undefined;
            if (result !== undefined) end(() => resolve(result));
          } catch (error) {
            watch.fail(error);
          }
        },
      };
      signal?.addEventListener("abort", abort);
      // A task that is new to the feed arrives with its full state. Any other wait may be over already.
      const isNewTask = ref.type === "Task" && !this.#feed?.has(ref);
      this.#watches.add(watch);
      const looked = isNewTask ? Promise.resolve() : this.#look(watch);
      looked.then(() => {
        if (!this.#watches.has(watch)) return;
        if (timeoutMs !== undefined)
          timer = setTimeout(() => end(() => resolve(undefined)), Math.min(timeoutMs, MAX_TIMER_MS));
        this.#join(watch);
      }, watch.fail);
    });
  }

  /** Ends all waits. `tidy` also frees the server's side, for a login that lives on. */
  async close(tidy: boolean): Promise<void> {
    this.#closing.abort(new LoginError("The connection to vSphere is closed."));
    this.#interrupt.abort(this.#closing.signal.reason);
    for (const watch of this.#watches) watch.fail(this.#closing.signal.reason);
    if (tidy) await this.#feed?.destroy();
  }

  readonly #joined = (): Watch[] => [...this.#watches].filter(({ joined }) => joined);

  #join(watch: Watch): void {
    watch.joined = true;
    const interrupt = this.#interrupt;
    if (!this.#running) void this.#run();
    else if (this.#feed) this.#follow(this.#feed).catch((error) => interrupt.abort(error));
  }

  /** Reads the object directly, which also tells for certain whether it is gone. */
  async #look(watch: Watch): Promise<void> {
    const { ref, reports } = watch;
    const values = await read(this.#session, ref, watch.paths);
    if (!values) {
      const fault: vim.ManagedObjectNotFound = { _type: "ManagedObjectNotFound", obj: ref };
      const localizedMessage = `${ref.type} ${ref.value} no longer exists.`;
      return watch.fail(new Fault({ fault, localizedMessage }, `Waiting for ${ref.value}`));
    }
    // There is no telling whether this read or a report that came meanwhile is newer.
    if (watch.reports !== reports && this.#watches.has(watch)) return this.#look(watch);
    watch.values = values;
    watch.judge();
  }

  /** A fault concerns that watch alone. Any other trouble concerns the loop. */
  async #recheck(watches: Iterable<Watch>): Promise<void> {
    const check = (watch: Watch): Promise<void> =>
      this.#look(watch).catch((error) => (error instanceof Fault ? watch.fail(error) : Promise.reject(error)));
    await Promise.all([...watches].map(check));
  }

  async #follow(feed: Feed): Promise<void> {
    const unresolved = await feed.follow(this.#joined);
    await this.#recheck(this.#joined().filter(({ ref }) => unresolved.some((obj) => answersFor(obj, ref))));
  }

  async #apply(updates: Update[]): Promise<void> {
    const doubtful = new Set<Watch>();
    const changed = new Set<Watch>();
    for (const update of updates) {
      for (const watch of this.#watches) {
        if (filterKey(watch) !== update.filterKey || !answersFor(update.obj, watch.ref)) continue;
        if (update.kind === "enter") watch.values = {};
        const changes = update.changeSet ?? [];
        for (const { name, op, val } of changes) watch.values[name] = op === "assign" || op === "add" ? val : undefined;
        watch.reports++;
        const isPlain =
          update.kind !== "leave" && !update.missingSet && changes.every(({ name }) => watch.paths.includes(name));
        (isPlain ? changed : doubtful).add(watch);
      }
    }
    for (const watch of changed) if (watch.joined && !doubtful.has(watch)) watch.judge();
    await this.#recheck(doubtful);
  }

  async #run(): Promise<void> {
    this.#running = true;
    let trouble: { since: number; failures: number; refusals: number } | undefined;
    while (this.#joined().length > 0) {
      try {
        if (trouble) await this.#recheck(this.#joined());
        if (this.#joined().length === 0) break;
        this.#feed ??= await Feed.open(this.#session);
        await this.#follow(this.#feed);
        if (this.#joined().length > 0) {
          const updates = await this.#feed.next(this.#interrupt.signal);
          // The server reports differences, so a state that came and went between two reports is met with silence.
          await (updates.length > 0 ? this.#apply(updates) : this.#recheck(this.#joined()));
        }
        trouble = undefined;
      } catch (error) {
        if (this.#closing.signal.aborted) break;
        // The feed dies with its login, and after a lost reply it may have skipped a change.
        void this.#feed?.destroy();
        this.#feed = undefined;
        this.#interrupt = new AbortController();
        trouble ??= { since: Date.now(), failures: 0, refusals: 0 };
        if (error instanceof Fault) trouble.refusals++;
        const isLongOutage = Date.now() - trouble.since > apiTimeoutMs(this.#session.link.settings);
        if (error instanceof LoginError || trouble.refusals >= MAX_REFUSALS || isLongOutage) {
          for (const watch of this.#joined()) watch.fail(error);
        } else {
          this.#session.link.noteRetry(error);
          await backOff(trouble.failures++, this.#closing.signal).catch(() => undefined);
        }
      }
    }
    this.#running = false;
  }
}
