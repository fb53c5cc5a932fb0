import { type Client, Fault, isFault, type MoRef } from "../index.ts";
import { backOff } from "../net/retry.ts";
import { repeatWrite } from "../repeat.ts";
import { heedingQuestions } from "./questions.ts";

/** With back-off, about half a minute. A VM's `changeVersion` goes on moving for a while after a power-off. */
const ATTEMPTS = 9;

/** Waits for whatever is under way on a VM, such as a task whose id was lost with its reply. */
export async function awaitRunningTasks(vc: Client, vm: MoRef): Promise<void> {
  const tasks = (await vc.read("VirtualMachine", vm.value, ["recentTask"]))?.recentTask ?? [];
  const states = await Promise.all(tasks.map(({ value }) => vc.read("Task", value, ["info.state"])));
  const running = tasks.filter((_, index) => /queued|running/.test(states[index]?.["info.state"] ?? ""));
  await heedingQuestions(vc, vm, Promise.allSettled(running.map((task) => vc.awaitTask(task))));
}

/** Repeats a write to a VM, each time once what is under way on it has ended. */
export function repeatOnVm<T>(vc: Client, vm: MoRef, write: (again: boolean) => Promise<T>): Promise<T> {
  let pauses = 0;
  const pause = async (): Promise<void> => {
    await awaitRunningTasks(vc, vm);
    if (pauses > 0) await backOff(pauses);
    pauses++;
  };
  return repeatWrite(write, { attempts: ATTEMPTS, pause, when: (error) => isFault(error, "QuestionPending") });
}

/** A VM refuses with a bare InvalidState for a moment after it was made or changed, and during a guest operation. */
export function isUnready(error: unknown): boolean {
  return error instanceof Fault && error.fault._type === "InvalidState";
}
