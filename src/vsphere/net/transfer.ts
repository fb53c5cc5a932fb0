/** Streams to and from any URL, such as a web server or a host's NFC endpoint. No vSphere login is ever sent. */
import { HttpError, SettingsError } from "../errors.ts";
import { untilAdmitted } from "./throttle.ts";
import { type HttpRequest, type HttpResponse, Transport } from "./transport.ts";
import type { Trust } from "./trust.ts";

const MAX_REDIRECTS = 10;
const SILENCE_LIMIT_MS = 5 * 60_000;

export interface TransferOptions extends HttpRequest, Trust {}

/** Passes a successful reply on, and turns any other into an HttpError. */
export function expectSuccess(reply: HttpResponse, method: string, url: URL): HttpResponse {
  if (reply.status < 300) return reply;
  reply.body.destroy();
  // The query is left out, since signed URLs keep their secret there.
  throw new HttpError(`${method} ${url.origin}${url.pathname} failed with HTTP ${reply.status}.`, reply.status);
}

/** Whether a request's body is a stream, which cannot be sent twice. */
export function isOneShot(body: unknown): boolean {
  return typeof body === "object" && !(body instanceof Uint8Array);
}

function httpUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !/^https?:$/.test(url.protocol)) throw new SettingsError("The address is not an http or https URL.");
  return url;
}

async function requestOnce(url: URL, options: TransferOptions): Promise<HttpResponse> {
  const headers = { ...options.headers };
  if (url.username) {
    const { unescape: percentDecode } = await import("node:querystring");
    headers.authorization = `Basic ${Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64")}`;
  }
  const transport = new Transport(url.origin, options, SILENCE_LIMIT_MS);
  try {
    const send = (): Promise<HttpResponse> => transport.stream(url.pathname + url.search, { ...options, headers });
    if (isOneShot(options.body)) return await send();
    const withinMs = options.timeoutMs || SILENCE_LIMIT_MS;
    return await untilAdmitted(send, { host: url.host, withinMs, signal: options.signal });
  } finally {
    void transport.close();
  }
}

/** Downloads follow redirects. The caller must read or destroy the reply's body. */
export async function transfer(address: string, options: TransferOptions = {}): Promise<HttpResponse> {
  const { method = "GET" } = options;
  let url = httpUrl(address);
  let headers = options.headers ?? {};
  for (let redirects = 0; ; redirects++) {
    const reply = await requestOnce(url, { ...options, headers });
    const { location } = reply.headers;
    const isRedirect = [301, 302, 303, 307, 308].includes(reply.status) && ["GET", "HEAD"].includes(method);
    if (!isRedirect || typeof location !== "string" || redirects === MAX_REDIRECTS)
      return expectSuccess(reply, method, url);
    reply.body.destroy();
    const next = httpUrl(location, url);
    if (next.origin !== url.origin) {
      headers = Object.fromEntries(Object.entries(headers).filter(([name]) => !/^(authorization|cookie)$/i.test(name)));
    }
    url = next;
  }
}
