import type { Client, MoRef } from "../../vsphere/index.ts";

/**
 * The CLI refreshes ten VMs at a time and never says which come next. One configuration's VMs tend to share folders
 * and to have been made together, so the neighbours of each are read along with it. Guessing goes on only as far as
 * it pays, which keeps the cost in step with the configuration and not with the inventory.
 */

/** A configuration this small gains nothing. */
const FEW = 12;
const NEIGHBOURS = 24;
/** How many guesses are free, and how many more each right one earns. */
const ALLOWANCE = 48;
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
  #credit = ALLOWANCE;

  constructor(vc: Client) {
    this.#vc = vc;
  }

  /** A reading that was made ahead serves once. `read` must not reject, since nobody may ever await a guess. */
  take(moid: string, read: (moid: string) => Reading): Reading {
    this.#asked++;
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
    const offsets = Array.from({ length: NEIGHBOURS }, (_, i) => (i % 2 === 0 ? i / 2 + 1 : -(i + 1) / 2));
    const unseen = offsets
      .flatMap((offset) => this.#candidates[position + offset] ?? [])
      .filter((id) => !this.#seen.has(id));
    return unseen.slice(0, Math.max(0, this.#credit));
  }
}

/** The server numbers its objects as it makes them. */
function serialOf(moid: string): number {
  return Number(moid.replace(/\D/g, ""));
}
