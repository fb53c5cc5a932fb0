import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { fillMirror } from "../../src/cli/install/mirror.ts";
import { npmPackage } from "../../src/cli/install/own-package.ts";
import { Client, type MoRef } from "../../src/vsphere/index.ts";
import { findByPath, findOne, pathOf } from "../../src/vsphere/inventory.ts";
import { bundleProvider, ROOT } from "../bundle.ts";
import { cleanEnvironment } from "../environment.ts";
import type { Site } from "./report.ts";
import type { LabSettings } from "./settings.ts";

export interface Shape {
  data_disks: number[];
  cards: number;
  extra_memory: number;
  allow_restart: boolean;
}

/** A VM as the server has it. */
export interface Seen {
  moid: string;
  power: string;
  bootTime: string;
  memory: number;
  /** In GiB, in the order of their keys. */
  disks: number[];
  macs: string[];
}

/** A Terraform directory, and the one folder on the server in which it works. */
export class Lab {
  readonly folder = `holdfast-lab-${randomBytes(6).toString("hex")}`;
  readonly directory = mkdtempSync(join(tmpdir(), "holdfast-lab-"));
  readonly #settings: LabSettings;
  readonly vc: Client;
  #shape: Shape = { data_disks: [], cards: 1, extra_memory: 0, allow_restart: true };
  /** Of the folder, once `prepare` has found the datacenter. */
  path = "";
  #applied = false;

  constructor(settings: LabSettings) {
    this.#settings = settings;
    this.vc = new Client(settings);
  }

  async site(): Promise<Site> {
    const [{ release, content }, home] = await Promise.all([this.vc.about(), this.#datacenter()]);
    const search = {
      name: this.#settings.datastore,
      datacenterId: home.value,
      root: "datastore",
      what: "datastore",
    } as const;
    const datastore = await findOne(this.vc, { ...search, types: ["Datastore"] });
    const found = await this.vc.read("Datastore", datastore.value, ["summary"]);
    return { release, build: content.about.build, datastoreType: found?.summary?.type ?? "" };
  }

  async template(name = this.#settings.template): Promise<MoRef> {
    const datacenterId = (await this.#datacenter()).value;
    return findOne(this.vc, { name, datacenterId, root: "vm", what: "template", types: ["VirtualMachine"] });
  }

  /** Writes nothing to the server. */
  async prepare(): Promise<void> {
    this.path = `${await pathOf(this.vc, await this.#datacenter())}/vm/${this.folder}`;
    const { disks } = await this.#describe(await this.template());
    assert.equal(disks.length, 1, `HOLDFAST_LAB_TEMPLATE has ${disks.length} disks. Name a template that has one.`);

    const [built, mirror] = [join(this.directory, "built"), join(this.directory, "mirror")];
    await bundleProvider(built);
    fillMirror(mirror, npmPackage(built), manifest.version);
    this.#write("cli.tfrc", `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
    copyFileSync(join(ROOT, "tools/lab/main.tf"), join(this.directory, "main.tf"));
    await this.run("init");
  }

  /** Changes the configuration, applies it, and gives the CLI's output. */
  apply(change: Partial<Shape>, exitCode = 0): Promise<string> {
    this.#shape = { ...this.#shape, ...change };
    const { datacenter, cluster, datastore, network, template } = this.#settings;
    const lab = { folder: this.folder, datacenter, cluster, datastore, network, template };
    this.#write("terraform.tfvars.json", JSON.stringify({ lab, shape: this.#shape }));
    this.#applied = true;
    return this.run("apply -auto-approve", exitCode);
  }

  async run(command: string, exitCode = 0): Promise<string> {
    const { cli, server, user, password, caCertificate, allowUnverifiedSsl } = this.#settings;
    const proxies = Object.entries(process.env).filter(([name]) => /_proxy$/i.test(name));
    const env = {
      ...cleanEnvironment(),
      ...Object.fromEntries(proxies),
      VSPHERE_SERVER: server,
      VSPHERE_USER: user,
      VSPHERE_PASSWORD: password,
      VSPHERE_CA_CERTIFICATE: caCertificate,
      VSPHERE_ALLOW_UNVERIFIED_SSL: String(allowUnverifiedSsl),
      TF_CLI_CONFIG_FILE: join(this.directory, "cli.tfrc"),
      TF_CLI_ARGS: "-no-color",
      TF_INPUT: "0",
    };
    const child = spawn(cli, command.split(" "), { cwd: this.directory, env, stdio: ["ignore", "pipe", "pipe"] });
    const [[code], ...streams] = await Promise.all([
      once(child, "close"),
      child.stdout.toArray(),
      child.stderr.toArray(),
    ]);
    const output = Buffer.concat(streams.flat()).toString();
    assert(code === exitCode, `\`${cli} ${command}\` exited with ${code}, not ${exitCode}:\n${output}`);
    return output;
  }

  async vm(name: "clone" | "blank"): Promise<Seen> {
    return this.#describe(await this.find(name));
  }

  async find(name: "clone" | "blank"): Promise<MoRef> {
    const ref = await findByPath(this.vc, `${this.path}/${this.folder}-${name}`);
    assert(ref, `The server has no VM ${this.folder}-${name} in ${this.path}.`);
    return ref;
  }

  /** After `first`, destroys what state holds and nothing else. If that fails, the directory stays for another try. */
  async cleanUp(first: () => Promise<void>): Promise<void> {
    try {
      if (this.#applied && (await findByPath(this.vc, this.path))) {
        await first();
        await this.run("destroy -auto-approve");
        assert(!(await findByPath(this.vc, this.path)), `${this.path} is still on the server.`);
      }
      rmSync(this.directory, { recursive: true });
    } finally {
      await this.vc.close();
    }
  }

  #datacenter(): Promise<MoRef> {
    return findOne(this.vc, { types: ["Datacenter"], name: this.#settings.datacenter, what: "datacenter" });
  }

  async #describe({ value }: MoRef): Promise<Seen> {
    const vm = await this.vc.read("VirtualMachine", value, ["config", "runtime"]);
    assert(vm?.config && vm.runtime, `${value} cannot be read.`);
    const devices = (vm.config.hardware.device ?? []).toSorted((a, b) => a.key - b.key);
    return {
      moid: value,
      power: vm.runtime.powerState,
      bootTime: JSON.stringify(vm.runtime.bootTime ?? null),
      memory: vm.config.hardware.memoryMB,
      disks: devices.flatMap((it) => ("capacityInKB" in it ? Number(it.capacityInKB) / 2 ** 20 : [])),
      macs: devices.flatMap((it) => ("macAddress" in it ? String(it.macAddress) : [])),
    };
  }

  #write(name: string, text: string): void {
    writeFileSync(join(this.directory, name), text);
  }
}
