import { Server } from "@grpc/grpc-js";
import type { Log, ProviderServer } from "../engine/server.ts";
import { allCalls } from "./calls.ts";
import { listen, refusal } from "./handshake.ts";
import { Lifetime } from "./lifetime.ts";
import { describeError, logToStderr } from "./log.ts";
import { addProviderService } from "./service.ts";

/** Runs this process as a plugin of the Terraform or OpenTofu that started it. */
export async function serve(createProvider: (log: Log) => ProviderServer): Promise<void> {
  const reason = refusal(process.env);
  if (reason) fail(reason);

  const provider = createProvider(logToStderr);
  // gRPC's default limit of 4 MB is less than a large configuration or state.
  const server = new Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
  const lifetime = new Lifetime(provider, logToStderr);
  addProviderService(server, allCalls(provider, lifetime), logToStderr);
  lifetime.attach(server);

  const line = await listen(server, process.env).catch((error) =>
    fail(`Holdfast cannot listen for the CLI; check that TMPDIR is writable. ${describeError(error)}`),
  );
  process.stdout.write(`${line}\n`);
}

/** The CLI shows the user whatever stands in place of the handshake on stdout, and hides stderr. */
function fail(message: string): never {
  process.stdout.write(`${message}\n`);
  process.exit(1);
}
