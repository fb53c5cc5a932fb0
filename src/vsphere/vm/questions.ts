/** A host that is in doubt asks a question, and the VM's task stands still until someone answers. */
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import type * as vim from "../generated/vim.ts";
import { type Client, isFault, type MoRef } from "../index.ts";
import { repeatWrite } from "../repeat.ts";

/** Most tasks end sooner, and so cost no request here. */
const PATIENCE_MS = 2000;

const SERIAL_FILE_EXISTS = "msg.serial.file.open";

/** The advanced setting that answers this question beforehand, whoever starts the VM. */
export const APPEND_TO_SERIAL_FILE = { key: `answer.${SERIAL_FILE_EXISTS}`, value: "Append" };

/** The questions that have an answer which loses nothing, and the label of that choice. */
const SAFE_ANSWERS: Record<string, RegExp> = {
  [SERIAL_FILE_EXISTS]: /append$/i,
  "msg.cdromdisconnect.locked": /yes$/i,
};

class QuestionError extends Error {
  override readonly name = "QuestionError";

  constructor({ text, choice, message }: vim.VirtualMachineQuestionInfo, obstacle = "") {
    const choices = choice.choiceInfo.map(({ summary }) => summary).join(", ");
    const id = message?.at(-1)?.id;
    const preset = id ? ` To answer it beforehand, set "answer.${id}" in extra_config.` : "";
    super(
      `The VM waits for the answer to a question: ${JSON.stringify(text.trim())} (${choices}).${obstacle} Answer it in the vSphere Client, and apply again.${preset}`,
    );
  }
}

/** Awaits a VM's task, and answers what is safe to answer. Any other question ends the wait, and leaves the task pending. */
export async function heedingQuestions<T>(vc: Client, vm: MoRef, task: Promise<T>): Promise<T> {
  const done = new AbortController();
  const heeding = answerQuestions(vc, vm, done.signal).catch((error: unknown) => {
    // A watch that fails says nothing about the task.
    if (error instanceof QuestionError) throw error;
    return task;
  });
  try {
    return await Promise.race([task, heeding]);
  } finally {
    done.abort();
  }
}

async function answerQuestions(vc: Client, vm: MoRef, signal: AbortSignal): Promise<never> {
  await sleep(PATIENCE_MS, undefined, { signal });
  let last: vim.VirtualMachineQuestionInfo | undefined;
  for (;;) {
    last = await vc.watch(
      "VirtualMachine",
      vm.value,
      ["runtime.question"],
      ({ "runtime.question": asked }) => (asked?.id === last?.id ? undefined : asked),
      { signal },
    );
    if (last) await answer(vc, vm, last);
  }
}

async function answer(vc: Client, vm: MoRef, question: vim.VirtualMachineQuestionInfo): Promise<void> {
  const safe = question.choice.choiceInfo.find(({ label }) =>
    question.message?.some(({ id }) => SAFE_ANSWERS[id]?.test(label)),
  );
  if (!safe) throw new QuestionError(question);
  try {
    await repeatWrite(() => vc.call("AnswerVM", vm, { questionId: question.id, answerChoice: safe.key }));
  } catch (error) {
    const isAnswered = isFault(error, "InvalidArgument") || isFault(error, "ConcurrentAccess");
    if (!isAnswered) throw new QuestionError(question, ` ${messageOf(error)}`);
  }
}
