/** An apply can run for hours, and other people change the server meanwhile. */
const MAX_AGE_MS = 60_000;

/** Answers that many callers share, in memory only. One that fails is not kept. */
export class Tables {
  readonly #entries = new Map<string, { loading: Promise<unknown>; at: number }>();

  has(key: string): boolean {
    return Date.now() - (this.#entries.get(key)?.at ?? Number.NEGATIVE_INFINITY) < MAX_AGE_MS;
  }

  get<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    if (this.has(key)) return this.#entries.get(key)?.loading as Promise<Value>;
    const loading = load();
    this.#entries.set(key, { loading, at: Date.now() });
    loading.catch(() => this.#entries.get(key)?.loading === loading && this.forget(key));
    return loading;
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
  }
}
