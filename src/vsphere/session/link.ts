/** The way to one server, which SOAP and REST share: its connections, its settings and its logs. */

import { messageOf } from "../errors.ts";
import { Lane, untilAdmitted } from "../net/throttle.ts";
import { type HttpRequest, type HttpResponse, Transport } from "../net/transport.ts";
import type { Trust } from "../net/trust.ts";
import { DebugLog } from "./debug-log.ts";
import type { Format } from "./redaction.ts";
import { Secrets } from "./secrets.ts";
import { apiTimeoutMs, type Settings, serverOrigin } from "./settings.ts";

type TextRequest = HttpRequest & { body?: string | undefined };

export class Link {
  readonly settings: Settings;
  readonly trust: Trust;
  readonly transport: Transport;
  readonly host: string;
  readonly #debug: DebugLog | undefined;
  /** SOAP and REST have one each, so that a lookup among thousands of tags holds up no task or lease. */
  readonly #lanes = { xml: new Lane(), json: new Lane() };

  constructor(settings: Settings, secrets = new Secrets()) {
    this.settings = settings;
    this.trust = { caCertificate: settings.caCertificate, unverified: settings.allowUnverifiedSsl };
    this.transport = new Transport(serverOrigin(settings.server), this.trust, apiTimeoutMs(settings));
    this.host = this.transport.url.host;
    this.#debug = settings.debug ? new DebugLog(settings, secrets) : undefined;
  }

  send(operation: string, format: Format, path: string, request: TextRequest): Promise<HttpResponse<string>> {
    // A request keeps its place while it backs off, so that a server which asks for fewer gets fewer.
    const send = (): Promise<HttpResponse<string>> =>
      this.untilAdmitted(() => this.#sendOnce(operation, format, path, request), request.signal);
    // One with a time limit of its own waits on purpose, as the long poll and a deployment do. It takes no place.
    return request.timeoutMs === undefined ? this.#lanes[format].run(send, request.signal) : send();
  }

  untilAdmitted<Reply extends HttpResponse<string> | HttpResponse>(
    send: () => Promise<Reply>,
    signal: AbortSignal | undefined,
  ): Promise<Reply> {
    const withinMs = apiTimeoutMs(this.settings);
    return untilAdmitted(send, { host: this.host, withinMs, signal, onRetry: this.noteRetry });
  }

  async close(): Promise<void> {
    this.#debug?.revise();
    await this.transport.destroy();
  }

  async #sendOnce(
    operation: string,
    format: Format,
    path: string,
    request: TextRequest,
  ): Promise<HttpResponse<string>> {
    const recordReply = this.#debug?.record(operation, format, request);
    const start = performance.now();
    const reply = await this.transport.text(path, request);
    this.settings.log?.("debug", `${operation}: HTTP ${reply.status} in ${Math.round(performance.now() - start)} ms`);
    recordReply?.(reply);
    return reply;
  }

  readonly noteRetry = (error: unknown): void => {
    this.settings.log?.("warn", `${messageOf(error)} Trying again.`);
  };
}
