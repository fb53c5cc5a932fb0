import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { Server } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { createIdentity } from "./certificate.ts";
import { listen } from "./handshake.ts";

/** A directory too deep for a socket leads to TCP, as Windows always does. */
function listenOn(first, last) {
  const server = new Server();
  onTestFinished(() => server.forceShutdown());
  return listen(server, {
    PLUGIN_CLIENT_CERT: new X509Certificate(createIdentity().certificate).toString(),
    PLUGIN_UNIX_SOCKET_DIR: "d".repeat(120),
    PLUGIN_MIN_PORT: String(first),
    PLUGIN_MAX_PORT: String(last),
  });
}

test("over TCP it takes a free port of loopback within the CLI's range, or says that there is none", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  const { port } = other.address();
  await expect(listenOn(port, port)).rejects.toThrow(`No port of 127.0.0.1 is free from PLUGIN_MIN_PORT (${port})`);
  await once(other.close(), "close");
  expect(await listenOn(port, port)).toContain(`|tcp|127.0.0.1:${port}|grpc|`);
  const next = Number(/:(\d+)\|/.exec(await listenOn(port - 20, port))[1]);
  expect(next < port && next >= port - 20).toBe(true);
  await expect(listenOn(port, "many")).rejects.toThrow("is not a range of ports");
});
