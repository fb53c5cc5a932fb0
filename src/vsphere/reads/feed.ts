/**
 * The server's side of watching: a private collector, one list view that holds every watched object, and a filter
 * on that view for each set of paths. Watching one more object then costs a single request.
 */
import type * as vim from "../generated/vim.ts";
import type { Session } from "../session/session.ts";
import { apiTimeoutMs, MAX_TIMER_MS } from "../session/settings.ts";
import { type MoRef, refKey } from "../values.ts";

/** Short enough for proxies and load balancers that drop silent connections after a minute. */
const MAX_WAIT_SECONDS = 50;
/** A newcomer is reported at once, or never: one that is deleted first neither enters nor leaves. */
const NEWCOMER_WAIT_SECONDS = 2;

export interface Subject {
  ref: MoRef;
  paths: string[];
}

export function filterKey({ ref, paths }: Subject): string {
  return `${ref.type} ${paths}`;
}

export interface Update extends vim.ObjectUpdate {
  filterKey: string | undefined;
}

export class Feed {
  readonly #session: Session;
  readonly #collector: MoRef;
  readonly #view: MoRef;
  readonly #filters = new Map<string, MoRef>();
  readonly #members = new Map<string, MoRef>();
  /** Members that the server has not reported yet. */
  readonly #newcomers = new Set<string>();
  #version = "";
  #changing: Promise<unknown> = Promise.resolve();

  static async open(session: Session): Promise<Feed> {
    const [collector, view] = await Promise.all([
      session.call("CreatePropertyCollector", session.content.propertyCollector),
      session.call("CreateListView", session.viewManager),
    ]);
    return new Feed(session, collector, view);
  }

  private constructor(session: Session, collector: MoRef, view: MoRef) {
    this.#session = session;
    this.#collector = collector;
    this.#view = view;
  }

  has(ref: MoRef): boolean {
    return this.#members.has(refKey(ref));
  }

  /** Makes the feed cover the subjects, and gives the objects that the server could not find. */
  follow(subjects: () => Subject[]): Promise<MoRef[]> {
    const changed = this.#changing.then(() => this.#change(subjects()));
    this.#changing = changed;
    return changed;
  }

  /** Waits for the next changes. There may be none, if the server's wait ran out. */
  async next(signal: AbortSignal): Promise<Update[]> {
    const awaited = [...this.#newcomers];
    const maxWaitSeconds = awaited.length > 0 ? NEWCOMER_WAIT_SECONDS : MAX_WAIT_SECONDS;
    const args = { version: this.#version, options: { maxWaitSeconds } };
    const timeoutMs = Math.min(MAX_WAIT_SECONDS * 1000 + apiTimeoutMs(this.#session.link.settings), MAX_TIMER_MS);
    // A lost reply may have held changes, so the feed is rebuilt instead of asking again.
    const updates = await this.#session.call("WaitForUpdatesEx", this.#collector, args, {
      signal,
      timeoutMs,
      repeatable: false,
    });
    this.#version = updates?.version ?? this.#version;
    const reported = updates?.filterSet?.flatMap(({ objectSet = [] }) => objectSet.map(({ obj }) => obj.value));
    for (const id of reported ?? awaited) this.#newcomers.delete(id);
    // A filter's first report can overtake the reply that tells us its id.
    const isKnown = ({ value }: MoRef): boolean => [...this.#filters.values()].some((own) => own.value === value);
    if (!updates?.filterSet?.every(({ filter }) => isKnown(filter))) await this.#changing;
    return (updates?.filterSet ?? []).flatMap(({ filter, objectSet = [] }) => {
      const key = [...this.#filters].find(([, own]) => own.value === filter.value)?.[0];
      return objectSet.map((update) => ({ ...update, filterKey: key }));
    });
  }

  /** Best effort: whatever is left ends with the login. */
  async destroy(): Promise<void> {
    const once = { repeatable: false };
    await this.#session.call("CancelWaitForUpdates", this.#collector, {}, once).catch(() => undefined);
    await this.#session.call("DestroyPropertyCollector", this.#collector, {}, once).catch(() => undefined);
    await this.#session.call("DestroyView", this.#view, {}, once).catch(() => undefined);
  }

  async #change(subjects: Subject[]): Promise<MoRef[]> {
    for (const subject of subjects) {
      if (!this.#filters.has(filterKey(subject)))
        this.#filters.set(filterKey(subject), await this.#createFilter(subject));
    }
    const wanted = new Map(subjects.map(({ ref }) => [refKey(ref), ref]));
    const add = [...wanted.values()].filter((ref) => !this.has(ref));
    if (add.length === 0) return [];
    // Objects that nobody watches any more leave with the next arrival, which saves a request for each.
    const remove = [...this.#members.values()].filter((ref) => !wanted.has(refKey(ref)));
    for (const ref of add) {
      this.#members.set(refKey(ref), ref);
      this.#newcomers.add(ref.value);
    }
    const unresolved = await this.#session.call("ModifyListView", this.#view, { add, remove });
    for (const ref of remove) {
      this.#members.delete(refKey(ref));
      this.#newcomers.delete(ref.value);
    }
    return unresolved;
  }

  #createFilter({ ref, paths }: Subject): Promise<MoRef> {
    const selectSet: vim.TraversalSpec[] = [{ _type: "TraversalSpec", type: "ListView", path: "view" }];
    const spec = {
      propSet: [{ type: ref.type, pathSet: paths }],
      objectSet: [{ obj: this.#view, skip: true, selectSet }],
      reportMissingObjectsInResults: true,
    };
    return this.#session.call("CreateFilter", this.#collector, { spec, partialUpdates: false });
  }
}
