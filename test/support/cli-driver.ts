// Manages one VM, given as an object of arguments, through a real CLI.
import { statSync } from "node:fs";
import { join } from "node:path";
import { readEvents, workspace } from "./terraform.ts";

export const ADDRESS = "vsphere_virtual_machine.vm";
const ACTIONS = { noop: "no-op", import: "no-op" };

export class CliDriver {
  static async open(sandbox, options) {
    return Object.assign(new CliDriver(), { tf: await workspace(sandbox, { prelude: false, ...options }) });
  }

  /** Null leaves the configuration with no VM. */
  configure(vm, { importId, ignore } = {}) {
    const lifecycle = ignore && { ignore_changes: ignore };
    const resource = vm ? { vsphere_virtual_machine: { vm: { ...vm, lifecycle } } } : undefined;
    this.tf.file("main.tf.json", JSON.stringify({ resource, import: importId && [{ to: ADDRESS, id: importId }] }));
    return this.tf;
  }

  /** The VM's stored attributes. */
  state() {
    // A CLI that is killed before its first write leaves an empty file.
    const written = statSync(join(this.tf.dir, "terraform.tfstate"), { throwIfNoEntry: false })?.size;
    return written ? this.tf.state(ADDRESS) : undefined;
  }

  editState(edit) {
    const state = this.tf.stateFile();
    state.resources[0].instances = [edit(state.resources[0].instances[0]) ?? []].flat();
    this.tf.file("terraform.tfstate", JSON.stringify(state));
  }

  /** Saves a plan, and resolves to `{ action, effects, errors, warnings }`. */
  async plan(vm, options = {}) {
    const flags = options.replace ? [`-replace=${ADDRESS}`] : [];
    const result = await this.configure(vm, options).run("plan", "-json", "-out=tfplan", ...flags);
    const event = result.stdout.split("\n").find((line) => line.includes('"type":"planned_change"'));
    const action = event ? JSON.parse(event).change.action : "noop";
    const shown = action === "update" && JSON.parse((await this.tf.run("show", "-json", "tfplan")).stdout);
    const effects = shown ? shown.resource_changes[0].change.after.planned_effects : [];
    return { ...readEvents(result), action: ACTIONS[action] ?? action, effects };
  }

  async apply() {
    return readEvents(await this.tf.run("apply", "-json", "tfplan"));
  }

  /** Starts to apply the saved plan. `kill()` is kill -9 of the CLI and of the provider that it launched. */
  async startApply() {
    const child = this.tf.start("apply", "-json", "tfplan");
    const done = child.done.then(readEvents);
    const kill = () => {
      child.signalGroup("SIGKILL");
      return done;
    };
    return { done, kill };
  }
}
