import { HttpError } from "./errors.ts";
import { excerpt } from "./net/retry.ts";

/** vCenter's word for an address that no service answers, which says nothing of the object. */
const NO_SUCH_ROUTE = "com.vmware.vapi.rest.httpNotFound";

interface ErrorBody {
  type?: unknown;
  error_type?: unknown;
  messages?: { id?: string; default_message?: string }[];
  value?: ErrorBody;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A gateway's JSON may have a `type` too. */
function typeOf({ error_type, type }: ErrorBody): string | undefined {
  if (typeof error_type === "string") return error_type.toLowerCase();
  return typeof type === "string" && type.startsWith("com.vmware.") ? type.split(".").at(-1) : undefined;
}

export class RestError extends HttpError {
  override readonly name = "RestError";
  /** Such as "not_found" or "already_exists", if vCenter named one. */
  readonly type: string | undefined;
  readonly body: unknown;

  constructor(operation: string, status: number, text: string) {
    const body = parseJson(text) as ErrorBody | undefined;
    const listed = body?.value?.messages ?? body?.messages;
    const messages = Array.isArray(listed) ? listed : undefined;
    const type = messages?.some(({ id }) => id === NO_SUCH_ROUTE) ? undefined : typeOf(body ?? {});
    const detail = messages?.map((message) => message.default_message).join("\n") ?? excerpt(text);
    const cause = `${operation} failed with ${type ?? `HTTP ${status}`}${detail ? `: ${detail}` : "."}`;
    super(cause + adviceOn(status, type), status);
    this.type = type;
    this.body = body;
  }

  override get isNotFound(): boolean {
    return this.type === "not_found";
  }
}

function adviceOn(status: number, type: string | undefined): string {
  if (status === 403) return "\nThe user lacks a privilege for this, or the object is hidden from them.";
  if (status !== 404 || type) return "";
  return "\nThat is not vCenter's answer for a deleted object. A proxy may be in the way, or the service may be down or absent. Check both, and try again.";
}
