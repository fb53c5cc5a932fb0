/** HTTP to one origin, over reused connections. It tells "never sent" apart from "never answered". */
import type { Readable } from "node:stream";
import type { TLSSocket } from "node:tls";
import { setFlagsFromString } from "node:v8";
import { gunzipSync } from "node:zlib";
import type { buildConnector, Dispatcher, Pool } from "undici";
import { CertificateError, messageOf, NoAnswerError, UnreachableError } from "../errors.ts";
import { proxyFor, unreachable } from "./proxy.ts";
import { isSocks, socksTunnel } from "./socks.ts";
import { distrust, secureContextFor, type Trust } from "./trust.ts";

const CONNECT_TIMEOUT_MS = 10_000;
const IDLE_CONNECTION_MS = 10_000;

export interface HttpRequest {
  method?: "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | Uint8Array | Readable | undefined;
  signal?: AbortSignal | undefined;
  /** How long the server may stay silent; 0 for no limit. */
  timeoutMs?: number | undefined;
}

export interface HttpResponse<Body = Readable> {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Body;
}

export class Transport {
  readonly url: URL;
  readonly #trust: Trust;
  readonly #timeoutMs: number;
  #dispatcher: Promise<Dispatcher> | undefined;

  constructor(origin: string, trust: Trust, timeoutMs: number) {
    this.url = new URL(origin);
    this.#trust = trust;
    this.#timeoutMs = timeoutMs;
  }

  /** The caller must read or destroy the reply's body. */
  async stream(path: string, request: HttpRequest = {}): Promise<HttpResponse> {
    this.#dispatcher ??= openDispatcher(this.url, this.#trust);
    const dispatcher = await this.#dispatcher;
    const { method = "GET", body, signal, timeoutMs = this.#timeoutMs } = request;
    const headers = { "user-agent": "holdfast", ...request.headers };
    try {
      const limits = { headersTimeout: timeoutMs, bodyTimeout: timeoutMs };
      const reply = await dispatcher.request({
        origin: this.url.origin,
        path,
        method,
        headers,
        body,
        signal,
        ...limits,
      });
      // Readers still get the error; this stops a body that nobody reads from ending the process.
      reply.body.on("error", () => undefined);
      return { status: reply.statusCode, headers: reply.headers, body: reply.body };
    } catch (error) {
      throw this.#classify(error, request);
    }
  }

  async text(path: string, request: HttpRequest = {}): Promise<HttpResponse<string>> {
    const reply = await this.stream(path, { ...request, headers: { "accept-encoding": "gzip", ...request.headers } });
    try {
      const bytes = Buffer.concat(await reply.body.toArray());
      const isZipped = reply.headers["content-encoding"] === "gzip" && bytes.length > 0;
      return { ...reply, body: (isZipped ? gunzipSync(bytes) : bytes).toString() };
    } catch (error) {
      throw this.#classify(error, request);
    }
  }

  /** Closes the connections once their replies have been read. */
  async close(): Promise<void> {
    await this.#dispatcher?.then((dispatcher) => dispatcher.close()).catch(() => undefined);
  }

  async destroy(): Promise<void> {
    await this.#dispatcher?.then((dispatcher) => dispatcher.destroy()).catch(() => undefined);
  }

  #classify(cause: unknown, { signal }: HttpRequest): unknown {
    if (signal?.aborted) return signal.reason;
    if (cause instanceof UnreachableError || cause instanceof CertificateError) return cause;
    const code = (cause as NodeJS.ErrnoException).code ?? "";
    if (/^UND_ERR_(INVALID_ARG|DESTROYED|CLOSED)$/.test(code)) return cause;
    if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) {
      const message = `${this.url.host} did not answer in time. If it is only slow, raise api_timeout.`;
      return new NoAnswerError(message, { cause, timedOut: true });
    }
    return new NoAnswerError(`The connection to ${this.url.host} was lost (${messageOf(cause)}).`, { cause });
  }
}

async function openDispatcher(url: URL, trust: Trust): Promise<Dispatcher> {
  // Loading undici takes longer than the rest of start-up, and many runs never connect.
  const undici = await import("undici");
  // Its HTTP parser is WebAssembly, and optimizing that costs more CPU and memory than a whole run spends parsing.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  const proxy = proxyFor(url);
  const needsAuthorities = (url.protocol === "https:" && !trust.unverified) || proxy?.protocol === "https:";
  const common = { timeout: CONNECT_TIMEOUT_MS, secureContext: needsAuthorities ? secureContextFor(trust) : undefined };
  // `distrust` judges each connection before it is used. A resumed TLS session would show it no certificate.
  const tls = { ...common, rejectUnauthorized: false, maxCachedSessions: 0 };

  function pool(origin: string | URL, connect: buildConnector.connector): Pool {
    const checked: buildConnector.connector = (options, done) =>
      connect(options, (error, socket) => {
        if (error) return done(unreachable(url, proxy, error), null);
        const refusal = url.protocol === "https:" ? distrust(socket as TLSSocket, url.host, trust) : undefined;
        if (!refusal) return done(null, socket);
        socket.destroy();
        done(refusal, null);
      });
    return new undici.Pool(origin, { connect: checked, keepAliveTimeout: IDLE_CONNECTION_MS });
  }

  if (!proxy) return pool(url.origin, undici.buildConnector(tls));
  if (isSocks(proxy)) {
    const secure = undici.buildConnector(tls);
    return pool(url.origin, (options, done) => {
      socksTunnel(proxy, url, CONNECT_TIMEOUT_MS)
        .then((httpSocket) =>
          url.protocol === "https:" ? secure({ ...options, httpSocket }, done) : done(null, httpSocket),
        )
        .catch((error) => done(error, null));
    });
  }
  return new undici.ProxyAgent({
    uri: proxy.href,
    proxyTls: common,
    requestTls: tls,
    // Many proxies tunnel only to port 443, so plain HTTP is forwarded instead.
    proxyTunnel: false,
    clientFactory: (origin, options) => {
      const { connect } = options as { connect: buildConnector.connector };
      // undici would give a proxy's address as its TLS name, which RFC 6066 forbids and Node deprecates.
      const unnamed: buildConnector.connector = ({ servername: _, ...target }, done) => connect(target, done);
      return new undici.Pool(origin, { connect: unnamed, headersTimeout: CONNECT_TIMEOUT_MS });
    },
    factory: (origin, options) => {
      const { connect } = options as { connect: buildConnector.connector };
      return pool(origin, connect);
    },
  });
}
