/** Tunnels through a SOCKS5 proxy. undici's own agent for that would skip our check of the far certificate. */
import type { Socket } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { messageOf } from "../errors.ts";
import { bareHost } from "./proxy.ts";

const DEFAULT_PORT = 1080;

export function isSocks(proxy: URL): boolean {
  return proxy.protocol.startsWith("socks");
}

/** As in Go, the proxy resolves the server's name under both `socks5` and `socks5h`. */
export async function socksTunnel(proxy: URL, server: URL, timeoutMs: number): Promise<Socket> {
  const { SocksClient } = await import("socks");
  try {
    const { socket } = await SocksClient.createConnection({
      command: "connect",
      proxy: {
        type: 5,
        host: bareHost(proxy),
        port: Number(proxy.port || DEFAULT_PORT),
        userId: percentDecode(proxy.username),
        password: percentDecode(proxy.password),
      },
      destination: { host: bareHost(server), port: Number(server.port || (server.protocol === "https:" ? 443 : 80)) },
      timeout: timeoutMs,
    });
    return socket.setNoDelay().setKeepAlive(true, 60_000);
  } catch (error) {
    // The library's errors carry its options, and with them the proxy's password.
    throw new Error(messageOf(error));
  }
}
