import { type Client, isFault, type MoRef, OutcomeUnknownError } from "../../vsphere/index.ts";

const ATTEMPTS = 4;

/** Waits for whatever is under way on a VM, such as a task whose id was lost with its reply. */
export async function awaitRunningTasks(vc: Client, vm: MoRef): Promise<void> {
  const tasks = (await vc.read("VirtualMachine", vm.value, ["recentTask"]))?.recentTask ?? [];
  const states = await Promise.all(tasks.map(({ value }) => vc.read("Task", value, ["info.state"])));
  const running = tasks.filter((_, index) => /queued|running/.test(states[index]?.["info.state"] ?? ""));
  await Promise.allSettled(running.map((task) => vc.awaitTask(task)));
}

/**
 * Runs a write again when its reply was lost or it met a concurrent edit. `write` must then look at the VM afresh
 * and do only what is left.
 */
export async function untilSettled<T>(vc: Client, vm: MoRef, write: (again: boolean) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await write(attempt > 1);
    } catch (error) {
      const unsettled = error instanceof OutcomeUnknownError || isFault(error, "ConcurrentAccess");
      if (!unsettled || attempt === ATTEMPTS) throw error;
      await awaitRunningTasks(vc, vm);
    }
  }
}
