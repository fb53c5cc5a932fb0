/** What a user can send us. It is built from the suite's own words and the API's, so no name or secret can reach it. */
import { writeFileSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import { messageOf } from "../../src/vsphere/errors.ts";
import { isSubtype } from "../../src/vsphere/wire/table.ts";

interface Clues {
  /** The API's fault types that the message names. */
  faults?: string[];
  /** The suite's lines that led to it. */
  at?: string[];
}

interface Entry extends Clues {
  title: string;
  outcome: string;
}

export interface Site {
  release: string;
  build: string;
  datastoreType: string;
}

export function cluesOf(error: unknown): Clues {
  if (error === undefined) return {};
  const message = messageOf(error);
  const frames = error instanceof Error ? (error.stack ?? "").replace(message, "") : "";
  const faults = (message.match(/(?<=failed with )[A-Z]\w+/g) ?? []).filter((word) => isSubtype(word, "MethodFault"));
  return {
    faults: [...new Set(faults)],
    at: frames.match(/(?<=tools[\\/]lab[\\/](questions[\\/])?)[a-z]+\.ts:\d+/g) ?? [],
  };
}

export class Report {
  site: Site | undefined;
  readonly #entries: Entry[] = [];

  /** Also prints it, and there with the whole message. */
  add(outcome: string, title: string, error?: unknown): void {
    console.log(`${outcome.padEnd(9)} ${title}${error === undefined ? "" : `\n${messageOf(error)}`}`);
    this.#entries.push({ title, outcome, ...cluesOf(error) });
  }

  write(file: string): void {
    const report = { holdfast: manifest.version, platform: process.platform, ...this.site, results: this.#entries };
    writeFileSync(file, `${JSON.stringify(report, null, 2)}\n`);
  }
}
