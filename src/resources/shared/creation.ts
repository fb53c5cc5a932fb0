import { setTimeout as sleep } from "node:timers/promises";
import { OutcomeUnknownError } from "../../vsphere/index.ts";

/** The server may still be at work on a request whose reply was lost. */
const PAUSES_MS = [0, 500, 2000, 5000];

interface Creation {
  /** The id of the object that has the wanted name, if there is one. */
  find(): Promise<string | undefined>;
  /** Makes the object, and gives its id. */
  create(): Promise<string>;
  /** The import id of the object that `find` found. */
  importId(id: string): string | Promise<string>;
}

/** Creates an object whose name is unique. Looking first is what proves, if the reply is lost, that a namesake is ours. */
export async function createOnce({ find, create, importId }: Creation): Promise<string> {
  const existing = await find();
  if (existing !== undefined) {
    const id = JSON.stringify(await importId(existing));
    throw new Error(`It already exists. Choose another name, or manage it with an import block that has id = ${id}`);
  }
  try {
    return await create();
  } catch (error) {
    if (!(error instanceof OutcomeUnknownError)) throw error;
    for (const pause of PAUSES_MS) {
      await sleep(pause);
      const made = await find().catch(() => undefined);
      if (made !== undefined) return made;
    }
    throw error;
  }
}
