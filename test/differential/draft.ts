import { Dice } from "./dice.ts";
import { site } from "./site.ts";

export const BOTH = [true, false];
export const LEVELS = ["low", "normal", "high"];
export const TEXTS = ["", "plain", 'a <b> & "c"', "two\nlines", "Zürich 東京", " padded ", "100% \\ done"];
const ENDINGS = ["", "", "", "-a.b_c", " two words", " (copy)", " R&D <1>", " Zürich 東京", "+it's#1", " 50%", "%2fa"];

/** The mark that a configuration puts in every name, by which its objects are found on the server. */
export const markOf = (seed) => `cfg${seed}`;
export const seedIn = (text) => Number(/cfg(\d+)/.exec(text)?.[1]) || undefined;

/** A configuration in the making, in Terraform's JSON syntax. */
export class Draft {
  blocks = {};
  /** What must exist first: the arguments of govc commands, or `{ control, argument }`. */
  setup = [];

  constructor(seed, edit) {
    this.seed = seed;
    this.mark = markOf(seed);
    this.dice = new Dice(String(seed), edit);
  }

  /** Returns a function that refers to an attribute of the new block. */
  #add(mode, type, role, body) {
    const name = `${this.mark}${role && `_${role}`}`;
    this.blocks[mode] ??= {};
    this.blocks[mode][`vsphere_${type}`] = { ...this.blocks[mode][`vsphere_${type}`], [name]: body };
    const address = `${mode === "data" ? "data." : ""}vsphere_${type}.${name}`;
    return Object.assign((attribute = "id") => `\${${address}.${attribute}}`, { address });
  }

  resource(type, body, role = "") {
    return this.#add("resource", type, role, body);
  }

  /** A data source, which is read once the resources in `after` are made. */
  lookup(type, body, after = [], role = "") {
    return this.#add("data", type, role, { ...body, ...dependsOn(...after) });
  }

  /** An awkward name, which an edit changes only with editable dice. */
  name(role = "", dice = this.dice) {
    return `${this.mark}${role && `-${role}`}${dice.pick(`name/${role}`, ENDINGS)}`;
  }

  labels(role = "") {
    const [owner, cost] = site.attributes;
    return this.dice.at(role).editable.some({
      tags: [[], [site.tags[0]], site.tags, site.tags.slice(1)],
      custom_attributes: [{}, { [owner]: "ops" }, { [owner]: "R&D <東京>", [cost]: "7" }],
    });
  }

  /** A VM that is there before Terraform runs. */
  existingVm(role, ...flags) {
    const name = `${this.mark}-${role}`;
    this.setup.push(["vm.create", "-on=false", "-g=ubuntu64Guest", ...flags, name]);
    return site.vm(name);
  }

  /** A host of its own. It never has a `thumbprint`, with which the incumbent would dial the host's name. */
  host(role, more = { datacenter: site.datacenter }) {
    const login = { hostname: `${this.mark}-${role}.example.test`, username: "root", password: "not-a-secret" };
    return this.resource("host", { ...login, ...more }, role);
  }
}

export const dependsOn = (...others) => (others.length > 0 ? { depends_on: others.map(({ address }) => address) } : {});

/** A share level, with the count that goes with "custom". */
export function shares(dice, level, count) {
  const chosen = dice.maybe(level, [...LEVELS, "custom"], 0.25);
  return chosen && { [level]: chosen, ...(chosen === "custom" && { [count]: dice.pick(count, [20, 75]) }) };
}
