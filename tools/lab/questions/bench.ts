/** Where the questions are asked: one scratch VM at a time, in the lab's folder. Only that VM is ever changed. */
import assert from "node:assert/strict";
import type * as vim from "../../../src/vsphere/generated/vim.ts";
import { type Client, type MoRef, sameRef } from "../../../src/vsphere/index.ts";
import { findByPath } from "../../../src/vsphere/inventory.ts";
import { type LiveVm, rereadLiveVm } from "../../../src/vsphere/vm/live-vm.ts";
import type { Lab } from "../lab.ts";

export class ScratchVm {
  readonly ref: MoRef;
  readonly #vc: Client;
  readonly #vim: Client["unguarded"]["vim"];

  constructor(vc: Client, ref: MoRef) {
    this.ref = ref;
    this.#vc = vc;
    this.#vim = vc.unguarded.vim;
  }

  read(): Promise<LiveVm> {
    return rereadLiveVm(this.#vc, this.ref);
  }

  reconfigure(spec: vim.VirtualMachineConfigSpec): Promise<unknown> {
    return this.#vim.task("ReconfigVM_Task", this.ref, { spec });
  }

  customize(spec: vim.CustomizationSpec): Promise<unknown> {
    return this.#vim.task("CustomizeVM_Task", this.ref, { spec });
  }

  markAsTemplate(): Promise<unknown> {
    return this.#vim.call("MarkAsTemplate", this.ref);
  }

  /** Gives whether the start had to be freed from a question, which gets its default answer. */
  async start(): Promise<boolean> {
    const started = new AbortController();
    const starting = this.#vim.task("PowerOnVM_Task", this.ref, {}).finally(() => started.abort());
    const { signal } = started;
    const asking = this.#vc.watch("VirtualMachine", this.ref.value, ["runtime"], (vm) => vm.runtime?.question, {
      signal,
    });
    const answering = asking.then(
      async (question) => {
        if (!question) return false;
        const answerChoice = question.choice.choiceInfo[question.choice.defaultIndex ?? 0]?.key ?? "0";
        await this.#vim.call("AnswerVM", this.ref, { questionId: question.id, answerChoice });
        return true;
      },
      () => false,
    );
    return (await Promise.all([answering, starting]))[0];
  }

  stop(): Promise<unknown> {
    return this.#vim.task("PowerOffVM_Task", this.ref, {});
  }

  async destroy(): Promise<void> {
    if ((await this.read()).power !== "off") await this.stop();
    await this.#vim.task("Destroy_Task", this.ref, {});
  }
}

export class Bench {
  readonly lab: Lab;
  readonly vc: Client;
  readonly signal: AbortSignal;

  constructor(lab: Lab, signal: AbortSignal) {
    this.lab = lab;
    this.vc = lab.vc;
    this.signal = signal;
  }

  get #name(): string {
    return `${this.lab.folder}-scratch`;
  }

  /** The scenarios' blank VM, whose folder, pool, datastore and network every scratch VM gets. */
  async model(): Promise<{ vm: LiveVm; folder: MoRef; pool: MoRef }> {
    const ref = await this.lab.find("blank");
    const [vm, place] = await Promise.all([
      rereadLiveVm(this.vc, ref),
      this.vc.read("VirtualMachine", ref.value, ["parent", "resourcePool"]),
    ]);
    const folder = await findByPath(this.vc, this.lab.path);
    assert(folder && place?.parent && sameRef(folder, place.parent) && place.resourcePool, "The blank VM has moved.");
    return { vm, folder, pool: place.resourcePool };
  }

  /** A VM with a SCSI controller, whose key is -1, and these devices. */
  async blank(...deviceChange: vim.VirtualDeviceConfigSpec[]): Promise<ScratchVm> {
    const { vm, folder, pool } = await this.model();
    const controller = { _type: "ParaVirtualSCSIController", key: -1, busNumber: 0, sharedBus: "noSharing" } as const;
    const config: vim.VirtualMachineConfigSpec = {
      name: this.#name,
      guestId: vm.config.guestId,
      memoryMB: 256,
      files: { vmPathName: `[${vm.home.name}]` },
      deviceChange: [{ operation: "add", device: controller }, ...deviceChange],
    };
    await this.clear();
    return new ScratchVm(this.vc, await this.vc.task("CreateVM_Task", folder, { config, pool }));
  }

  async clone(
    source: MoRef,
    config?: vim.VirtualMachineConfigSpec,
    profile?: vim.VirtualMachineDefinedProfileSpec[],
  ): Promise<ScratchVm> {
    const { vm, folder, pool } = await this.model();
    const spec = { location: { pool, datastore: vm.home.ref, profile }, config, template: false, powerOn: false };
    await this.clear();
    return new ScratchVm(
      this.vc,
      await this.vc.task("CloneVM_Task", source, { folder, name: this.#name, spec }, { signal: this.signal }),
    );
  }

  /** It goes by name, so that a VM whose creation seemed to fail is found too. */
  async clear(): Promise<void> {
    const left = await findByPath(this.vc, `${this.lab.path}/${this.#name}`);
    if (left) await new ScratchVm(this.vc, left).destroy();
  }
}
