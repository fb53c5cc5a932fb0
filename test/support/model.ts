// What one VM should be after any sequence of edits and outside changes, and the comparison with the server.
import { expect } from "vitest";
import { converge, expectSettled } from "./lab.ts";
import { edits, outsideChanges } from "./model-actions.ts";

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
  #applied = [];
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
    const diskOf = ({ label, unit, size, keep, attached }) => ({
      label,
      unit_number: unit,
      ...(attached
        ? { attach: true, path: attached.split("] ")[1], datastore_id: this.lab.datastores[0] }
        : { size, keep_on_remove: keep }),
    });
    const network_interface = this.nics.map(({ network }) => ({ network_id: network }));
    return { ...this.settings, disk: this.disks.map(diskOf), network_interface };
  }

  async create() {
    this.otherFiles = await this.lab.diskFiles();
    await converge(this.driver, this.config);
    await this.look();
    await this.#compare();
  }

  async step({ outside, edited }) {
    const { lab, driver } = this;
    this.#done.clear();
    for (const [name, n] of outside) {
      await outsideChanges[name](this, n);
      await this.look();
    }
    const before = this.live;
    const history = await lab.sandbox.powerHistory(before.name);
    for (const [name, n] of edited) await edits[name](this, n);
    this.#release(this.#applied.filter(({ uuid }) => !this.disks.some((disk) => disk.uuid === uuid)));

    const { action, warnings } = await converge(driver, this.config);
    expect(["no-op", "update"], "the planned action").toContain(action);
    const after = await this.look();
    expect([after.uuid, after.power], "the same VM, on or off as before").toEqual([before.uuid, before.power]);
    const announced = warnings.some((warning) => warning.includes("will restart"));
    const cycles = (await lab.sandbox.powerHistory(after.name)).slice(history.length);
    expect(cycles, "power operations").toEqual(announced ? ["shutdown", "powerOn"] : []);
    await this.#compare();
    await expectSettled(driver, this.config);
  }

  async destroy() {
    const { lab, live } = this;
    this.#release([...this.#applied, ...this.foreignDisks.map((uuid) => ({ uuid, keep: true }))]);
    await converge(this.driver, null);
    expect(await lab.inspect(live.moid), "the destroyed VM").toBeUndefined();
    await this.#compareFiles([]);
    for (const file of this.looseFiles) await lab.deleteDisk(file);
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
    this.#applied = structuredClone(disks);
    await this.#compareFiles(live.disks.map(({ file }) => file));

    for (const nic of nics) nic.mac ??= live.nics.find(({ network }) => network === nic.network)?.mac;
    const cards = (list) => list.map(({ mac, network }) => `${mac} ${network}`).sort();
    expect(cards(live.nics), "the cards").toEqual(cards([...nics, ...this.foreignMacs.map((mac) => ({ mac }))]));

    const { id, disk, network_interface } = this.driver.state();
    const stored = [id, disk.map(({ uuid }) => uuid), network_interface.map((nic) => nic.mac_address)];
    expect(stored, "the state").toEqual([live.uuid, disks.map(({ uuid }) => uuid), nics.map(({ mac }) => mac)]);
  }

  /** No file is lost, and none is left behind. */
  async #compareFiles(attached) {
    const files = (await this.lab.diskFiles()).filter((file) => !this.otherFiles.includes(file));
    expect(files.sort(), "the disk files").toEqual([...attached, ...this.looseFiles].sort());
  }
}
