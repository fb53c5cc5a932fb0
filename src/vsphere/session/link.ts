/** The way to one server, which SOAP and REST share: its connections, its settings and its logs. */

import { messageOf } from "../errors.ts";
import { type HttpRequest, type HttpResponse, Transport } from "../net/transport.ts";
import type { Trust } from "../net/trust.ts";
import { DebugLog } from "./debug-log.ts";
import { apiTimeoutMs, type Settings, serverOrigin } from "./settings.ts";

export class Link {
  readonly settings: Settings;
  readonly trust: Trust;
  readonly transport: Transport;
  readonly host: string;
  readonly #debug: DebugLog | undefined;

  constructor(settings: Settings) {
    this.settings = settings;
    this.trust = { caCertificate: settings.caCertificate, unverified: settings.allowUnverifiedSsl };
    this.transport = new Transport(serverOrigin(settings.server), this.trust, apiTimeoutMs(settings));
    this.host = this.transport.url.host;
    this.#debug = settings.debug ? new DebugLog(settings) : undefined;
  }

  async send(
    operation: string,
    format: "xml" | "json",
    path: string,
    request: HttpRequest & { body?: string | undefined },
  ): Promise<HttpResponse<string>> {
    const recordReply = this.#debug?.record(operation, format, request.body ?? "");
    const start = performance.now();
    const reply = await this.transport.text(path, request);
    this.settings.log?.("debug", `${operation}: HTTP ${reply.status} in ${Math.round(performance.now() - start)} ms`);
    recordReply?.(reply.body);
    return reply;
  }

  readonly noteRetry = (error: unknown): void => {
    this.settings.log?.("warn", `${messageOf(error)} Trying again.`);
  };
}
