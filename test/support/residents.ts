import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { inject } from "vitest";
import { ADDRESSES } from "../../src/cli/install/addresses.ts";
import { scratchDirectory } from "./processes.ts";

/** A resident serves one test file after another, and ends with the worker that started it. */
const idle = [];

async function startResident() {
  const socket = join(scratchDirectory(), "s");
  const child = fork(inject("resident"), [socket], { execArgv: ["--max-semi-space-size=64"] });
  await once(child, "message");
  const address = { Protocol: "grpc", ProtocolVersion: 6, Pid: child.pid, Test: true };
  const providers = ADDRESSES.map((name) => [name, { ...address, Addr: { Network: "unix", String: socket } }]);
  return { child, reattach: JSON.stringify(Object.fromEntries(providers)) };
}

/** Lends a running provider to one CLI command, which `run` starts with the variables that it is given. */
export async function withResident(cwd, env, run) {
  const resident = idle.pop() ?? (await startResident());
  const tell = (command) => resident.child.send(command) && once(resident.child, "message");
  await tell({ cwd, env });
  const result = await run({ TF_REATTACH_PROVIDERS: resident.reattach });
  await tell({});
  idle.push(resident);
  return result;
}
