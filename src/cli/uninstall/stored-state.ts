import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { decodeText } from "../../ovf/index.ts";
import { LOCK_FILE } from "../install/lock-file.ts";

/** The parts of a state file that we read. */
export interface StoredState {
  resources: {
    module?: string;
    mode: string;
    type: string;
    name: string;
    instances: { index_key?: string | number; attributes?: Record<string, unknown> }[];
  }[];
}

type Resource = StoredState["resources"][number];

export function addressOf({ module, type, name }: Resource, { index_key: key }: Resource["instances"][number]): string {
  return `${module ? `${module}.` : ""}${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`;
}

/** Reads a state file or, given none, this directory's state from whichever backend holds it. */
export function readState(file: string | undefined): StoredState {
  const bytes = file === undefined ? pullState() : readFileSync(file);
  // Windows PowerShell saves `terraform state pull > file` as UTF-16.
  const text = decodeText(bytes);
  if (text === undefined) throw new Error(`${file ?? "The state"} is neither UTF-8 nor UTF-16 text. Save it as UTF-8.`);
  if (file === undefined && text.trim() === "") return { resources: [] };
  try {
    const state = JSON.parse(text);
    if (Array.isArray(state.resources)) return state;
  } catch {
    // The parser's message would quote the state, which holds secrets.
  }
  throw new Error(`${file ?? "What the CLI returned"} is not a state as \`terraform state pull\` prints it.`);
}

function pullState(): Buffer {
  const usesTofu = existsSync(LOCK_FILE) && readFileSync(LOCK_FILE, "utf8").includes("registry.opentofu.org");
  const failures = [];
  for (const cli of usesTofu ? ["tofu", "terraform"] : ["terraform", "tofu"]) {
    const { status, stdout, stderr } = spawnSync(cli, ["state", "pull", "-no-color"], { maxBuffer: Infinity });
    if (status === 0) return stdout;
    if (status !== null) failures.push(`\`${cli} state pull\` failed:\n${stderr.toString().trim()}`);
  }
  throw new Error(failures[0] ?? "Neither terraform nor tofu is on the PATH.");
}
