import type { Client, MoRef } from "../index.ts";
import { repeatWrite } from "../repeat.ts";

/** Waits for whatever is under way on a VM, such as a task whose id was lost with its reply. */
export async function awaitRunningTasks(vc: Client, vm: MoRef): Promise<void> {
  const tasks = (await vc.read("VirtualMachine", vm.value, ["recentTask"]))?.recentTask ?? [];
  const states = await Promise.all(tasks.map(({ value }) => vc.read("Task", value, ["info.state"])));
  const running = tasks.filter((_, index) => /queued|running/.test(states[index]?.["info.state"] ?? ""));
  await Promise.allSettled(running.map((task) => vc.awaitTask(task)));
}

/** Repeats a write to a VM, each time once what is under way on it has ended. */
export function repeatOnVm<T>(vc: Client, vm: MoRef, write: (again: boolean) => Promise<T>): Promise<T> {
  return repeatWrite(write, { pause: () => awaitRunningTasks(vc, vm) });
}
