import { createHash } from "node:crypto";

/** The share of editable choices that an edit makes anew. */
const EDITED = 0.4;

const fraction = (text) => createHash("sha1").update(text).digest().readUInt32BE() / 2 ** 32;

/**
 * Choices that follow from a seed and a label, not from their order. So a new argument in a generator leaves the
 * others of each seed as they were, and a configuration and its edit agree on everything that is not `editable`.
 */
export class Dice {
  constructor(path, edit = false, mayChange = false) {
    Object.assign(this, { path, edit, mayChange });
  }

  get editable() {
    return new Dice(this.path, this.edit, true);
  }

  at(label) {
    return new Dice(`${this.path}/${label}`, this.edit, this.mayChange);
  }

  roll(label) {
    const key = `${this.path}/${label}`;
    return fraction(this.edit && this.mayChange && fraction(`${key}?`) < EDITED ? `${key}!` : key);
  }

  chance(label, odds = 0.5) {
    return this.roll(label) < odds;
  }

  pick(label, values) {
    return values[Math.floor(this.roll(label) * values.length)];
  }

  /** One of `values`, or undefined. */
  maybe(label, values, odds = 0.5) {
    const roll = this.roll(label);
    return values[Math.floor((roll / odds) * values.length)];
  }

  /** Some of the arguments, each with one of its values. Names that share their values are separated by spaces. */
  some(choices, odds = 0.3) {
    const each = Object.entries(choices).flatMap(([names, values]) => names.split(/\s+/).map((name) => [name, values]));
    const chosen = each.map(([name, values]) => [name, this.maybe(name, values, odds)]);
    return Object.fromEntries(chosen.filter(([, value]) => value !== undefined));
  }

  all(choices) {
    return this.some(choices, 1);
  }

  subset(label, values) {
    return values.filter((_, index) => this.chance(`${label}/${index}`));
  }

  /** As many elements as one of `counts`, each made with dice of its own. */
  list(label, counts, make) {
    return Array.from({ length: this.pick(label, counts) }, (_, index) => make(this.at(`${label}/${index}`), index));
  }
}
