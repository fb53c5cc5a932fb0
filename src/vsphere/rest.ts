/** vCenter's REST services, under both `/rest` and `/api`. */
import { HttpError, NoAnswerError, UnsupportedError } from "./errors.ts";
import type { Link } from "./link.ts";
import { Login, refusedLogin } from "./login.ts";
import { deliver, excerpt, rejectGatewayError } from "./net/retry.ts";
import type { Session } from "./session.ts";
import type { CallOptions } from "./soap.ts";
import { compareReleases } from "./wire/versions.ts";

const SESSION_PATH = "/rest/com/vmware/cis/session";
export const SESSION_HEADER = "vmware-api-session-id";

export type RestMethod = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface RestOptions extends CallOptions {
  headers?: Record<string, string> | undefined;
}

export interface RestRequest extends RestOptions {
  method: RestMethod;
  /** With its prefix and query, and with ids already URL-encoded. */
  path: string;
  body?: unknown;
}

interface ErrorBody {
  type?: string;
  error_type?: string;
  messages?: { default_message?: string }[];
  value?: ErrorBody;
}

export class RestError extends HttpError {
  override readonly name = "RestError";
  /** Such as "not_found" or "already_exists", if the server named one. */
  readonly type: string | undefined;
  readonly body: unknown;

  constructor(operation: string, status: number, text: string) {
    const body = parseJson(text) as ErrorBody | undefined;
    const type = (body?.error_type ?? body?.type)?.split(".").at(-1)?.toLowerCase();
    const messages = (body?.value?.messages ?? body?.messages)?.map((message) => message.default_message);
    const detail = messages?.join("\n") ?? excerpt(text);
    const advice = status === 403 ? "\nThe user lacks a privilege for this, or the object is hidden from them." : "";
    super(`${operation} failed with ${type ?? `HTTP ${status}`}${detail ? `: ${detail}` : "."}${advice}`, status);
    this.type = type;
    this.body = body;
  }

  override get isNotFound(): boolean {
    return this.type === undefined ? this.status === 404 : this.type === "not_found";
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRestRead({ method, path }: RestRequest): boolean {
  return method === "GET" || (method === "POST" && /[?&]~?action=(list|get|find|filter|query)\b/.test(path));
}

async function send(link: Link, request: RestRequest): Promise<unknown> {
  const { method, path, signal, timeoutMs } = request;
  const operation = `${method} ${path}`;
  const body = request.body === undefined ? undefined : JSON.stringify(request.body);
  const headers = {
    accept: "application/json",
    ...(body && { "content-type": "application/json" }),
    ...request.headers,
  };
  async function attempt(): Promise<unknown> {
    const reply = await link.send(operation, "json", path, { method, headers, body, signal, timeoutMs });
    rejectGatewayError(reply, link.host);
    if (reply.status >= 300) throw new RestError(operation, reply.status, reply.body);
    const result = parseJson(reply.body);
    if (result === undefined && reply.body.trim()) throw new NoAnswerError(`The answer to ${operation} is not JSON.`);
    return path.startsWith("/rest/") ? (result as { value?: unknown } | undefined)?.value : result;
  }
  const repeatable = request.repeatable ?? isRestRead(request);
  return deliver(attempt, { operation, repeatable, signal, onRetry: link.noteRetry });
}

export function isUnauthenticated(error: unknown): boolean {
  return error instanceof HttpError && error.status === 401;
}

export function hasRest({ isVCenter, content }: Session): boolean {
  return isVCenter && compareReleases(content.about.version, "6.0") >= 0;
}

export function restLogin(session: Session): Login {
  const { link, content } = session;
  async function logIn(): Promise<string> {
    if (!hasRest(session)) {
      throw new UnsupportedError(
        "The REST API (tags, content libraries)",
        "vCenter 6.0 or later",
        content.about.fullName,
      );
    }
    const { user, password } = link.settings;
    const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    const headers = { authorization, "vmware-use-header-authn": "true" };
    const token = await send(link, { method: "POST", path: SESSION_PATH, headers, repeatable: true }).catch((error) => {
      throw isUnauthenticated(error) ? refusedLogin(link.settings, link.host) : error;
    });
    return String(token);
  }
  const logOut = (token: string): Promise<unknown> =>
    send(link, { method: "DELETE", path: SESSION_PATH, headers: { [SESSION_HEADER]: token } });
  return new Login({ logIn, logOut, isExpiry: isUnauthenticated }, link.settings, "rest");
}

export function sendRest(link: Link, login: Login, request: RestRequest): Promise<unknown> {
  return login.use((token) => send(link, { ...request, headers: { ...request.headers, [SESSION_HEADER]: token } }));
}

type Verb = <Result = unknown>(path: string, body?: unknown, options?: RestOptions) => Promise<Result>;

/** A reply under `/rest` is given without its `value` wrapper. */
export type Rest = Record<Lowercase<RestMethod>, Verb>;

export function restVerbs(perform: (request: RestRequest) => Promise<unknown>): Rest {
  const verb = (method: RestMethod): Verb =>
    ((path, body, options) => perform({ ...options, method, path, body })) as Verb;
  return { get: verb("GET"), post: verb("POST"), put: verb("PUT"), patch: verb("PATCH"), delete: verb("DELETE") };
}
