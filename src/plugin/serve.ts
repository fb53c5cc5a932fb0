import { Server } from "@grpc/grpc-js";
import type { Log } from "../engine/server.ts";
import { listen, refusal } from "./handshake.ts";
import { Lifetime } from "./lifetime.ts";
import { describeError, logToStderr } from "./log.ts";
import { type Answers, addProviderService, type Call } from "./service.ts";

/** Runs this process as a plugin of the Terraform or OpenTofu that started it. */
export async function serve(calls: Call[], load: (log: Log) => Answers): Promise<void> {
  const reason = refusal(process.env);
  if (reason) fail(reason);

  const provider = onDemand(() => load(logToStderr));
  // gRPC's default limit of 4 MB is less than a large configuration or state.
  const server = new Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
  const lifetime = new Lifetime(provider, logToStderr);
  addProviderService(server, calls, provider, lifetime);
  lifetime.attach(server);

  const advice = process.platform === "win32" ? "" : "; check that TMPDIR is writable";
  const line = await listen(server, process.env).catch((error) =>
    fail(`Holdfast cannot listen for the CLI${advice}. ${describeError(error)}`),
  );
  process.stdout.write(`${line}\n`);
}

function onDemand(load: () => Answers): Answers {
  let loaded: Answers | undefined;
  return {
    answer(...call) {
      loaded ??= load();
      return loaded.answer(...call);
    },
    stop: () => loaded?.stop(),
    close: async () => loaded?.close(),
  };
}

/** The CLI shows the user whatever stands in place of the handshake on stdout, and hides stderr. */
function fail(message: string): never {
  process.stdout.write(`${message}\n`);
  process.exit(1);
}
