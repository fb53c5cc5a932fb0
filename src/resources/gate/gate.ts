/** The one way to a call that stops, moves, detaches or deletes. It lets through only what the plan named. */
import type { SoapService } from "../../vsphere/client.ts";
import type * as pbm from "../../vsphere/generated/pbm.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import type * as vsan from "../../vsphere/generated/vsan.ts";
import { type Client, isA, type MoRef } from "../../vsphere/index.ts";
import { type Rest, restVerbs } from "../../vsphere/rest.ts";
import { type Harm, identityOfDevice, restStrikes, type Strike, soapStrikes } from "../../vsphere/strikes.ts";

/** What a plan allows. The targets are as `src/vsphere/strikes.ts` reads them from a call. */
export interface Effect {
  harm: Harm;
  target: string | null | undefined;
}

export function each(harm: Harm, targets: readonly Effect["target"][] | null | undefined): Effect[] {
  return (targets ?? []).map((target) => ({ harm, target }));
}

/** The server is no longer as the plan found it. */
export class ChangedSincePlanError extends Error {
  override readonly name = "ChangedSincePlanError";

  constructor(change: string) {
    super(`${change}. The apply stops here, so that nothing is lost. Plan again.`);
  }
}

export class Gate {
  readonly call: SoapService<vim.Methods>["call"];
  readonly task: SoapService<vim.Methods>["task"];
  readonly pbm: SoapService<pbm.Methods>;
  readonly vsan: SoapService<vsan.Methods>;
  readonly rest: Rest;
  readonly #vc: Client;
  readonly #plan: () => Promise<Effect[]>;
  readonly #made = new Set<string>();
  #effects: Promise<Effect[]> | undefined;

  /** `plan` is asked once, before the first strike. It throws if the object is no longer the one that was planned for. */
  constructor(vc: Client, plan: () => Promise<Effect[]>) {
    this.#vc = vc;
    this.#plan = plan;
    const { unguarded } = vc;
    ({ call: this.call, task: this.task } = this.#guard(unguarded.vim));
    this.pbm = this.#guard(unguarded.pbm);
    this.vsan = this.#guard(unguarded.vsan);
    this.rest = restVerbs(async (request) => {
      await this.admit(restStrikes(request.method, request.path, request.body));
      return unguarded.rest(request);
    });
  }

  /** What this very write has made, it may take away again: a scratch file, a session, a VM that never ran. */
  made(...targets: string[]): void {
    for (const target of targets) this.#made.add(target);
  }

  /** Throws unless the plan named every one of these. */
  async admit(strikes: readonly Strike[]): Promise<void> {
    for (const { harm, target } of strikes) {
      if (this.#made.has(target)) continue;
      this.#effects ??= this.#plan();
      const effects = await this.#effects;
      if (effects.some((it) => it.harm === harm && it.target?.normalize() === target.normalize())) continue;
      const named = effects.filter((it) => it.harm === harm && it.target).map((it) => it.target);
      const planned = named.length > 0 ? `the plan named only ${named.join(", ")}` : "the plan did not name that";
      throw new ChangedSincePlanError(`This would ${harm} ${target}, and ${planned}`);
    }
  }

  #guard<Methods>(service: SoapService<Methods>): SoapService<Methods> {
    type Send = (method: string, target: MoRef, args?: Record<string, unknown>, options?: object) => Promise<unknown>;
    const guarded =
      (send: Send): Send =>
      async (method, target, args, options) => {
        await this.admit(soapStrikes(method, target, args));
        if (method === "Destroy_Task" && target.type === "VirtualMachine") await this.admit(await this.#disks(target));
        return send(method, target, args, options);
      };
    return { call: guarded(service.call as Send), task: guarded(service.task as Send) } as SoapService<Methods>;
  }

  /** A VM takes with it every disk that it holds at that moment. */
  async #disks(vm: MoRef): Promise<Strike[]> {
    const found = await this.#vc.read("VirtualMachine", vm.value, ["config.hardware.device"]);
    return (found?.["config.hardware.device"] ?? [])
      .filter((device) => isA(device, "VirtualDisk"))
      .map((disk) => ({ harm: "delete", target: identityOfDevice(disk) }));
  }
}
