import { spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";

const running = new Set();

export function killLeftovers() {
  for (const child of running) child.signalGroup("SIGKILL");
}

/** A new directory that is removed when the test run ends. */
export function scratchDirectory() {
  return mkdtempSync(join(inject("scratch"), "dir-"));
}

/**
 * Starts a program in a process group of its own. The child has three more members:
 * - `done` resolves to `{ code, stdout, stderr, output }`,
 * - `printed(text)` resolves once the output includes the text,
 * - `signalGroup(signal)` signals the whole group, as a terminal does on Ctrl-C.
 */
export function start(command, args, options = {}) {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], detached: true, ...options });
  const seen = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      seen[stream] += text;
      seen.output += text;
      child.emit("output");
    });
  }
  const done = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...seen }));
  }).finally(() => running.delete(child));
  running.add(child);

  const printed = (text) =>
    new Promise((resolve, reject) => {
      const check = () => seen.output.includes(text) && resolve();
      child.on("output", check);
      check();
      done.then(() => reject(new Error(`${command} ended without printing "${text}":\n${seen.output}`)), reject);
    });
  return Object.assign(child, { done, printed, signalGroup: (signal) => process.kill(-child.pid, signal) });
}
