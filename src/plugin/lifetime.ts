import { setTimeout as delay } from "node:timers/promises";
import type { MethodDefinition, Server, ServerWritableStream, sendUnaryData } from "@grpc/grpc-js";
import type { Log } from "../engine/server.ts";
import { describeError } from "./log.ts";
import type { Answers } from "./service.ts";

/** The CLI gives up on a handshake after a minute, so one that has not connected by then never will. */
const CONNECT_TIMEOUT_MS = 90_000;
const LOGOUT_TIMEOUT_MS = 3_000;
/** The CLI hangs up as soon as it has the reply to Shutdown, and kills us two seconds later. */
const HANG_UP_TIMEOUT_MS = 500;

/** Keeps the process alive exactly as long as the CLI that started it needs it. */
export class Lifetime {
  readonly #provider: Answers;
  readonly #log: Log;
  #changesUnderWay = 0;
  #closed: Promise<void> | undefined;

  constructor(provider: Answers, log: Log) {
    this.#provider = provider;
    this.#log = log;
  }

  attach(server: Server): void {
    // Ctrl-C reaches the whole process group. Dying of it would lose the object being created, so wait for the
    // CLI's StopProvider. A cancelled CI job sends SIGTERM, perhaps to us alone.
    process.on("SIGINT", () => {});
    process.on("SIGTERM", () => this.#provider.stop());
    if (process.platform === "win32") {
      // The CLI takes Ctrl-Break as it does Ctrl-C. A console that closes sends SIGHUP, and kills seconds later.
      process.on("SIGBREAK", () => {});
      process.on("SIGHUP", () => this.#provider.stop());
    }
    // One stray error must not take every resource's result with it.
    const logStray = (error: unknown): void => this.#log("error", `Uncaught: ${describeError(error)}`);
    process.on("uncaughtException", logStray).on("unhandledRejection", logStray);
    // Once the CLI is gone its pipes are broken, and logging that would fail in turn, for ever.
    process.stderr.on("error", () => {});

    const neverConnected = setTimeout(() => process.exit(1), CONNECT_TIMEOUT_MS);
    server.addService(
      {
        shutdown: emptyMethod("/plugin.GRPCController/Shutdown", false),
        streamStdio: emptyMethod("/plugin.GRPCStdio/StreamStdio", true),
      },
      {
        shutdown: async (_call: unknown, reply: sendUnaryData<object>): Promise<void> => {
          await this.#close();
          reply(null, {});
          setTimeout(() => process.exit(0), HANG_UP_TIMEOUT_MS);
        },
        // The CLI holds this stream open for as long as it lives.
        streamStdio: (call: ServerWritableStream<object, object>): void => {
          clearTimeout(neverConnected);
          call.on("cancelled", () => this.#exit());
        },
      },
    );
  }

  /** Runs a call that changes the server. */
  async changing<T>(change: () => Promise<T>): Promise<T> {
    this.#changesUnderWay++;
    try {
      return await change();
    } finally {
      this.#changesUnderWay--;
    }
  }

  async #exit(): Promise<void> {
    // If the CLI died in mid-change, nobody will record the result. Winding the change up would clear the mark
    // by which the next run recognises an unfinished VM, so stop dead and let the session expire.
    if (this.#changesUnderWay > 0) process.exit(1);
    await this.#close();
    process.exit(0);
  }

  #close(): Promise<void> {
    this.#closed ??= Promise.race([this.#provider.close(), delay(LOGOUT_TIMEOUT_MS)]).catch((error) =>
      this.#log("warn", `Could not log out: ${describeError(error)}`),
    );
    return this.#closed;
  }
}

/** A call whose messages hold nothing that we read or write. */
function emptyMethod(path: string, responseStream: boolean): MethodDefinition<object, object> {
  const serialize = (): Buffer => Buffer.alloc(0);
  const deserialize = (): object => ({});
  return {
    path,
    requestStream: false,
    responseStream,
    requestSerialize: serialize,
    requestDeserialize: deserialize,
    responseSerialize: serialize,
    responseDeserialize: deserialize,
  };
}
