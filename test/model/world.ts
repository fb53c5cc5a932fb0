// What one VM should be after any sequence of edits and outside changes, and the comparison with the server.

import { expect } from "vitest";
import { applyWithFault } from "../support/faulty-apply.ts";
import { expectSettled } from "../support/lab.ts";
import { detach, edits, lateChanges, outsideChanges, stateChanges } from "./actions.ts";
import { unplannedCalls } from "./request-judge.ts";

let worlds = 0;

export class World {
  id = `model-${++worlds}`;
  serial = 0;
  /** Declared disks. `uuid` is set once the disk exists. */
  disks = [
    { label: "root", unit: 0, size: 1, keep: false },
    { label: "data", unit: 1, size: 1, keep: false },
  ];
  foreignDisks = [];
  foreignMacs = [];
  foreignKeys = {};
  /** Disk files that no longer belong to the VM, and must not be lost. */
  looseFiles = [];
  /** The declared disks as of the last apply. */
  applied = [];
  /** The highest SCSI bus that someone else has added. */
  buses = 0;
  replicas = [];
  /** State has lost something, so a file of the VM's own may be left behind. */
  inDoubt = false;
  #done = new Set();

  constructor(lab, driver, { cloned, hotAdd, cards }) {
    Object.assign(this, { lab, driver });
    this.nics = lab.networks.slice(0, cards).map((network) => ({ network }));
    this.settings = {
      ...{ name: this.id, ...lab.placement, num_cpus: 2, memory: 2048, wait_for_guest_net_timeout: 0 },
      ...{ cpu_hot_add_enabled: hotAdd, memory_hot_add_enabled: hotAdd },
      clone: cloned ? [{ template_uuid: lab.template }] : [],
    };
  }

  /** True the first time in a step. */
  once(subject) {
    return !this.#done.has(subject) && Boolean(this.#done.add(subject));
  }

  async look() {
    this.live = await this.lab.inspect(this.live?.moid ?? this.id);
    return this.live;
  }

  makeDisk() {
    return this.lab.makeDisk(`${this.id}-volume-${++this.serial}.vmdk`);
  }

  get config() {
    const diskOf = ({ label, unit, size, keep, attached, spelling = attached }) => ({
      label,
      unit_number: unit,
      ...(attached
        ? { attach: true, path: spelling.split("] ")[1], datastore_id: this.lab.datastores[0] }
        : { size, keep_on_remove: keep }),
    });
    const network_interface = this.nics.map(({ network }) => ({ network_id: network }));
    return { ...this.settings, disk: this.disks.map(diskOf), network_interface };
  }

  async create() {
    this.otherFiles = await this.lab.diskFiles();
    await this.#apply(await this.#plan(this.config));
    await this.look();
    await this.#compare();
  }

  /** Applies the configuration, which leaves the VM the same one, and on or off as before. */
  async converge({ overrides, ...options }) {
    const before = this.live;
    await this.#apply(await this.#plan({ ...this.config, ...overrides }, options));
    await this.#expectSame(before);
    await this.#compare();
  }

  async step({ stored, outside, edited, replacement, late, killAt }) {
    this.#done.clear();
    await this.#play(stateChanges, stored);
    await this.#play(outsideChanges, outside);
    for (const [name, n] of edited) await edits[name](this, n);
    if (replacement === "replace_trigger") this.settings.replace_trigger = `${++this.serial}`;
    if (replacement === "taint") this.driver.editState((instance) => ({ ...instance, status: "tainted" }));
    this.inDoubt ||= replacement === "taint" || killAt !== null;

    const plan = await this.#plan(this.config, { replace: replacement === "-replace" });
    expect(replacement ? ["replace"] : ["no-op", "update"], "the planned action").toContain(plan.action);
    await this.#play(lateChanges, late);
    const before = this.live;
    const history = await this.lab.sandbox.powerHistory(before.name);
    const stays = ({ uuid }) => this.disks.some((disk) => disk.uuid === uuid);
    this.#release(replacement ? this.#everyDisk() : this.applied.filter((disk) => !stays(disk)));
    // keep_on_remove holds in the edit that adds it, except that the CLI plans no tainted VM with its successor.
    if (replacement && replacement !== "taint")
      this.#release(
        this.applied.flatMap(({ label, uuid }) => ({ ...this.disks.find((it) => it.label === label), uuid })),
      );

    const isDisturbed = late.length > 0 || killAt !== null;
    await this.#apply(plan, { killAt, mayFail: isDisturbed });
    if (isDisturbed) await this.#recover(replacement && before);
    if (replacement) await this.#expectSuccessor(before);
    else await this.#expectSame(before).then(() => this.#takeReleased(plan));
    if (!replacement && !isDisturbed) {
      const cycles = (await this.lab.sandbox.powerHistory(this.live.name)).slice(history.length);
      const restarts = plan.effects.some((entry) => entry.startsWith("restart"));
      expect(cycles, "power operations").toEqual(restarts ? ["shutdown", "powerOn"] : []);
    }
    await this.#compare();
    await expectSettled(this.driver, this.config);
  }

  /** With `deletedByHand`, someone removes the VM from the inventory after the plan. */
  async destroy({ stored, deletedByHand }) {
    const { lab } = this;
    await this.#play(stateChanges, stored);
    const { live } = this;
    const plan = await this.#plan(null);
    this.#release(this.#everyDisk());
    if (deletedByHand) {
      if (live.power === "poweredOn") await lab.other.task("PowerOffVM_Task", lab.ref(live));
      await lab.other.call("UnregisterVM", lab.ref(live));
      this.looseFiles.push(...live.disks.map(({ file }) => file));
    }
    await this.#apply(plan);
    expect(await lab.inspect(live.moid), "the destroyed VM").toBeUndefined();
    for (const file of await this.#compareFiles([])) await lab.deleteDisk(file);
    for (const moid of this.replicas) await lab.remove({ moid });
  }

  async #play(table, moves) {
    for (const [name, n] of moves) {
      await table[name](this, n);
      await this.look();
    }
  }

  /** An edit that reads two ways is said in the two steps that its error gives. */
  async #plan(config, options) {
    const plan = await this.driver.plan(config, options);
    if (plan.errors.length === 0) return { ...plan, vm: this.live };
    if (!/reads two ways/.test(plan.errors) || !this.once("two steps")) throw new Error(plan.errors.join("\n"));
    const wanted = this.disks;
    this.disks = this.applied.filter(({ uuid }) => wanted.some((disk) => disk.uuid === uuid));
    this.#release(this.applied.filter((disk) => !this.disks.includes(disk)));
    await this.converge({});
    this.disks = wanted;
    return this.#plan(config, options);
  }

  /** The server's request log is the judge, and comes before the apply's own account. */
  async #apply(plan, { killAt = null, mayFail = false } = {}) {
    const { driver, lab } = this;
    const existing = await lab.moids();
    await lab.sandbox.resetRequests();
    const { errors } = await (killAt === null
      ? driver.apply()
      : applyWithFault(lab.sandbox, driver, { nth: killAt, fault: "kill" }));
    expect(unplannedCalls(await lab.sandbox.requests(), plan, plan.vm, existing), "unplanned calls").toEqual([]);
    const files = await lab.diskFiles();
    expect(
      this.looseFiles.filter((file) => !files.includes(file)),
      "lost files",
    ).toEqual([]);
    if (errors.length > 0 && !mayFail) throw new Error(errors.join("\n"));
  }

  /** Plans and applies again, as a user would. `replaced` is the VM that is to go, if any. */
  async #recover(replaced) {
    const { driver, lab, config } = this;
    const look = async () => (this.live = (await lab.inspect(this.live.moid)) ?? (await lab.inspect(config.name)));
    await look();
    const replace = Boolean(replaced) && driver.state()?.moid === replaced.moid;
    await this.#apply(await this.#plan(config, { replace })).catch(async (error) => {
      // A create did its last act and was not heard, so nothing tells its VM from someone else's.
      const [, importId] = /already exists.*import \{.*id = "(.+?)"/s.exec(error.message) ?? [];
      if (!importId || !replaced) throw error;
      await this.#apply(await this.#plan(config, { importId }));
    });
  }

  async #expectSame(before) {
    const { moid, uuid, power } = await this.look();
    expect([moid, uuid, power], "the same VM, on or off as before").toEqual([before.moid, before.uuid, before.power]);
  }

  /** Where state cannot tell that a block ever declared a device, the plan releases it. Its owner then takes it off. */
  async #takeReleased({ warnings }) {
    const isReleased = (name) =>
      warnings.some((text) => text.startsWith("No longer managing") && text.includes(` ${name}`));
    const disks = this.live.disks.filter(({ uuid }) =>
      this.applied.some((it) => it.uuid === uuid && isReleased(`"${it.label}" of`)),
    );
    for (const { key } of [...disks, ...this.live.nics.filter(({ mac }) => isReleased(mac))]) await detach(this, key);
    this.looseFiles.push(...disks.map(({ file }) => file));
    await this.look();
  }

  async #expectSuccessor(before) {
    expect(await this.lab.inspect(before.moid), "the replaced VM").toBeUndefined();
    this.live = await this.lab.inspect(this.settings.name);
    for (const device of [...this.disks, ...this.nics]) Object.assign(device, { uuid: undefined, mac: undefined });
    this.looseFiles = this.looseFiles.filter((file) => !this.disks.some(({ attached }) => attached === file));
    Object.assign(this, { foreignDisks: [], foreignMacs: [], foreignKeys: {}, buses: 0 });
  }

  #everyDisk() {
    return [...this.applied, ...this.foreignDisks.map((uuid) => ({ uuid, keep: true }))];
  }

  #release(disks) {
    for (const { uuid, keep, attached } of disks) {
      if (keep || attached) this.looseFiles.push(this.live.disks.find((disk) => disk.uuid === uuid).file);
    }
  }

  async #compare() {
    const { live, settings, disks, nics } = this;
    const { name, num_cpus: cpus, memory, annotation = live.annotation, extra_config: keys } = settings;
    const datastore = `LocalDS_${this.lab.datastores.indexOf(settings.datastore_id)}`;
    const extraConfig = { ...keys, ...this.foreignKeys };
    expect(live, "the settings").toMatchObject({ name, cpus, memory, annotation, datastore, extraConfig });

    for (const disk of disks) disk.uuid ??= live.disks.find(({ unit }) => unit === disk.unit)?.uuid;
    const describe = ({ unit, size, uuid }) => (this.foreignDisks.includes(uuid) ? uuid : `${unit} ${size} ${uuid}`);
    expect(live.disks.map(describe).sort(), "the disks").toEqual([...disks.map(describe), ...this.foreignDisks].sort());
    this.applied = structuredClone(disks);
    await this.#compareFiles(live.disks.map(({ file }) => file));

    for (const nic of nics) nic.mac ??= live.nics.find(({ network }) => network === nic.network)?.mac;
    const cards = (list) => list.map(({ mac, network }) => `${mac} ${network}`).sort();
    expect(cards(live.nics), "the cards").toEqual(cards([...nics, ...this.foreignMacs.map((mac) => ({ mac }))]));

    const { id, disk, network_interface } = this.driver.state();
    const uuids = (list) => Object.fromEntries(list.map(({ label, uuid }) => [label, uuid]));
    const stored = [id, uuids(disk), network_interface.map((nic) => nic.mac_address)];
    expect(stored, "the state").toEqual([live.uuid, uuids(disks), nics.map(({ mac }) => mac)]);
  }

  /** No file is lost, and none is left behind. */
  async #compareFiles(attached) {
    const files = (await this.lab.diskFiles()).filter((file) => !this.otherFiles.includes(file));
    const expected = [...new Set([...attached, ...this.looseFiles])].sort();
    const judged = this.inDoubt ? files.filter((file) => expected.includes(file)) : files;
    expect(judged.sort(), "the disk files").toEqual(expected);
    return files;
  }
}
