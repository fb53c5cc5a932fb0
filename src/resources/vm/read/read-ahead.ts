import type { Client, MoRef } from "../../../vsphere/index.ts";

/**
 * The CLI refreshes ten VMs at a time and never says which come next. One configuration's VMs tend to share folders
 * and to have been made together, so the neighbours of each are read along with it. Guesses are rationed by what has
 * been asked, which keeps the cost in step with the configuration and not with the inventory.
 */

/** A configuration this small gains nothing. */
const FEW = 12;
/** One page of the server's reply. */
const MOST_AT_ONCE = 100;
/** How far guesses reach past the oldest and the newest VM that was asked for. */
const MARGIN = 12;
/** How many guesses are free, and how many more are earned by each VM asked for and by each right guess. */
const ALLOWANCE = 48;
const PER_VM = 2;
const REWARD = 6;
const MAX_AGE_MS = 60_000;

export class ReadAhead<Reading> {
  readonly #vc: Client;
  readonly #waiting = new Map<string, { reading: Reading; at: number }>();
  readonly #seen = new Set<string>();
  readonly #folders = new Set<string>();
  /** The VMs of the folders seen so far, in the order in which they were made. */
  #candidates: string[] = [];
  #asked = 0;
  #oldest = Number.POSITIVE_INFINITY;
  #newest = 0;
  #credit = ALLOWANCE;

  constructor(vc: Client) {
    this.#vc = vc;
  }

  /** A reading that was made ahead serves once. `read` must not reject, since nobody may ever await a guess. */
  take(moid: string, read: (moid: string) => Reading): Reading {
    this.#asked++;
    this.#credit += PER_VM;
    this.#oldest = Math.min(this.#oldest, serialOf(moid));
    this.#newest = Math.max(this.#newest, serialOf(moid));
    this.#seen.add(moid);
    const ahead = this.#waiting.get(moid);
    this.#waiting.delete(moid);
    if (ahead) this.#credit += REWARD;
    if (ahead && Date.now() - ahead.at < MAX_AGE_MS) return ahead.reading;

    const own = read(moid);
    for (const neighbour of this.#neighboursOf(moid)) {
      this.#credit--;
      this.#seen.add(neighbour);
      this.#waiting.set(neighbour, { reading: read(neighbour), at: Date.now() });
    }
    return own;
  }

  /** Says where a VM that was asked for turned out to be. */
  notice(folder: MoRef | undefined): void {
    if (!folder || this.#asked < FEW || this.#folders.has(folder.value)) return;
    // Listing a folder is a guess too.
    if (this.#credit-- <= 0) return;
    this.#folders.add(folder.value);
    const add = (children: MoRef[] = []): void => {
      const vms = children.filter(({ type }) => type === "VirtualMachine").map(({ value }) => value);
      this.#candidates = [...this.#candidates, ...vms].sort((a, b) => serialOf(a) - serialOf(b));
    };
    this.#vc.read("Folder", folder.value, ["childEntity"]).then(
      (found) => add(found?.childEntity),
      () => undefined,
    );
  }

  #neighboursOf(moid: string): string[] {
    const position = this.#candidates.indexOf(moid);
    if (position < 0) return [];
    const first = this.#candidates.findIndex((id) => serialOf(id) >= this.#oldest) - MARGIN;
    const last = this.#candidates.findLastIndex((id) => serialOf(id) <= this.#newest) + MARGIN;
    return this.#candidates
      .flatMap((id, at) => (at < first || at > last || this.#seen.has(id) ? [] : { id, away: Math.abs(at - position) }))
      .sort((a, b) => a.away - b.away)
      .slice(0, Math.min(MOST_AT_ONCE, Math.max(0, this.#credit)))
      .map(({ id }) => id);
  }
}

/** The server numbers its objects as it makes them. */
function serialOf(moid: string): number {
  return Number(moid.replace(/\D/g, ""));
}
