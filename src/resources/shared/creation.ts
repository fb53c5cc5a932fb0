import type { Call } from "../../schema/definition.ts";
import { messageOf, NoAnswerError, OutcomeUnknownError, UnreachableError } from "../../vsphere/errors.ts";
import { poll } from "../../vsphere/repeat.ts";

/** The server may still be at work on a request whose reply was lost. */
const AFTER_A_LOST_REPLY = { withinMs: 7500 };

interface Creation {
  /** The id of the object that has the wanted name, if there is one. */
  find(): Promise<string | undefined>;
  /** Makes the object, and gives its id. */
  create(): Promise<string>;
  /** The import id of the object that `find` found. */
  importId(id: string): string | Promise<string>;
  /** How to make one that is different, if not by another name. */
  remedy?: string;
}

export function alreadyExists(importId: string, remedy = "Choose another name"): Error {
  const id = JSON.stringify(importId);
  return new Error(`It already exists. ${remedy}, or manage it with an import block that has id = ${id}`);
}

/** Creates an object whose name is unique. Looking first is what proves, if the reply is lost, that a namesake is ours. */
export async function createOnce({ find, create, importId, remedy }: Creation): Promise<string> {
  const existing = await find();
  if (existing !== undefined) throw alreadyExists(await importId(existing), remedy);
  try {
    return await create();
  } catch (error) {
    if (!(error instanceof OutcomeUnknownError)) throw error;
    const made = await poll<string | undefined>(() => find().catch(() => undefined), AFTER_A_LOST_REPLY);
    if (made === undefined) throw error;
    return made;
  }
}

function isLostConnection(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const kinds = [OutcomeUnknownError, NoAnswerError, UnreachableError];
  return kinds.some((kind) => error instanceof kind) || isLostConnection(error.cause);
}

/**
 * Records a new object and runs the steps that configure it, which must bear repeating. An interrupt or a lost
 * connection only warns: an error would taint the object, and the next apply would replace what it can finish.
 */
export async function finishCreation(
  id: string,
  { checkpoint, report, signal }: Call & { checkpoint(values: { id: string }): void },
  steps: () => Promise<unknown>,
): Promise<string> {
  const warn = (error: unknown): void => {
    const cause = signal.aborted ? "The apply was interrupted." : messageOf(error);
    report.warn(`${id} was made, but is not fully configured`, `${cause}\n\nThe next apply finishes it.`);
  };
  checkpoint({ id });
  try {
    await steps();
  } catch (error) {
    if (signal.aborted) warn(error);
    else if (isLostConnection(error)) await steps().catch(warn);
    else throw error;
  }
  return id;
}
